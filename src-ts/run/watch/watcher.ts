// Finds out what a missed fault changes. The tests run twice on the real code, to learn what repeats, and once with
// each fault. Last comes a search for inputs. crates/verify/src/warm/watching.rs asks for these passes.
import { tell } from '../events.js';
import { whileSealed } from '../guard/seal.js';
import { now } from '../timers.js';
import type { Call } from '../wrap.js';
import { StandIns } from './environment.js';
import { look } from './look.js';
import type { Scene } from './scene.js';
import { Search, textOf } from './search.js';
import { isLiteral, partsOf } from './shape.js';
import { Taps, type Site } from './taps.js';
import { Trial, type Input } from './trial.js';
import type { Vocabulary } from './vary.js';

/** `crates/runners/src/watch.rs` explains each key. */
export type Watch =
  | { stage: 'first' | 'again' | 'faulty'; sites: Site[] }
  | { stage: 'keep'; source: number }
  | { stage: 'search'; rows: Quest[][] };

interface Quest {
  point: number;
  source: number;
  vocabulary: Vocabulary;
}

/** What a source exports, and how the tests called that. */
interface Offers {
  functions: Map<string, Call>;
  seeds: Map<string, Input>;
  calls: Map<string, number>;
}

const MOST_CALLS_NOTED = 200;
const PARTS_OF_A_CALL = 100;
const LONGEST_SEARCH_MS = 10_000;

class Watcher {
  readonly taps = new Taps((source, name, offered) => this.offered(source, name, offered));
  /** It hears of all points while it runs. */
  trial: Trial | undefined;
  private watch: Watch | undefined;
  private fault: number | null = null;
  private standIns: StandIns | undefined;
  /** What each test sees on the real code, by its place. */
  private readonly real = new Map<number, Scene>();
  private readonly offers = new Map<number, Offers>();
  /** For a fault that acts as its module loads, what that module then exports. */
  private readonly kept = new Map<number, Map<string, Call>>();
  /** Whether the fault was reached in this pass, and since the last test ended. */
  private hasReached = false;
  private isInScene = false;

  begin(watch: Watch | null, fault: number | null): void {
    [this.watch, this.fault] = [watch ?? undefined, fault];
    this.hasReached = this.isInScene = false;
    if (!watch) return;
    if (watch.stage === 'first')
      [this.real, this.offers, this.kept].forEach((known) => known.clear());
    this.standIns = new StandIns(this.taps.realm.process.env, watch.stage === 'again' ? 2 : 1);
    this.offers.forEach(({ functions }) => functions.clear());
    if ('sites' in watch) this.taps.begin(watch.sites);
  }

  /** `reached` are the switches that were passed since the last call. True where the pass has shown enough. */
  account(reached: Set<number>, place: number | undefined): boolean {
    const { fault, watch } = this;
    const isHere = this.isInScene || (fault !== null && reached.has(fault));
    this.hasReached ||= isHere;
    this.isInScene = isHere && place === undefined;
    const scene = place === undefined ? undefined : this.taps.endTest();
    if (!scene || place === undefined) return false;
    const real = this.real.get(place);
    if (watch?.stage === 'first') this.real.set(place, scene);
    if (watch?.stage === 'again') real?.keepWhatRepeats(scene);
    if (!real || fault === null || !this.hasReached) return false;
    const witness = real.differenceTo(scene);
    tell({
      event: 'compared',
      place,
      witness,
      differs: isHere && real.differsAtTheFault(scene, fault),
    });
    if (witness) this.taps.scene = undefined;
    return witness !== undefined;
  }

  async end(): Promise<void> {
    const { watch, standIns, taps } = this;
    taps.scene = this.watch = this.standIns = undefined;
    if (watch?.stage === 'keep' && this.fault !== null)
      this.kept.set(this.fault, new Map(this.offersOf(watch.source).functions));
    // With a stand-in, a call might not give what it will in the user's test.
    if (watch?.stage === 'search' && !standIns?.areRead())
      await whileSealed(taps.realm, () => this.search(watch.rows));
    standIns?.remove();
  }

  /** One witness is enough for the faults of a row. */
  private async search(rows: Quest[][]): Promise<void> {
    const end = now() + LONGEST_SEARCH_MS;
    for (const row of rows)
      for (const { point, source, vocabulary } of row) {
        if (now() > end) return;
        const { functions, seeds } = this.offersOf(source);
        const arities = new Map([...functions].map(([name, { length }]) => [name, length]));
        this.trial = new Trial(point, functions, this.kept.get(point), this.taps.realm);
        const find = await new Search(this.trial, [...seeds.values()], vocabulary, arities).run();
        this.trial = undefined;
        tell({ event: 'searched', point, ...find });
        if (find.witness) break;
      }
  }

  private offersOf(source: number): Offers {
    const offers = this.offers.get(source) ?? {
      functions: new Map(),
      seeds: new Map(),
      calls: new Map(),
    };
    this.offers.set(source, offers);
    return offers;
  }

  private offered(source: number, name: string, offered: Call): Call {
    const { functions, seeds, calls } = this.offersOf(source);
    functions.set(name, offered);
    const note = (args: unknown[]): void => {
      calls.set(name, (calls.get(name) ?? 0) + 1);
      if ((calls.get(name) ?? 0) > MOST_CALLS_NOTED) return;
      const shape = look(args, PARTS_OF_A_CALL);
      const input = { name, args: partsOf(shape) };
      if (isLiteral(shape)) seeds.set(textOf(input), input);
    };
    // The arguments of a call to itself may be its private business.
    let depth = 0;
    return new Proxy(offered, {
      apply: (target, self, args: unknown[]) => {
        if (this.watch?.stage === 'first' && depth === 0) note(args);
        depth += 1;
        try {
          return Reflect.apply(target, self, args);
        } finally {
          depth -= 1;
        }
      },
    });
  }
}

export const watcher = new Watcher();
