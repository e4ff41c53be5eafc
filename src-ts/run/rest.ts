// Whether a thread has anything left to wait for.
import { performance } from 'node:perf_hooks';
import { isActive, now, pendingTimers } from './timers.js';

/** Nothing comes of these unless the process itself, or the runner, sends something. */
const PASSIVE = /^(TCPServerWrap|TCPSocketWrap|PipeWrap|TTYWrap|MessagePort)$/;
/** A process that has worked for more of the time than this may still be at work in another thread. */
const MOST_BUSY_SHARE = 0.25;

// Taken before any test can mock them.
const { eventLoopUtilization } = performance;
const [resources, cpuUsage] = [
  process.getActiveResourcesInfo.bind(process),
  process.cpuUsage.bind(process),
];

const countActive = (): number => resources().filter((kind) => !PASSIVE.test(kind)).length;

/**
 * The result says whether the thread has mostly slept since this call, and now waits for nothing but `limit`. A
 * timer from before the pass, such as that of a pool, is no work of a test.
 */
export function watchForRest(passBegan = 0): (limit: unknown) => boolean {
  const [since, used] = [now(), cpuUsage()];
  return (limit) => {
    const { user, system } = cpuUsage(used);
    const hasSlept = (user + system) / 1000 < MOST_BUSY_SHARE * (now() - since);
    const older = [...pendingTimers()].filter(([, { setAt }]) => setAt < passBegan);
    const harmless = [limit, ...older.map(([timer]) => timer)].filter(isActive);
    return hasSlept && countActive() <= harmless.length;
  };
}

/**
 * The result says whether the thread has run out of work since this call, no other thread has done any, and nothing
 * is active but so many timers. An open connection may still bring something.
 */
export function watchForStandstill(): (timers: number) => boolean {
  const [loop, used] = [eventLoopUtilization(), cpuUsage()];
  return (timers) => {
    const [{ idle, active }, { user, system }] = [eventLoopUtilization(loop), cpuUsage(used)];
    const hasSlept = idle > 0 && (user + system) / 1000 < active + idle * MOST_BUSY_SHARE;
    return hasSlept && countActive() <= timers && !resources().includes('TCPSocketWrap');
  };
}
