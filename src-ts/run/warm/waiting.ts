// Ends a `waitFor` of Testing Library as soon as nothing is left that could make it succeed. A fault that it catches
// would otherwise cost its whole time limit, twice.
import { orders, runner } from '../orders.js';
import { watchForStandstill } from '../rest.js';
import { isActive, lookEvery, now, pendingTimers, trackTimers, type Pending } from '../timers.js';
import { callers } from '../wrap.js';
import { Session } from './session.js';

const WAIT_FOR = /@testing-library[\\/]dom[\\/]dist[\\/].*wait-for\.js$/;
/** Its callback has this name, which is quicker to look at than the stack. */
const ON_TIMEOUT = 'handleTimeout';
/** It tries its callback every 50 ms, so two such stretches hold a try that has seen the standstill. */
const LOOK_EVERY_MS = 40;
const STILL_LOOKS = 2;
/** A shorter wait gains nothing. */
const SHORTEST_MS = 400;

/** The files in which the real code has ended a wait after a standstill. Something unseen is at work there. */
const surprising = new WeakSet<Session>();

/** Under Vitest a module may be on its way from another process, so the run that confirms a catch waits in full. */
const mayHasten = (session: Session): boolean =>
  orders.fault !== null &&
  !surprising.has(session) &&
  (runner === 'jest' || orders.patienceMs === 0);

/** How many timers keep the process alive and can do nothing before `deadline`. There is no count where another can. */
function countHarmless(deadline: number): number | undefined {
  const timeouts = [...pendingTimers()].flatMap(([timer, { due }]) => (due ? { timer, due } : []));
  if (timeouts.some(({ due }) => due < deadline)) return undefined;
  return timeouts.filter(({ timer }) => isActive(timer)).length;
}

function watch(session: Session, timer: unknown, entry: Pending, timeOut: () => void): void {
  let [stillLooks, isStill] = [0, watchForStandstill()];
  const stop = lookEvery(LOOK_EVERY_MS, () => {
    if (!pendingTimers().has(timer)) {
      stop();
      return;
    }
    const harmless = countHarmless(entry.due ?? 0);
    // The wait's own interval is active too.
    stillLooks = harmless !== undefined && isStill(harmless + 1) ? stillLooks + 1 : 0;
    isStill = watchForStandstill();
    if (stillLooks >= STILL_LOOKS && mayHasten(session)) timeOut();
  });
  entry.onClear = () => {
    if (stillLooks >= STILL_LOOKS && orders.fault === null) surprising.add(session);
    stop();
  };
}

export function hastenWaits(owner: object): void {
  if (orders.warm === null) return;
  trackTimers(owner, (timer, entry, fire) => {
    const isLong = (entry.due ?? 0) - now() >= SHORTEST_MS;
    if (Session.current && isLong && entry.name === ON_TIMEOUT && WAIT_FOR.test(callers(1).join()))
      watch(Session.current, timer, entry, fire);
  });
}
