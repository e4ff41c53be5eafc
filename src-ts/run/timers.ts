// The timers that the tests of a warm run have set, and that have yet to fire.
import { performance } from 'node:perf_hooks';
import timers from 'node:timers';
import { wrap, type Call } from './wrap.js';

export interface Pending {
  setAt: number;
  /** An interval has none. */
  due?: number;
  /** The name of its callback. */
  name?: string;
  onClear?: () => void;
}

// Taken before any test can put a fake clock in its place.
export const now = performance.now.bind(performance);
const { setInterval: repeat, clearInterval: stopRepeating } = timers;
const pending = new Map<unknown, Pending>();
let isOurs = false;

interface State {
  hasRef?(): boolean;
  _destroyed?: boolean;
  _idleTimeout?: number;
  _repeat?: number | null;
}

/** A timer of jsdom is a number, and keeps the process alive. */
const stateOf = (timer: unknown): State => Object(timer) as State;
export const isDestroyed = (timer: unknown): boolean => stateOf(timer)._destroyed === true;
export const isActive = (timer: unknown): boolean => stateOf(timer).hasRef?.() ?? true;

export function pendingTimers(): ReadonlyMap<unknown, Pending> {
  for (const timer of pending.keys()) if (isDestroyed(timer)) pending.delete(timer);
  return pending;
}

/** For a timer of Node that was not set through the globals. */
export function noteTimer(timer: unknown): void {
  const { _idleTimeout: delay = 0, _repeat: interval } = stateOf(timer);
  if (isOurs || pending.has(timer)) return;
  pending.set(timer, { setAt: now(), ...(!interval && { due: now() + delay }) });
}

/** A timer that keeps no process alive can still end a wait, and Node does not list it. */
export function trackQuietTimers(): void {
  const sample = repeat(() => undefined, 1);
  stopRepeating(sample);
  wrap(Object.getPrototypeOf(sample) as object, 'unref', (proceed, args, timer) => {
    noteTimer(timer);
    return proceed(...args);
  });
}

/** Sets an interval of our own, which counts as no work of a test. The result ends it. */
export function lookEvery(millis: number, look: () => void): () => void {
  isOurs = true;
  const looking = repeat(look, millis).unref();
  isOurs = false;
  return () => stopRepeating(looking);
}

/** `onTimeout` hears of each one that is set, and gets a way to fire it early. */
export function trackTimers(
  owner: object,
  onTimeout: (timer: unknown, entry: Pending, fire: () => void) => void,
): void {
  // Those of an earlier test file have gone with its window.
  pending.clear();
  for (const name of ['clearTimeout', 'clearInterval'])
    wrap(owner, name, (proceed, args) => {
      pending.get(args[0])?.onClear?.();
      pending.delete(args[0]);
      return proceed(...args);
    });
  wrap(owner, 'setInterval', (proceed, args) => {
    const timer = proceed(...args);
    pending.set(timer, { setAt: now() });
    return timer;
  });
  wrap(owner, 'setTimeout', (proceed, args) => {
    const [callback, delay, ...rest] = args;
    if (typeof callback !== 'function') return proceed(...args);
    function fire(this: unknown, ...given: unknown[]): unknown {
      pending.delete(timer);
      return Reflect.apply(callback as Call, this, given);
    }
    const timer = proceed(fire, delay, ...rest);
    const entry = { setAt: now(), due: now() + (Number(delay) || 0), name: callback.name };
    pending.set(timer, entry);
    onTimeout(timer, entry, fire);
    return timer;
  });
}
