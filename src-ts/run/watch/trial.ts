// Makes one call with the fault off and with it on. Its arguments are built from their printed text each time, so
// no call sees what another has changed, and a witness is confirmed as it will be pasted.
import timers from 'node:timers/promises';
import { isPromise } from 'node:util/types';
import { orders } from '../orders.js';
import { now } from '../timers.js';
import type { Call } from '../wrap.js';
import { differ, show } from './difference.js';
import { look } from './look.js';
import { withPath, type Witness } from './scene.js';
import { listShape, print, printAll, typeOf, UNDEFINED, type Shape } from './shape.js';
import { drive, type Steps } from './steps.js';

export interface Input {
  name: string;
  args: Shape[];
}

interface Outcome {
  result: Shape;
  isThrown: boolean;
  isAwaited: boolean;
  /** The result holds an object of the arguments itself, and no copy. */
  isShared: boolean;
  /** The arguments afterwards. For a function, that is what it was called with. */
  args: Shape[];
}

/** A call that passes more points than this is in a loop without end. */
const MOST_STEPS = 100_000;
const LONGEST_PROMISE_MS = 50;
/** All calls for one fault take at most this long. */
const LONGEST_MS = 1000;
const GRACE_MS = 200;
const MOST_MISHAPS = 3;
const MOST_PARTS = 500;
const MOST_CALLBACKS = 20;
const { setTimeout } = timers;
const LATE = Symbol();

/** Any other error is one that the code throws on purpose. */
const isCrash = ({ isThrown, result }: Outcome): boolean =>
  isThrown && ['TypeError', 'ReferenceError', 'SyntaxError'].includes(typeOf(result) ?? '');

function witnessOf({ name, args }: Input, real: Outcome, faulty: Outcome): Witness | undefined {
  const call = `${real.isAwaited ? 'await ' : ''}${name}(${printAll(args)})`;
  if (real.isThrown) {
    const [thrown, given] = [real, faulty].map(({ result }) => show(result, UNDEFINED).real);
    return faulty.isThrown
      ? undefined
      : { at: call, real: `throws ${thrown ?? ''}`, faulty: given ?? '' };
  }
  if (faulty.isThrown) {
    const { real: text, isExact } = show(real.result, UNDEFINED);
    const witness = {
      at: call,
      real: text,
      faulty: `throws ${show(faulty.result, UNDEFINED).real}`,
    };
    return isExact && !real.isAwaited ? { ...witness, call } : witness;
  }
  if (differ(real.result, faulty.result)) {
    const { path, isExact, ...shown } = show(real.result, faulty.result);
    const at = withPath(call, path);
    return { at, ...shown, ...(isExact && !real.isAwaited && { call: at }) };
  }
  if (faulty.isShared && !real.isShared)
    return { at: call, real: 'a copy', faulty: 'shares an object with the arguments' };
  const at = real.args.findIndex((own, place) => differ(own, faulty.args[place] ?? own));
  const [own, theirs] = [real.args[at], faulty.args[at]];
  if (!own || !theirs) return undefined;
  const shown = show(own, theirs);
  const what =
    args[at]?.sort === 'function'
      ? `the calls of argument ${at + 1} in`
      : `argument ${at + 1} after`;
  return {
    at: `${what} ${call}${shown.path && `, at ${shown.path}`}`,
    real: shown.real,
    faulty: shown.faulty,
  };
}

export class Trial {
  /** How many calls did not end, or wanted a file, a program or a server. */
  private mishaps = 0;
  private steps = 0;
  private readonly seal = { isBroken: false };
  private readonly started = now();
  /** The points that the last input passed on the real code. There are none if that crashed. */
  private passed = new Set<number>();

  constructor(
    private readonly point: number,
    private readonly functions: Map<string, Call>,
    /** Those of a module that was loaded with the fault on. Any call of them may show it. */
    private readonly faulty: Map<string, Call> | undefined,
    private readonly realm: typeof globalThis,
  ) {}

  /** Gives `undefined` where a call has had to be ended from outside. */
  async run<Result>(steps: Steps<Result>): Promise<Result | undefined> {
    const result = await drive(steps, this.seal, LONGEST_MS + GRACE_MS);
    orders.fault = null;
    return result;
  }

  isOfUse(): boolean {
    return this.mishaps < MOST_MISHAPS && now() - this.started < LONGEST_MS;
  }

  /** Hears of each point that a call passes. */
  pass(point: number): void {
    if (++this.steps > MOST_STEPS) throw new Error('automation-coverage-mcp ended a made-up call');
    if (orders.fault === null) this.passed.add(point);
  }

  /** Whether the last input got as far as the fault, and a text that is the same for all that went its way. */
  get way(): { hasReached: boolean; text: string } {
    return { hasReached: this.passed.has(this.point), text: String([...this.passed].sort()) };
  }

  /** There is none for an input on which the real code crashes. */
  *witnessFor(input: Input): Steps<Witness | undefined> {
    this.passed = new Set(this.faulty && [this.point]);
    const real = yield* this.outcomeOf(input, null);
    if (!real || isCrash(real)) this.passed = new Set();
    const faulty = this.passed.has(this.point) && (yield* this.outcomeOf(input, this.point));
    return real && faulty ? witnessOf(input, real, faulty) : undefined;
  }

  private argumentsOf({ args }: Input): [given: unknown[], seen: unknown[]] {
    const build = new this.realm.Function(`return ${print(listShape(args))}`) as () => unknown[];
    const given = build();
    const seen = given.map((argument, at) => {
      if (typeof argument !== 'function') return argument;
      const calls: unknown[] = [];
      given[at] = new Proxy(argument as Call, {
        apply(target, self, received: unknown[]) {
          if (calls.length < MOST_CALLBACKS) calls.push(received);
          return Reflect.apply(target, self, received);
        },
      });
      return calls;
    });
    return [given, seen];
  }

  private hasBrokenTheSeal(): boolean {
    return this.seal.isBroken;
  }

  private *outcomeOf(input: Input, fault: number | null): Steps<Outcome | undefined> {
    const called = ((fault !== null && this.faulty) || this.functions).get(input.name);
    if (!called) return undefined;
    let result: unknown;
    let [seen, isThrown] = [[] as unknown[], false];
    [orders.fault, this.steps, this.seal.isBroken] = [fault, 0, false];
    try {
      const [given, watched] = this.argumentsOf(input);
      [seen, result] = [watched, called(...given)];
    } catch (error) {
      [result, isThrown] = [error, true];
    }
    const promise = isPromise(result) ? result : undefined;
    if (promise) {
      const refused = (error: unknown): unknown => ((isThrown = true), error);
      const settled = Promise.prototype.then.call(
        promise,
        (value: unknown) => [value],
        (error: unknown) => [refused(error)],
      );
      [result] = (yield Promise.race([
        settled,
        setTimeout(LONGEST_PROMISE_MS, [LATE]),
      ])) as unknown[];
    }
    orders.fault = null;
    if (this.steps > MOST_STEPS || result === LATE || this.hasBrokenTheSeal())
      return void (this.mishaps += 1);
    const [given, returned] = [new Set<object>(), new Set<object>()];
    const args = seen.map((argument) => look(argument, MOST_PARTS, given));
    const shape = look(result, MOST_PARTS, returned);
    const isShared = [...returned].some((object) => given.has(object));
    return { result: shape, isThrown, isShared, isAwaited: promise !== undefined, args };
  }
}
