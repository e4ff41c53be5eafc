// Jest, also behind backstage-cli and react-scripts. Nothing is passed on its command line, so any script
// that ends up starting Jest works.
import path from 'node:path';
import { tell, tellResult, thrownOf, type Place, type Thrown } from '../events.js';
import { isServing, orders } from '../orders.js';
import { bePatient } from '../patience.js';
import { isWithin, plain, realPath } from '../plain.js';
import { servedText } from '../serving.js';
import { onRequire, wrap, type Call, type Exports } from '../wrap.js';
import type { Adapter } from './adapter.js';

interface Block {
  name: string;
  parent?: Block;
}

interface Test extends Block {
  errors: unknown[];
  invocations: number;
  mode?: string;
}

interface CircusEvent {
  name: string;
  test?: Test;
  hook?: { type: string; parent: Block };
  error?: unknown;
}

interface Environment {
  global: object;
  handleTestEvent?: Call;
}

const TIMEOUT = /Exceeded timeout of .* for a (test|hook)/;
const TIMER = /callAsyncCircusFn/;
const caches = new Set<string>();
let place: Place = {};

function titleOf(block: Block): string {
  return block.parent ? `${titleOf(block.parent)} ${block.name}`.trimStart() : '';
}

/** Circus pairs an error with one that was made where the test is declared. */
function thrownBy(error: unknown): Thrown {
  return thrownOf(Array.isArray(error) ? (error[0] ?? error[1]) : error, TIMEOUT);
}

/** Tells of each test of one file, and skips the rest once a fault is settled. Hooks still clean up. */
function listenerFor(file: string): Call<void> {
  const running = new Set<Test>();
  // A test that may be retried has not failed until the file ends.
  const unsettled = new Map<Test, Thrown>();
  const hookErrors = new Set<unknown>();
  const marker = `${orders.events}.settled`;
  const fail = (test: Test, error: Thrown): void => {
    const isSettled = tellResult({ file, title: titleOf(test), status: 'failed', error });
    if (isSettled) plain.closeSync(plain.openSync(marker, 'w'));
  };
  const end = (test: Test, mayRetry: boolean): void => {
    const [error] = test.errors.filter((each) => !hookErrors.has([each].flat()[0]));
    unsettled.delete(test);
    if (error !== undefined && mayRetry) unsettled.set(test, thrownBy(error));
    else if (error !== undefined) fail(test, thrownBy(error));
    else if (test.errors.length > 0) tellResult({ file, title: titleOf(test), status: 'skipped' });
    else
      tellResult({
        file,
        title: titleOf(test),
        status: test.invocations > 1 ? 'retried' : 'passed',
      });
  };

  return (event, global) => {
    const { name, test, hook, error } = event as CircusEvent;
    if (name === 'hook_failure' && hook?.type.endsWith('All')) {
      hookErrors.add(error);
      tellResult({
        file,
        title: titleOf(hook.parent),
        status: 'hookFailed',
        error: thrownBy(error),
      });
    }
    if (name === 'run_finish') unsettled.forEach((thrown, each) => fail(each, thrown));
    if (!test) return;
    if (name === 'test_start') {
      if (realPath(marker)) test.mode = 'skip';
      running.add(test);
    } else if (name === 'test_done') {
      running.delete(test);
      end(test, Number((global as Record<symbol, unknown>)[Symbol.for('RETRY_TIMES')]) > 0);
    } else if (name === 'test_skip' || name === 'test_todo') {
      running.delete(test);
      tellResult({ file, title: titleOf(test), status: 'skipped' });
    } else {
      return;
    }
    // Of tests that run side by side, nobody can tell which one a point belongs to.
    place = name === 'test_start' && running.size === 1 ? { file, title: titleOf(test) } : { file };
  };
}

function listening(runFile: Call<Promise<unknown>>): Call {
  return async (...args) => {
    const [environment, file] = [args[2] as Environment, String(args[4])];
    const [listen, handle] = [listenerFor(file), environment.handleTestEvent?.bind(environment)];
    environment.handleTestEvent = (event, state) => {
      listen(event, environment.global);
      return handle?.(event, state);
    };
    bePatient(environment.global, TIMER);
    place = { file };
    try {
      return await runFile(...args);
    } finally {
      place = {};
    }
  };
}

/** Only the global config changes, because each project's is part of the key of Jest's transform cache. */
function withOurConfig(jestConfig: Exports): Exports {
  const ours = {
    ...{ watch: false, watchAll: false, forceExit: true, passWithNoTests: true, bail: 0 },
    ...{ onlyChanged: false, onlyFailures: false, lastCommit: false, changedSince: undefined },
    ...{ shard: undefined, ci: true, updateSnapshot: 'none', collectCoverage: false },
    ...{ json: false, outputFile: undefined, notify: false, testResultsProcessor: undefined },
    reporters: [[path.join(__dirname, 'jest-reporter.cjs'), {}]],
  };
  const readConfigs = async (...args: unknown[]): Promise<object> => {
    const all = (await (jestConfig.readConfigs as Call)(...args)) as {
      globalConfig: object;
      configs: { cacheDirectory: string; testRunner: string }[];
    };
    all.configs.forEach((config) => caches.add(config.cacheDirectory));
    if (all.configs.some((config) => config.testRunner.includes('jest-jasmine2'))) {
      const message = 'Only jest-circus can be driven. Take `testRunner` out of the Jest config.';
      tell({ event: 'refused', message });
    }
    return { ...all, globalConfig: Object.freeze({ ...all.globalConfig, ...ours }) };
  };
  return { ...jestConfig, __esModule: true, readConfigs };
}

const wrapped = new WeakSet();

function once(prototype: object, change: (prototype: object) => void): void {
  if (!wrapped.has(prototype)) change(prototype);
  wrapped.add(prototype);
}

/** Of the files that the script would run, only those that were asked for are. */
function chooseTests(searchSource: object): void {
  wrap(searchSource, 'getTestPaths', async (proceed, args) => {
    const found = (await proceed(...args)) as { tests: { path: string }[] };
    return { ...found, tests: found.tests.filter((test) => orders.tests.includes(test.path)) };
  });
}

/** The text is handed to the transformer alone, so nothing else that reads the file sees it. */
function withServedText(jestTransform: Exports): Exports {
  const serve = (transformer: object): void => {
    for (const name of ['transform', 'transformAsync'])
      wrap(transformer, name, (proceed, [file, options, source]) =>
        proceed(file, options, servedText(String(file)) ?? source),
      );
  };
  const createScriptTransformer = async (...args: unknown[]): Promise<unknown> => {
    caches.add((args[0] as { cacheDirectory: string }).cacheDirectory);
    const transformer = await (jestTransform.createScriptTransformer as Call)(...args);
    once(Object.getPrototypeOf(transformer) as object, serve);
    return transformer;
  };
  return { ...jestTransform, __esModule: true, createScriptTransformer };
}

export const jest: Adapter = {
  install() {
    onRequire((request, exported, parent) => {
      if (request === 'jest-config') return withOurConfig(exported);
      if (request === '@jest/transform') return withServedText(exported);
      if (request === '@jest/core')
        once((exported.SearchSource as { prototype: object }).prototype, chooseTests);
      // What is compiled from served text, or beside it, stays out of the cache.
      if (request === 'write-file-atomic' && isServing && /@jest[\\/]transform/.test(parent))
        return { sync: () => undefined };
      if (/jest-circus[\\/](build[\\/])?runner\.js$/.test(request))
        return listening((exported.default ?? exported) as Call<Promise<unknown>>);
      return undefined;
    });
  },
  place: () => place,
  workers: /jest-worker[\\/]/,
  isCache: (file) => [...caches].some((cache) => isWithin(realPath(cache) ?? cache, file)),
};

interface FileResult {
  testExecError?: { message?: string; stack?: string };
  failureMessage?: string | null;
  testResults: unknown[];
}

/** Stands in for the project's reporters, and tells of what no test file's own process can. */
export class JestReporter {
  onRunStart(): void {
    tell({ event: 'started', sharesModules: false });
  }

  onTestResult({ path: file }: { path: string }, result: FileResult): void {
    const { testExecError, failureMessage } = result;
    if (!testExecError || testExecError.message?.includes('must contain at least one test')) return;
    const error = thrownOf(testExecError);
    tell({
      event: 'broke',
      file,
      error: { ...error, message: thrownOf(failureMessage).message || error.message },
    });
  }

  onRunComplete(): void {
    tell({ event: 'finished' });
  }
}
