// Gives each test more time than its own limit, to tell one that a fault makes slow from one that it hangs.
import { tell } from './events.js';
import { orders } from './orders.js';
import { callers, wrap, type Call } from './wrap.js';

const LONGEST_DELAY = 2 ** 31 - 1;

/** `timer` matches a frame of the runner's code that calls `owner.setTimeout` for a test's limit. */
export function bePatient(owner: object, timer: RegExp): void {
  if (orders.patienceMs === 0) return;
  wrap(owner, 'setTimeout', (proceed, [callback, delay, ...rest]) => {
    if (!callers(3).some((frame) => timer.test(frame))) return proceed(callback, delay, ...rest);
    const giveUp = (...args: unknown[]): unknown => {
      tell({ event: 'hung' });
      return (callback as Call)(...args);
    };
    return proceed(giveUp, Math.min(Number(delay) + orders.patienceMs, LONGEST_DELAY), ...rest);
  });
}
