// A guarded run signals its own processes, and another only where the real code did.
import { isAlive } from '../../plain.js';
import { marked } from '../../tree.js';
import { wrap } from '../../wrap.js';
import { attempt } from '../acts.js';
import { stop } from '../stop.js';

const MARK = process.env.AUTOMATION_COVERAGE_RUN ?? '';
let isLooking = false;

/** Outside Linux, a look at the processes starts a program. */
export const isOurOwnLook = (): boolean => isLooking;

export function lookAtProcesses<Result>(look: () => Result): Result {
  isLooking = true;
  try {
    return look();
  } finally {
    isLooking = false;
  }
}

/** The group of a child outlives it, and a browser's processes drop their variables, so no look would find them. */
export const ownChildren = new Set<number | undefined>();

export function guardSignals(): void {
  wrap(process, 'kill', (proceed, args) => {
    const [pid, signal] = [Number(args[0]), args[1]];
    const isHarmless =
      isLooking ||
      ownChildren.has(Math.abs(pid)) ||
      signal === 0 ||
      pid === 0 ||
      pid === process.pid ||
      !isAlive(pid);
    if (isHarmless || lookAtProcesses(() => marked(MARK)).includes(Math.abs(pid)))
      return proceed(...args);
    if (!attempt({ on: 'program', channel: 'signal', text: `${pid} ${String(signal)}` }))
      stop(`signal process ${pid}`);
    return proceed(...args);
  });
}
