// Whether a thread has anything left to wait for.
import { performance } from 'node:perf_hooks';

/** Nothing comes of these unless the process itself, or the runner, sends something. */
const PASSIVE = /^(TCPServerWrap|TCPSocketWrap|PipeWrap|TTYWrap|MessagePort)$/;
/** A process that has worked for more of the time than this may still be at work in another thread. */
const MOST_BUSY_SHARE = 0.25;

// Taken before any test can mock them.
export const now = performance.now.bind(performance);
const { eventLoopUtilization } = performance;
const [resources, cpuUsage] = [
  process.getActiveResourcesInfo.bind(process),
  process.cpuUsage.bind(process),
];
let lasting = 0;

const countActive = (): number => resources().filter((kind) => !PASSIVE.test(kind)).length;

/** What is active between two passes, such as the timer of a pool, is no work of a test. */
export function noteRest(): void {
  lasting = resources().filter((kind) => kind === 'Timeout').length;
}

/** The result says whether the thread has mostly slept since this call, and now waits for nothing but `limit`. */
export function watchForRest(): (limit: unknown) => boolean {
  const [since, used] = [now(), cpuUsage()];
  return (limit) => {
    const { user, system } = cpuUsage(used);
    // A timer of jsdom is a number, and keeps the process alive.
    const isCounted = (Object(limit) as Partial<NodeJS.Timeout>).hasRef?.() ?? true;
    const hasSlept = (user + system) / 1000 < MOST_BUSY_SHARE * (now() - since);
    return hasSlept && countActive() - Number(isCounted) <= lasting;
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
