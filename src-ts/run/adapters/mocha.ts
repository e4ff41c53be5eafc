// Mocha. It loads every file that the script names, and our reporter leaves only the tests that were asked for.
import { isMainThread } from 'node:worker_threads';
import { tell, tellResult, thrownOf, type Place, type Result } from '../events.js';
import { orders } from '../orders.js';
import { realPath } from '../plain.js';
import { testsIn, WarmRun, type Runner, type Suite, type Test } from '../warm/mocha.js';
import { noteReacher, watchLoads } from '../warm/mocha-loads.js';
import { Session } from '../warm/session.js';
import { isArmed } from '../warm/arming.js';
import { wrap } from '../wrap.js';
import type { Adapter } from './adapter.js';

const TIMEOUT = /^Timeout of \d+ms exceeded/;
let place: Place = {};
const failures: string[] = [];
let isCleaningUp = false;
/** A pass repeats the load of a file and the hooks, but neither a global set-up nor another process. */
let isRepeatable = false;

export const mocha: Adapter = {
  // Where a file does not load, Mocha ends before it has made a reporter.
  install() {
    const script = realPath(process.argv[1] ?? '') ?? '';
    isRepeatable = isMainThread && /[\\/]mocha[\\/]/.test(script);
    if (!isRepeatable) return;
    tell({ event: 'started', sharesModules: true });
    if (orders.warm !== null) watchLoads();
  },
  noteUnowned: noteReacher,
  place: () => place,
  failed: () => failures,
  isCleaningUp: () => isCleaningUp,
  isRepeatable: () => isRepeatable,
  timer: /resetTimeout /,
};

const fileOf = (test?: Test): string => (test?.file ? (realPath(test.file) ?? test.file) : '');
const titleOf = (test: Test | Suite): string => test.fullTitle().trim();

const isAsked = (test: Test): boolean => orders.tests.includes(fileOf(test));

/** True where any test is left. */
function keepAsked(suite: Suite): boolean {
  suite.tests = suite.tests.filter(isAsked);
  suite.suites = suite.suites.filter(keepAsked);
  return suite.tests.length + suite.suites.length > 0;
}

/** True where it settles a fault. */
function tellOf(result: Result): boolean {
  Session.current?.tellResult(result);
  return isArmed() ? (Session.current?.isSettled ?? false) : tellResult(result);
}

function tellSkipped(test: Test): void {
  tellOf({ file: fileOf(test), title: titleOf(test), status: 'skipped' });
}

function listen(runner: Runner, warm?: WarmRun): void {
  const fail = (failed: Test, thrown: unknown): void => {
    const error = thrownOf(thrown, TIMEOUT);
    if (failed.type === 'test') failures.push(titleOf(failed));
    const file = isArmed()
      ? (Session.current?.file ?? '')
      : fileOf(failed) || fileOf(failed.ctx?.currentTest);
    if (!file) tell({ event: 'broke', error });
    else if (failed.type === 'hook')
      tellOf({ file, title: titleOf(failed.parent), status: 'hookFailed', error });
    // The hooks that clean up still run.
    else if (tellOf({ file, title: titleOf(failed), status: 'failed', error })) runner.abort();
  };
  const pass = (test: Test): void => {
    const status = test.currentRetry() > 0 ? 'retried' : 'passed';
    tellOf({ file: fileOf(test), title: titleOf(test), status });
  };
  const enter = (test?: Test): void => {
    place = test ? { file: fileOf(test), title: titleOf(test) } : {};
    isCleaningUp = false;
    warm?.enter(test);
  };
  runner
    .on('test', enter)
    .on('test end', (test) => warm?.leave(test, titleOf(test)))
    .on('hook', (hook) => {
      isCleaningUp = /"after (all|each)" hook/.test(hook.fullTitle());
      if (hook.fullTitle().includes('"after all" hook')) place = { file: place.file };
    })
    .on('suite', () => enter())
    .on('suite end', () => enter())
    .on('pass', pass)
    .on('fail', fail)
    .on('pending', tellSkipped)
    .on('end', () => tell({ event: 'finished' }));
}

/** Mocha calls it with `new`, after it has loaded the files and before it runs them. */
export function MochaReporter(runner: Runner): void {
  tell({ event: 'started', sharesModules: true });
  isRepeatable = false;
  const { suite: root } = runner;
  const warm = orders.warm === null ? undefined : new WarmRun(runner, fileOf);
  let declared: Test[] | undefined;
  wrap(root, 'filterOnly', (proceed) => {
    declared ??= testsIn(root);
    return proceed();
  });
  // By now Mocha has waited for `--delay`, and has applied the `only` of every file, asked for or not.
  runner.on('start', () => {
    isRepeatable = true;
    const focused = new Set(testsIn(root));
    declared ??= [...focused];
    declared.filter((test) => isAsked(test) && !focused.has(test)).forEach(tellSkipped);
    keepAsked(root);
    warm?.start([...new Set(declared.map(fileOf))]);
  });
  listen(runner, warm);
}
