// Mocha. It loads every file that the script names, and our reporter leaves only the tests that were asked for.
import { tell, tellResult, thrownOf, type Place } from '../events.js';
import { orders } from '../orders.js';
import { realPath } from '../plain.js';
import type { Adapter } from './adapter.js';

interface Suite {
  tests: Test[];
  suites: Suite[];
  fullTitle(): string;
}

interface Test {
  type: 'test' | 'hook';
  file?: string;
  parent: Suite;
  ctx?: { currentTest?: Test };
  fullTitle(): string;
  currentRetry(): number;
}

interface Runner {
  suite: Suite;
  abort(): void;
  on(event: string, listener: (test: Test, error: unknown) => void): Runner;
}

const TIMEOUT = /^Timeout of \d+ms exceeded/;
let place: Place = {};

export const mocha: Adapter = {
  // Where a file does not load, Mocha ends before it has made a reporter.
  install() {
    const script = realPath(process.argv[1] ?? '') ?? '';
    if (/[\\/]mocha[\\/]/.test(script)) tell({ event: 'started', sharesModules: true });
  },
  place: () => place,
  timer: /resetTimeout /,
};

const fileOf = (test?: Test): string => (test?.file ? (realPath(test.file) ?? test.file) : '');
const titleOf = (test: Test | Suite): string => test.fullTitle().trim();

/** True where any test is left. */
function keepAsked(suite: Suite): boolean {
  suite.tests = suite.tests.filter((test) => orders.tests.includes(fileOf(test)));
  suite.suites = suite.suites.filter(keepAsked);
  return suite.tests.length + suite.suites.length > 0;
}

function listen(runner: Runner): void {
  const fail = (failed: Test, thrown: unknown): void => {
    const error = thrownOf(thrown, TIMEOUT);
    const file = fileOf(failed) || fileOf(failed.ctx?.currentTest);
    if (!file) tell({ event: 'broke', error });
    else if (failed.type === 'hook')
      tellResult({ file, title: titleOf(failed.parent), status: 'hookFailed', error });
    // The hooks that clean up still run.
    else if (tellResult({ file, title: titleOf(failed), status: 'failed', error })) runner.abort();
  };
  const pass = (test: Test): void => {
    const status = test.currentRetry() > 0 ? 'retried' : 'passed';
    tellResult({ file: fileOf(test), title: titleOf(test), status });
  };
  runner
    .on('test', (test) => (place = { file: fileOf(test), title: titleOf(test) }))
    .on('suite', () => (place = {}))
    .on('suite end', () => (place = {}))
    .on('pass', pass)
    .on('fail', fail)
    .on('pending', (test) =>
      tellResult({ file: fileOf(test), title: titleOf(test), status: 'skipped' }),
    )
    .on('end', () => tell({ event: 'finished' }));
}

/** Mocha calls it with `new`, after it has loaded the files and before it runs them. */
export function MochaReporter(runner: Runner): void {
  tell({ event: 'started', sharesModules: true });
  keepAsked(runner.suite);
  listen(runner);
}
