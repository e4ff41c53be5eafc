// Jest, also behind backstage-cli and react-scripts. Nothing is passed on its command line, so any script
// that ends up starting Jest works.
import os from 'node:os';
import path from 'node:path';
import { tell, tellResult, thrownOf, type Place, type Result, type Thrown } from '../events.js';
import { isServing, orders } from '../orders.js';
import { bePatient } from '../patience.js';
import { isWithin, plain, realPath } from '../plain.js';
import { servedText } from '../serving.js';
import { armDuring } from '../warm/arming.js';
import {
  WarmFile,
  type Block,
  type Hook,
  type Runtime,
  type State,
  type Test,
} from '../warm/jest.js';
import { Session } from '../warm/session.js';
import { onRequire, wrap, type Call, type Exports } from '../wrap.js';
import type { Adapter } from './adapter.js';

interface CircusEvent {
  name: string;
  test?: Test;
  hook?: Hook;
  describeBlock?: Block;
  error?: unknown;
}

interface Environment {
  global: object;
  handleTestEvent?: Call;
}

interface Transformer {
  _cacheFS?: Map<unknown, string>;
  _cache: { transformedFiles: Map<string, unknown> };
}

const TIMEOUT = /Exceeded timeout of .* for a (test|hook)/;
const TIMER = /callAsyncCircusFn/;
const caches = new Set<string>();
const lastServed = new Map<unknown, string | undefined>();
let place: Place = {};

function titleOf(block: Block | Test): string {
  return block.parent ? `${titleOf(block.parent)} ${block.name}`.trimStart() : '';
}

/** Circus pairs an error with one that was made where the test is declared. */
function thrownBy(error: unknown): Thrown {
  return thrownOf(Array.isArray(error) ? (error[0] ?? error[1]) : error, TIMEOUT);
}

/** Tells of each test of one file, and skips the rest once a fault is settled. Hooks still clean up. */
class Listener {
  private readonly running = new Set<Test>();
  /** A test that may be retried has not failed until the file ends. */
  private readonly unsettled = new Map<Test, Thrown>();
  private readonly hookErrors = new Set<unknown>();
  /** Other workers see it too. */
  private readonly marker = `${orders.events}.settled`;

  constructor(
    private readonly file: string,
    private readonly global: object,
    private readonly session?: Session,
    private readonly warm?: WarmFile,
  ) {}

  /** Circus waits for what this returns, except while a file declares its tests. */
  hear(
    { name, test, hook, describeBlock, error }: CircusEvent,
    state: State,
  ): Promise<void> | undefined {
    if (name === 'run_start') this.warm?.start(state);
    if (name === 'hook_failure' && hook?.type.endsWith('All')) {
      this.hookErrors.add(error);
      this.tell({ title: titleOf(hook.parent), status: 'hookFailed', error: thrownBy(error) });
    }
    if (test) this.follow(name, test);
    const endsPass = name === 'run_describe_finish' && this.warm?.isPass(describeBlock);
    if (name === 'run_finish' || endsPass) {
      this.unsettled.forEach((error, each) =>
        this.tell({ title: titleOf(each), status: 'failed', error }),
      );
      this.unsettled.clear();
    }
    return endsPass ? this.warm?.goOn(state) : undefined;
  }

  private tell(told: Omit<Result, 'file'>): void {
    const result = { file: this.file, ...told };
    this.session?.tellResult(result);
    if (!this.session?.isArmed && tellResult(result))
      plain.closeSync(plain.openSync(this.marker, 'w'));
  }

  private follow(name: string, test: Test): void {
    const { file, session, running } = this;
    if (name === 'test_start') {
      if (session ? session.isSettled : realPath(this.marker)) test.mode = 'skip';
      session?.account();
      running.add(test);
    } else if (name === 'test_done') {
      running.delete(test);
      session?.account({ place: this.warm?.placeOf(test) ?? -1, title: titleOf(test) });
      this.end(test);
    } else if (name === 'test_skip' || name === 'test_todo') {
      running.delete(test);
      this.tell({ title: titleOf(test), status: 'skipped' });
    } else {
      return;
    }
    // Of tests that run side by side, nobody can tell which one a point belongs to.
    place = name === 'test_start' && running.size === 1 ? { file, title: titleOf(test) } : { file };
  }

  private end(test: Test): void {
    const mayRetry =
      Number((this.global as Record<symbol, unknown>)[Symbol.for('RETRY_TIMES')]) > 0;
    const [error] = test.errors.filter((each) => !this.hookErrors.has([each].flat()[0]));
    const title = titleOf(test);
    this.unsettled.delete(test);
    if (error !== undefined && mayRetry) this.unsettled.set(test, thrownBy(error));
    else if (error !== undefined) this.tell({ title, status: 'failed', error: thrownBy(error) });
    else if (test.errors.length > 0) this.tell({ title, status: 'skipped' });
    else this.tell({ title, status: test.invocations > 1 ? 'retried' : 'passed' });
  }
}

function listening(runFile: Call<Promise<unknown>>): Call {
  return async (...args) => {
    const [environment, runtime, file] = [
      args[2] as Environment,
      args[3] as Runtime,
      String(args[4]),
    ];
    const session = Session.open(file);
    const warm = session && new WarmFile(session, file, runtime, environment.global);
    const listener = new Listener(file, environment.global, session, warm);
    const handle = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      const waiting = listener.hear(event as CircusEvent, state as State);
      const own = handle?.(event, state);
      return waiting ? Promise.all([Promise.resolve(own), waiting]) : own;
    };
    bePatient(environment.global, TIMER);
    place = { file };
    try {
      return await (session ? armDuring(session, () => runFile(...args)) : runFile(...args));
    } finally {
      place = {};
      session?.close();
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
      globalConfig: { maxWorkers: number; globalSetup?: string; globalTeardown?: string };
      configs: { cacheDirectory: string; testRunner: string; globalSetup?: string }[];
    };
    all.configs.forEach((config) => caches.add(config.cacheDirectory));
    const { runInBand, maxWorkers } = args[0] as { runInBand?: boolean; maxWorkers?: unknown };
    // On two cores, one worker is also Jest's own choice.
    const isChosen = maxWorkers !== undefined || os.availableParallelism() > 2;
    const isSerial = runInBand === true || (all.globalConfig.maxWorkers === 1 && isChosen);
    const hasGlobalHook = [all.globalConfig, ...all.configs].some((config) => config.globalSetup);
    if (isSerial || hasGlobalHook || all.globalConfig.globalTeardown) tell({ event: 'exclusive' });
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
      wrap(transformer, name, (proceed, [file, options, source], self) => {
        const served = servedText(String(file));
        const { _cacheFS: texts, _cache: cache } = self as Transformer;
        // ts-jest takes a test file's text from the loader's own cache, and not from its argument.
        if (served !== undefined) texts?.set(file, served);
        // Jest keeps what it compiled by the file's name and time.
        if (lastServed.get(file) !== served)
          for (const key of cache.transformedFiles.keys())
            if (key.startsWith(String(file))) cache.transformedFiles.delete(key);
        lastServed.set(file, served);
        return proceed(file, options, served ?? source);
      });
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
