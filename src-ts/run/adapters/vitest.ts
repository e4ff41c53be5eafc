// Vitest. A reporter is the one thing that its command line can add to a project's config, so ours also
// chooses the tests and hands the served text to Vite.
import path from 'node:path';
import { isOfVite } from '../browser/bundlers.js';
import { hearThePagesOut, watchBrowsers, type Pages } from '../browser/chromium.js';
import { BrowserMode, obstacleOf } from '../browser/vitest.js';
import type { BrowserProject, BrowserVitest } from '../browser/vitest.js';
import { tell, tellResult, thrownOf, type Place } from '../events.js';
import { isServing, orders } from '../orders.js';
import { realPath } from '../plain.js';
import { servedText } from '../serving.js';
import { workersToFill } from '../warm/room.js';
import { IGNORES_UNHANDLED, keepWarm, SHARED_FILES } from '../warm/vitest.js';
import { variantText } from '../warm/vitest-variants.js';
import { callers, onRequire, wrap } from '../wrap.js';
import type { Adapter } from './adapter.js';
import { resultOf, titleOf, type Task } from './vitest-tasks.js';

interface PoolOptions {
  isolate?: boolean;
  singleFork?: boolean;
  singleThread?: boolean;
  maxForks?: number;
  maxThreads?: number;
}

interface Config {
  isolate?: boolean;
  poolOptions?: Record<string, PoolOptions | undefined>;
  fileParallelism?: boolean;
  maxWorkers?: number;
  globalSetup?: string[];
  browser?: BrowserProject['config']['browser'];
  typecheck?: { enabled?: boolean };
  snapshotOptions?: { updateSnapshot: string };
  pool?: string;
  passWithNoTests?: boolean;
  dangerouslyIgnoreUnhandledErrors?: boolean;
}

interface Server {
  pluginContainer: object;
  environments?: Record<string, { pluginContainer: object }>;
}

interface Project extends BrowserProject {
  config: Config;
  vite?: Server;
  server: Server;
}

interface Vitest extends BrowserVitest {
  config: Config;
  projects: Project[];
}

interface Realm {
  __vitest_worker__?: { filepath?: string; current?: Task };
}

const realms = [globalThis as Realm];
let known: { task?: Task; filepath?: string; place: Place } = { place: {} };

/** Only the main process of a run with a browser has it. */
let browserMode: BrowserMode | undefined;

/** Vitest may start its browser before it has made any reporter. */
const pagesOfVitest: Pages = {
  areOrdersPassing: true,
  orders: () => browserMode?.orders() ?? { fault: null, mostSteps: null },
  hear: (news) => browserMode?.hear(news),
  inTheTest: (decide) => (browserMode ? browserMode.inTheTest(decide) : decide()),
};

/** No test runs in another browser of Vitest's, and a test's own is no part of this. */
const pagesOf = (browser: string): Pages | undefined =>
  browser === 'chromium' && /@vitest[\\/]browser/.test(callers(3).join())
    ? pagesOfVitest
    : undefined;

function failedIn(task: Task): string[] {
  if (task.tasks) return task.tasks.flatMap(failedIn);
  return task.result?.state === 'fail' ? [titleOf(task)] : [];
}

export const vitest: Adapter = {
  install() {
    keepWarm();
    onRequire((request, exported) => {
      watchBrowsers(pagesOf, request, exported);
    });
  },
  enterRealm: (global) => void realms.unshift(global),
  place() {
    if (browserMode?.place) return browserMode.place;
    const worker = realms.find((realm) => realm.__vitest_worker__)?.__vitest_worker__;
    const [task, filepath] = [worker?.current, worker?.filepath];
    if (task !== known.task || filepath !== known.filepath) {
      // Of tests that run side by side, nobody can tell which one a point belongs to.
      const title = task?.type === 'test' && !task.concurrent ? titleOf(task) : undefined;
      known = { task, filepath, place: { file: filepath && path.normalize(filepath), title } };
    }
    return known.place;
  },
  // In Vitest 1 those functions have no names.
  timer: /^runWithTimeout |^TaskDeadline |^ .*@vitest.runner.*\nPromise \n .*@vitest.runner/m,
  failed() {
    const task = realms.find((realm) => realm.__vitest_worker__)?.__vitest_worker__?.current;
    return task ? failedIn(task.file ?? task) : [];
  },
  isCleaningUp() {
    const task = realms.find((realm) => realm.__vitest_worker__)?.__vitest_worker__?.current;
    const { afterEach, afterAll } = task?.result?.hooks ?? {};
    return afterEach === 'run' || afterAll === 'run';
  },
  isRunnersFile: isOfVite,
};

/** The projects that run each test file, by its real path. */
const projectsOf = new Map<string, Set<Project>>();

function noteFiles(project: Project, files: string[]): void {
  for (const file of files.map((each) => realPath(each) ?? each))
    projectsOf.set(file, (projectsOf.get(file) ?? new Set<Project>()).add(project));
  const shared = orders.tests.flatMap((file, place) =>
    (projectsOf.get(file)?.size ?? 0) > 1 ? place : [],
  );
  if (shared.length > 0) process.env[SHARED_FILES] = shared.join(' ');
}

/** Of the files that the script would run, only those that were asked for are. */
function chooseTests(project: Project): void {
  const asked = (files: string[]): string[] =>
    files.filter((file) => orders.tests.includes(realPath(file) ?? file));
  wrap(project, 'globTestFiles', async (proceed, args) => {
    const found = (await proceed(...args)) as string[] | { testFiles: string[] };
    noteFiles(project, asked(Array.isArray(found) ? found : found.testFiles));
    if (Array.isArray(found)) return asked(found);
    return { ...found, testFiles: asked(found.testFiles), typecheckTestFiles: [] };
  });
}

/** A file without a test fails the user's run, and must fail ours. A run that we have left without one must not. */
function passWhereNoneIsAsked(config: Config): void {
  let own = config.passWithNoTests;
  Object.defineProperty(config, 'passWithNoTests', {
    get: () => own === true || isServing || projectsOf.size === 0,
    set: (value?: boolean) => (own = value),
    enumerable: true,
    configurable: true,
  });
}

/** An id with a query, such as `?raw`, is no file that is served. */
function serve(project: Project): void {
  const server = project.vite ?? project.server;
  for (const { pluginContainer } of Object.values(server.environments ?? { server }))
    wrap(pluginContainer, 'transform', (proceed, [code, id, ...rest]) =>
      proceed(variantText(String(id)) ?? servedText(String(id)) ?? code, id, ...rest),
    );
}

function sharesModules({ isolate, pool = '', poolOptions }: Config): boolean {
  return isolate === false || poolOptions?.[pool]?.isolate === false;
}

function isExclusive(config: Config): boolean {
  const { singleFork, singleThread, maxForks, maxThreads } =
    config.poolOptions?.[config.pool ?? ''] ?? {};
  return (
    [singleFork, singleThread].includes(true) ||
    [config.maxWorkers, maxForks, maxThreads].includes(1) ||
    config.fileParallelism === false ||
    Boolean(config.globalSetup?.length)
  );
}

/** Where a browser fails, Vitest's own error names only the test file. */
function causeOf(error: unknown): unknown {
  const { message = '', cause } = Object(error) as Partial<Error>;
  return message.startsWith('Failed to run the test') ? (cause ?? error) : error;
}

export class VitestReporter {
  private vitest?: Vitest;
  private readonly told = new Set<string>();
  /** Why a project in a browser has not run a file. */
  private readonly obstacles = new Map<string, string>();

  onInit(vitest: Vitest): void {
    this.vitest = vitest;
    const configs = [vitest.config, ...vitest.projects.map((project) => project.config)];
    for (const config of new Set(configs)) {
      Object.assign(config, { changed: false, related: undefined, shard: undefined, bail: 0 });
      if (config.snapshotOptions) config.snapshotOptions.updateSnapshot = 'none';
      if (config.typecheck) config.typecheck.enabled = false;
      passWhereNoneIsAsked(config);
    }
    for (const project of vitest.projects) {
      if (project.config.browser?.enabled) this.prepareBrowser(vitest, project);
      chooseTests(project);
      serve(project);
    }
    if (vitest.config.dangerouslyIgnoreUnhandledErrors) process.env[IGNORES_UNHANDLED] = 'true';
    if (configs.some(isExclusive)) tell({ event: 'exclusive' });
    else if (configs.every((config) => config.maxWorkers === undefined))
      for (const config of configs) config.maxWorkers = workersToFill();
    tell({ event: 'started', sharesModules: configs.some(sharesModules) });
  }

  /** A project in which no fault can be tried runs no file. That matters only for a file that no other runs. */
  private prepareBrowser(vitest: Vitest, project: Project): void {
    const obstacle = obstacleOf(vitest, project);
    browserMode ??= new BrowserMode(vitest, (file) => [...(projectsOf.get(file) ?? [])]);
    browserMode.serve(project);
    const quiet = { headless: true, screenshotFailures: false, fileParallelism: false };
    Object.assign(project.config.browser ?? {}, quiet, { isolate: true });
    wrap(project, 'globTestFiles', async (proceed, args) => {
      const found = (await proceed(...args)) as string[] | { testFiles: string[] };
      const files = (Array.isArray(found) ? found : found.testFiles).map(
        (it) => realPath(it) ?? it,
      );
      const asked = files.filter((file) => orders.tests.includes(file));
      if (asked.length > 0) tell({ event: 'exclusive' });
      if (obstacle === undefined) return found;
      asked.forEach((file) => this.obstacles.set(file, obstacle));
      return Array.isArray(found) ? [] : { ...found, testFiles: [] };
    });
  }

  onBrowserInit(project: Project): void {
    browserMode?.serve(project);
  }

  onTestModuleQueued({ moduleId, project }: { moduleId: string; project: Project }): void {
    if (browserMode && project.config.browser?.enabled) browserMode.file = realPath(moduleId);
  }

  onTestCaseResult({ id }: { id: string }): void {
    const task = this.vitest?.state.idMap.get(id);
    if (task && browserMode?.isInAPass) browserMode.onResult(task);
    else if (task?.result?.state === 'pass' || task?.result?.state === 'fail') this.tellOf(task);
  }

  /** Vitest 1 and 2 have only this. */
  onFinished(): Promise<void> {
    return this.onTestRunEnd();
  }

  async onTestRunEnd(): Promise<void> {
    const state = this.vitest?.state;
    if (!state || this.told.has('')) return;
    this.told.add('');
    if (browserMode) await hearThePagesOut();
    for (const [file, message] of this.obstacles)
      if (!projectsOf.has(file)) tell({ event: 'refused', message });
    state.getFiles().forEach((file) => this.tellOf(file));
    if (!this.vitest?.config.dangerouslyIgnoreUnhandledErrors)
      for (const error of state.getUnhandledErrors())
        tell({ event: 'broke', error: thrownOf(causeOf(error)) });
    tell({ event: 'finished' });
  }

  private tellOf(task: Task): void {
    task.tasks?.forEach((inner) => this.tellOf(inner));
    if (this.told.has(task.id)) return;
    this.told.add(task.id);
    const filepath = task.filepath ?? task.file?.filepath ?? '';
    const told = resultOf(task, realPath(filepath) ?? filepath);
    if (told && 'event' in told) tell(told);
    else if (told && tellResult(told)) void this.vitest?.cancelCurrentRun('test-failure');
  }
}
