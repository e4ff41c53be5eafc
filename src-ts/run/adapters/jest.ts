// Jest, also behind backstage-cli and react-scripts. Nothing is passed on its command line, so any script
// that ends up starting Jest works.
import path from 'node:path';
import { tell, tellResult, thrownOf, type Place, type Result, type Thrown } from '../events.js';
import { isServing, orders } from '../orders.js';
import { bePatient } from '../patience.js';
import { isOfProject, isWithin, plain, realPath } from '../plain.js';
import { servedText } from '../serving.js';
import { watchVariables } from '../variables.js';
import { watcher } from '../watch/watcher.js';
import { armDuring } from '../warm/arming.js';
import {
  isConcurrent,
  testsIn,
  WarmFile,
  type Block,
  type Hook,
  type Runtime,
  type State,
  type Test,
} from '../warm/jest.js';
import { mostWorkers, withASpareCore } from '../warm/room.js';
import { Session } from '../warm/session.js';
import { hastenWaits } from '../warm/waiting.js';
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
const CACHE_ENTRY = /^.(haste-map|jest-transform-cache|perf-cache)-/;
const caches = new Set<string>();
const lastServed = new Map<unknown, string | undefined>();
/** The test files that more than one project runs. Workers get the list with the global config. */
const sharedFiles: string[] = [];
let place: Place = {};
let failed: string[] = [];
let isCleaningUp = false;
let isCompilingAPackage = false;

function titleOf(block: Block | Test): string {
  return block.parent ? `${titleOf(block.parent)} ${block.name}`.trimStart() : '';
}

function isRetriedWhole(block: Block | undefined, state: State): boolean {
  if (!block) return false;
  return state.describeRetryOptions?.has(block) === true || isRetriedWhole(block.parent, state);
}

/** Circus pairs an error with one that was made where the test is declared. */
function thrownBy(error: unknown): Thrown {
  return thrownOf(Array.isArray(error) ? (error[0] ?? error[1]) : error, TIMEOUT);
}

/** Tells of each test of one file, and skips the rest once a fault is settled. Hooks still clean up. */
class Listener {
  private readonly running = new Set<Test>();
  /** How many concurrent tests are at work, whichever test Circus says that it runs. */
  private sideBySide = 0;
  /** A test or a hook that may be retried has not failed until the file ends. */
  private readonly unsettled = new Map<Test | Hook, Omit<Result, 'file'>>();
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
    if (name === 'run_start') {
      testsIn(state.rootDescribeBlock)
        .filter(isConcurrent)
        .forEach((each) => this.watch(each));
      this.warm?.start(state);
    }
    if (name === 'test_retry' && test) failed = failed.filter((title) => title !== titleOf(test));
    if (name === 'test_fn_failure' && test) failed.push(titleOf(test));
    if (name.startsWith('hook_'))
      isCleaningUp = name === 'hook_start' && hook?.type.startsWith('after') === true;
    if (name === 'hook_start' && hook) this.unsettled.delete(hook);
    if (name === 'hook_failure' && hook?.type.endsWith('All')) {
      this.hookErrors.add(error);
      const title = titleOf(hook.parent);
      const result = { title, status: 'hookFailed', error: thrownBy(error) } as const;
      if (isRetriedWhole(hook.parent, state)) this.unsettled.set(hook, result);
      else this.tell(result);
    }
    if (test) this.follow(name, test, state);
    const endsPass = name === 'run_describe_finish' && this.warm?.isPass(describeBlock);
    if (name === 'run_finish' || endsPass) {
      this.unsettled.forEach((result) => this.tell(result));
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

  /** Before Jest 30, a concurrent test starts long before its turn, beside whatever test runs then. */
  private watch(test: Test): void {
    const count = (outcome: unknown): void => {
      const leave = (): number => (this.sideBySide -= 1);
      this.sideBySide += 1;
      Promise.resolve(outcome).then(leave, leave);
    };
    // Jest 27 has started it already, and its function only gives the promise.
    if (!test.concurrent) count(test.fn?.());
    else
      wrap(test, 'fn', (proceed, args) => {
        place = { file: this.file };
        const outcome = proceed(...args);
        count(outcome);
        return outcome;
      });
  }

  private follow(name: string, test: Test, state: State): void {
    const { file, session, running } = this;
    if (name === 'test_start') {
      if (session ? session.isSettled : realPath(this.marker)) test.mode = 'skip';
      session?.account();
      running.add(test);
    } else if (name === 'test_done') {
      running.delete(test);
      session?.account({ place: this.warm?.placeOf(test) ?? -1, title: titleOf(test) });
      this.end(test, state);
    } else if (name === 'test_skip' || name === 'test_todo') {
      running.delete(test);
      this.tell({ title: titleOf(test), status: 'skipped' });
    } else {
      return;
    }
    // Of tests that run side by side, nobody can tell which one a point belongs to.
    const isAlone = running.size === 1 && this.sideBySide === 0;
    place = name === 'test_start' && isAlone ? { file, title: titleOf(test) } : { file };
  }

  private end(test: Test, state: State): void {
    const mayRetry =
      isRetriedWhole(test.parent, state) ||
      Number((this.global as Record<symbol, unknown>)[Symbol.for('RETRY_TIMES')]) > 0;
    const [error] = test.errors.filter((each) => !this.hookErrors.has([each].flat()[0]));
    const title = titleOf(test);
    const hasFailedBefore = this.unsettled.delete(test);
    if (test.errors.length > 0) {
      const result: Omit<Result, 'file'> =
        error === undefined
          ? { title, status: 'skipped' }
          : { title, status: 'failed', error: thrownBy(error) };
      if (mayRetry) this.unsettled.set(test, result);
      else this.tell(result);
    } else if (hasFailedBefore) {
      this.tell({ title, status: 'retried' });
    } else if (test.invocations <= 1) {
      // A test that only runs again with the rest of its block has been told of.
      this.tell({ title, status: 'passed' });
    }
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
    const isShared = (args[0] as { sharedFiles?: string[] }).sharedFiles?.includes(file) ?? false;
    const warm = session && new WarmFile(session, file, runtime, environment.global, isShared);
    const listener = new Listener(file, environment.global, session, warm);
    const handle = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      const waiting = listener.hear(event as CircusEvent, state as State);
      const own = handle?.(event, state);
      return waiting ? Promise.all([Promise.resolve(own), waiting]) : own;
    };
    hastenWaits(environment.global);
    bePatient(environment.global, TIMER);
    watcher.taps.realm = environment.global as typeof globalThis;
    watchVariables(watcher.taps.realm.process, true);
    [place, failed] = [{ file }, []];
    // The last argument tells Jest's reporters of each test, which ours has no use for.
    const quiet = args.slice(0, 5);
    try {
      return await (session ? armDuring(session, () => runFile(...quiet)) : runFile(...args));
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
    sharedFiles,
  };
  const readConfigs = async (...args: unknown[]): Promise<object> => {
    const all = (await withASpareCore(() => (jestConfig.readConfigs as Call)(...args))) as {
      globalConfig: { maxWorkers: number; globalSetup?: string; globalTeardown?: string };
      configs: { cacheDirectory: string; testRunner: string; globalSetup?: string }[];
    };
    all.configs.forEach((config) => caches.add(config.cacheDirectory));
    const isSerial = all.globalConfig.maxWorkers === 1;
    const hasGlobalHook = [all.globalConfig, ...all.configs].some((config) => config.globalSetup);
    if (isSerial || hasGlobalHook || all.globalConfig.globalTeardown) tell({ event: 'exclusive' });
    if (all.configs.some((config) => config.testRunner.includes('jest-jasmine2'))) {
      const message = 'Only jest-circus can be driven. Take `testRunner` out of the Jest config.';
      tell({ event: 'refused', message });
    }
    const isGiven = (args[0] as { maxWorkers?: unknown }).maxWorkers !== undefined;
    const maxWorkers = Math.min(all.globalConfig.maxWorkers, isGiven ? Infinity : mostWorkers());
    return { ...all, globalConfig: Object.freeze({ ...all.globalConfig, ...ours, maxWorkers }) };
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
  const sources = new Map<string, unknown>();
  wrap(searchSource, 'getTestPaths', async (proceed, args, source) => {
    const found = (await proceed(...args)) as { tests: { path: string }[] };
    const tests = found.tests.filter((test) => orders.tests.includes(test.path));
    for (const { path: file } of tests) {
      if ((sources.get(file) ?? source) !== source) sharedFiles.push(file);
      sources.set(file, source);
    }
    return { ...found, tests };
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
        isCompilingAPackage = name === 'transform' && !isOfProject(String(file));
        try {
          return proceed(file, options, served ?? source);
        } finally {
          isCompilingAPackage = false;
        }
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
      // What is compiled from served text, or beside it, stays out of the cache. A package knows nothing of it.
      if (request === 'write-file-atomic' && isServing && /@jest[\\/]transform/.test(parent))
        return {
          sync: (...args: unknown[]) => isCompilingAPackage && (exported.sync as Call)(...args),
        };
      if (/jest-circus[\\/](build[\\/])?runner\.js$/.test(request))
        return listening((exported.default ?? exported) as Call<Promise<unknown>>);
      return undefined;
    });
  },
  place: () => place,
  failed: () => failed,
  isCleaningUp: () => isCleaningUp,
  isRunnersFile: (file) =>
    [...caches].some((cache) => {
      const folder = realPath(cache) ?? cache;
      return isWithin(folder, file) && CACHE_ENTRY.test(file.slice(folder.length));
    }),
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
    if (!testExecError) return;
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
