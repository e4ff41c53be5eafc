// The timers that the tests of a warm run have set, and that have yet to fire.
import { performance } from 'node:perf_hooks';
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
const pending = new Map<unknown, Pending>();

/** A timer of jsdom is a number, and keeps the process alive. */
const stateOf = (timer: unknown): { hasRef?(): boolean; _destroyed?: boolean } =>
  Object(timer) as object;
export const isDestroyed = (timer: unknown): boolean => stateOf(timer)._destroyed === true;
export const isActive = (timer: unknown): boolean => stateOf(timer).hasRef?.() ?? true;

export function pendingTimers(): ReadonlyMap<unknown, Pending> {
  for (const timer of pending.keys()) if (isDestroyed(timer)) pending.delete(timer);
  return pending;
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
