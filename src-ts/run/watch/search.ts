// Looks for a call that tells a fault from the real code, starting from the calls that the tests made.
import { stringify } from '../plain.js';
import type { Witness } from './scene.js';
import { printAll, type Shape } from './shape.js';
import type { Steps } from './steps.js';
import type { Input, Trial } from './trial.js';
import { Variation, withItem, type Vocabulary } from './vary.js';

/** `crates/runners/src/watch.rs` explains each key. */
export interface Find {
  witness?: Witness;
  isOwnCall: boolean;
  calls: number;
}

const MOST_CALLS = 600;
const MOST_SHRINKS = 150;
/** Nobody would paste a longer call. */
const MOST_CALL_CHARS = 300;
/** Each further stretch of this many calls makes one more change to each. */
const CALLS_OF_A_DEPTH = 150;

export const textOf = ({ name, args }: Input): string => `${name}(${printAll(args)})`;

export class Search {
  private readonly tried = new Set<string>();
  private hasReached = false;
  private readonly variations = new Map<string, Variation>();

  /** `arities` has the number of parameters of each function. */
  constructor(
    private readonly trial: Trial,
    private readonly seeds: Input[],
    private readonly words: Vocabulary,
    private readonly arities: Map<string, number>,
  ) {}

  async run(): Promise<Find> {
    return (await this.trial.run(this.search())) ?? this.fruitless();
  }

  private fruitless(): Find {
    return { isOwnCall: false, calls: this.hasReached ? this.tried.size : 0 };
  }

  private *search(): Steps<Find> {
    const seeds = [...this.seeds].sort((one, other) => textOf(one).length - textOf(other).length);
    const [reaching, ways] = [[] as Input[], new Set<string>()];
    for (const seed of seeds.filter((it) => this.isNew(it))) {
      if (yield* this.tells(seed)) return yield* this.found(yield* this.shrunk(seed, true), true);
      if (this.trial.way.hasReached) reaching.push(seed);
      ways.add(this.trial.way.text);
    }
    // A test may reach the fault only with what cannot be written down, such as a class of its own.
    const starts = reaching.length > 0 ? reaching : seeds;
    this.hasReached = reaching.length > 0;
    for (const input of this.madeUp(starts)) {
      if (!this.goesOn()) break;
      if (!this.isNew(input)) continue;
      if (yield* this.tells(input))
        return yield* this.found(yield* this.shrunk(input, false), false);
      const { way } = this.trial;
      // An input that takes a new way through the code is a good one to go on from.
      if (way.hasReached && !ways.has(way.text)) starts.push(input);
      ways.add(way.text);
      this.hasReached ||= way.hasReached;
    }
    return this.fruitless();
  }

  private goesOn(): boolean {
    return this.tried.size < MOST_CALLS && this.trial.isOfUse();
  }

  private variationOf(name: string): Variation {
    const calls = (): Shape[][] => this.seeds.filter((it) => it.name === name).map((it) => it.args);
    const variation = this.variations.get(name) ?? new Variation(calls(), this.words);
    this.variations.set(name, variation);
    return variation;
  }

  /** First each function gets the words nearest to the fault as they are. `starts` may grow meanwhile. */
  private *madeUp(starts: Input[]): Generator<Input> {
    const shortest = new Map([...starts].reverse().map((seed) => [seed.name, seed]));
    for (const { name, args } of shortest.values())
      for (const each of this.variationOf(name).withNearestWords(args)) yield { name, args: each };
    for (let turn = 0; turn < 3 * MOST_CALLS; turn += 1) {
      const seed = starts[turn % starts.length];
      if (!seed) return;
      const variation = this.variationOf(seed.name);
      let { args } = seed;
      for (
        let left = variation.below(1 + Math.floor(turn / CALLS_OF_A_DEPTH));
        left >= 0;
        left -= 1
      )
        args = variation.ofCall(args);
      yield { name: seed.name, args };
    }
  }

  private isNew(input: Input): boolean {
    const text = textOf(input);
    return !this.tried.has(text) && text.length <= MOST_CALL_CHARS;
  }

  private *tells(input: Input): Steps<boolean> {
    this.tried.add(textOf(input));
    return this.trial.isOfUse() && (yield* this.trial.witnessFor(input)) !== undefined;
  }

  /** A test's own call only loses the arguments that its function has no parameter for, such as those of `map`. */
  private *simpler({ name, args }: Input, isOwnCall: boolean): Generator<Input> {
    if (args.length > Math.max(1, this.arities.get(name) ?? 0))
      yield { name, args: args.slice(0, -1) };
    for (const [at, argument] of isOwnCall ? [] : args.entries())
      for (const each of this.variationOf(name).simpler(argument))
        yield { name, args: withItem(args, at, each) };
  }

  private *shrunk(
    input: Input,
    isOwnCall: boolean,
    most = this.tried.size + MOST_SHRINKS,
  ): Steps<Input> {
    for (const each of this.simpler(input, isOwnCall)) {
      if (this.tried.size >= most) break;
      if (this.isNew(each) && (yield* this.tells(each)))
        return yield* this.shrunk(each, isOwnCall, most);
    }
    return input;
  }

  /** Code that keeps a state or throws dice would give the test another value. */
  private *found(input: Input, isOwnCall: boolean): Steps<Find> {
    const [witness, again] = [
      yield* this.trial.witnessFor(input),
      yield* this.trial.witnessFor(input),
    ];
    if (stringify(witness) !== stringify(again)) return { isOwnCall: false, calls: 0 };
    return { witness, isOwnCall, calls: this.tried.size };
  }
}
