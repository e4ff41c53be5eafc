// Ends a test as soon as nothing is left that could let it go on. A fault that hangs it would otherwise cost its whole
// time limit, twice.
import { orders } from '../orders.js';
import { watchForStandstill } from '../rest.js';
import { isActive, isDestroyed, lookEvery, pendingTimers } from '../timers.js';
import { Session } from './session.js';
import { watchForUnseenWork } from './unseen.js';

const LOOK_EVERY_MS = 40;
const STILL_LOOKS = 2;
/** The run that confirms a catch waits longer. */
const STILL_LOOKS_TO_CONFIRM = 5;

/** The files in which the real code has gone on after a standstill. Something unseen is at work there. */
const surprising = new WeakSet<Session>();
/** The files in which a test has hung. To account for all work slows a pass down, so only theirs do. */
const hanging = new WeakSet<Session>();
/** Absent where the pass under way does not account for its work. */
let hasUnseenWork: (() => boolean) | undefined;

Session.beforeEachPass.push((session) => {
  hasUnseenWork = hanging.has(session) && orders.fault !== null ? watchForUnseenWork() : undefined;
});

export function noteHang(): void {
  if (Session.current) hanging.add(Session.current);
}

/** How many timers keep the process alive. There is no count where one can fire before `deadline`. */
function countHarmless(limit: unknown, deadline: number): number | undefined {
  const others = [...pendingTimers()].filter(([timer]) => timer !== limit);
  if (others.some(([, { due = 0 }]) => due < deadline)) return undefined;
  return [limit, ...others.map(([timer]) => timer)].filter(isActive).length;
}

/** `limit` is the runner's timer for a test or a hook, which is due at `deadline`. The result ends the watch. */
export function watchForHang(limit: unknown, deadline: number, giveUp: () => void): () => void {
  const [session, { fault, patienceMs }] = [Session.current, orders];
  if (!session || (fault !== null && !hasUnseenWork)) return () => undefined;
  let [stillLooks, isStill] = [0, watchForStandstill()];
  const stop = lookEvery(LOOK_EVERY_MS, () => {
    if (isDestroyed(limit)) {
      stop();
      return;
    }
    const harmless = countHarmless(limit, deadline);
    const wasStill = stillLooks >= STILL_LOOKS;
    stillLooks = harmless !== undefined && isStill(harmless) ? stillLooks + 1 : 0;
    isStill = watchForStandstill();
    if (fault === null && wasStill && stillLooks === 0) surprising.add(session);
    const hasHung = stillLooks >= (patienceMs > 0 ? STILL_LOOKS_TO_CONFIRM : STILL_LOOKS);
    if (hasHung && !surprising.has(session) && hasUnseenWork?.() === false) giveUp();
  });
  return () => {
    if (fault === null && stillLooks >= STILL_LOOKS) surprising.add(session);
    stop();
  };
}
