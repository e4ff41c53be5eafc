// Tells a test that a fault makes slow from one that it hangs. A test that has nothing left to wait for at its own
// limit hangs. Any other gets more time.
import timers from 'node:timers';
import { tell } from './events.js';
import { isUnderFault, orders } from './orders.js';
import { watchForRest } from './rest.js';
import { isDestroyed } from './timers.js';
import { Session } from './warm/session.js';
import { callers, wrap, type Call } from './wrap.js';

const LONGEST_DELAY = 2 ** 31 - 1;
// Taken before any test can put fake timers in their place.
const { setTimeout: later, clearTimeout: forget } = timers;

/** `timer` matches the nearest frames, one on each line, where the runner calls `owner.setTimeout` for a test's limit. */
export function bePatient(owner: object, timer: RegExp): void {
  // A warm run is told with each pass how patient to be.
  if (!isUnderFault && orders.patienceMs === 0 && orders.warm === null) return;
  const known = new Map<string, boolean>();
  /** A look at the stack takes as long as a small test, and the text of a callback tells its place. */
  function isALimit(callback: unknown): boolean {
    const text = String(callback);
    const isOne = known.get(text) ?? timer.test(callers(3).join('\n'));
    if (!text.includes('[native code]')) known.set(text, isOne);
    return isOne;
  }
  const looks = new Map<unknown, NodeJS.Timeout>();
  const clear = (owner as { clearTimeout: Call }).clearTimeout.bind(owner);
  wrap(owner, 'clearTimeout', (proceed, args) => {
    forget(looks.get(args[0]));
    looks.delete(args[0]);
    return proceed(...args);
  });
  wrap(owner, 'setTimeout', (proceed, [callback, delay, ...rest]) => {
    const { fault, patienceMs } = orders;
    const isWatched = (fault !== null || patienceMs > 0) && Number(delay) > 0;
    if (!isWatched || !isALimit(callback)) return proceed(callback, delay, ...rest);
    const isAtRest = watchForRest(Session.current?.passBegan);
    const giveUp = (hasHung: boolean): unknown => {
      if (hasHung) tell({ event: 'hung' });
      return (callback as Call)(...rest);
    };
    const atTheLimit = (): unknown => giveUp(patienceMs > 0 || isAtRest(limit));
    const limit = proceed(atTheLimit, Math.min(Number(delay) + patienceMs, LONGEST_DELAY));
    const look = (): void => {
      looks.delete(limit);
      if (isDestroyed(limit) || !isAtRest(limit)) return;
      clear(limit);
      giveUp(true);
    };
    if (patienceMs > 0)
      looks.set(limit, later(look, Math.min(Number(delay), LONGEST_DELAY)).unref());
    return limit;
  });
}
