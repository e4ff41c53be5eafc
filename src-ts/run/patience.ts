// Tells a test that a fault makes slow from one that it hangs. A test that has nothing left to wait for at its own
// limit hangs. Any other gets more time.
import { tell } from './events.js';
import { isUnderFault, orders } from './orders.js';
import { watchForRest } from './rest.js';
import { isDestroyed, lookEvery, now } from './timers.js';
import { noteHang, watchForHang } from './warm/hanging.js';
import { Session } from './warm/session.js';
import { callers, wrap, type Call } from './wrap.js';

const LONGEST_DELAY = 2 ** 31 - 1;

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
  /** What ends the watches over each limit. */
  const looks = new Map<unknown, (() => void)[]>();
  const clear = (owner as { clearTimeout: Call }).clearTimeout.bind(owner);
  const forget = (limit: unknown): void => {
    looks.get(limit)?.forEach((stop) => stop());
    looks.delete(limit);
  };
  wrap(owner, 'clearTimeout', (proceed, args) => {
    forget(args[0]);
    return proceed(...args);
  });
  wrap(owner, 'setTimeout', (proceed, [callback, delay, ...rest]) => {
    const { fault, patienceMs } = orders;
    const isTried = fault !== null || patienceMs > 0;
    const isWatched = (isTried || Session.current !== undefined) && Number(delay) > 0;
    if (!isWatched || !isALimit(callback)) return proceed(callback, delay, ...rest);
    const isAtRest = watchForRest(Session.current?.passBegan);
    const giveUp = (hasHung: boolean): unknown => {
      forget(limit);
      if (hasHung) {
        tell({ event: 'hung' });
        noteHang();
      }
      return (callback as Call)(...rest);
    };
    const atTheLimit = (): unknown => giveUp(isTried && (patienceMs > 0 || isAtRest(limit)));
    const longest = Math.min(Number(delay) + patienceMs, LONGEST_DELAY);
    const deadline = now() + longest;
    const limit = proceed(atTheLimit, longest);
    const endEarly = (): void => {
      clear(limit);
      giveUp(true);
    };
    const stops = [watchForHang(limit, deadline, endEarly)];
    if (patienceMs > 0) {
      const stop = lookEvery(Math.min(Number(delay), LONGEST_DELAY), () => {
        stop();
        if (!isDestroyed(limit) && isAtRest(limit)) endEarly();
      });
      stops.push(stop);
    }
    looks.set(limit, stops);
    return limit;
  });
}
