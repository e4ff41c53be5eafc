// Keeps a test file loaded in a worker of Vitest. Its runner walks a live list of files, so a pass is the
// same file once more. A reload is one more entry in the worker's own list.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { tell, thrownOf } from '../events.js';
import { orders } from '../orders.js';
import { realPath } from '../plain.js';
import { resultOf, titleOf, type Task } from '../adapters/vitest-tasks.js';
import { callers, wrap, type Call } from '../wrap.js';
import { armWith } from './arming.js';
import { Session } from './session.js';
import { forgetWork } from './unseen.js';
import { Variants, type Loader } from './vitest-variants.js';

interface Worker extends Loader {
  config: {
    root: string;
    isolate?: boolean;
    pool?: string;
    /** Before Vitest 4. */
    poolOptions?: Record<string, { isolate?: boolean } | undefined>;
  };
  ctx: { files: unknown[]; pool?: string; worker?: string };
  current?: Task;
  filepath?: string;
  /** Before Vitest 4. */
  moduleCache?: Map<string, unknown>;
}

interface Realm {
  __vitest_worker__?: Worker;
  __vitest_index__?: { vi?: { clearAllMocks(): void; useRealTimers(): void } };
}

/** Tells a worker that the project ignores unhandled errors, which its own config does not show. */
export const IGNORES_UNHANDLED = 'AUTOMATION_COVERAGE_IGNORES_UNHANDLED';
/** Tells a worker which test files more than one project runs, by their places in the orders. */
export const SHARED_FILES = 'AUTOMATION_COVERAGE_SHARED_FILES';

const realm = globalThis as Realm;
// These are read before a test can put another environment in place.
const ignoresUnhandled = process.env[IGNORES_UNHANDLED] !== undefined;
const sharedFiles = process.env[SHARED_FILES]?.split(' ').map(
  (place) => orders.tests[Number(place)],
);
const HOOKS = ['beforeAll', 'beforeEach', 'afterEach', 'afterAll'];
const UNCAUGHT = ['uncaughtException', 'unhandledRejection'];

/** The tasks of one load, with the lists and modes that a pass changes. */
class Tree {
  readonly tests: Task[] = [];
  readonly all = new Map<Task, Pick<Task, 'mode' | 'tasks'>>();

  constructor(readonly file: Task) {
    this.note(file);
  }

  private note(task: Task): void {
    this.all.set(task, { mode: task.mode, ...(task.tasks && { tasks: task.tasks }) });
    if (task.tasks) task.tasks.forEach((inner) => this.note(inner));
    else this.tests.push(task);
  }

  /** Leaves only these tests, as if none had run. True where the task is or has one of them. */
  choose(wanted: Set<Task | undefined>, task = this.file): boolean {
    Object.assign(task, this.all.get(task), { result: undefined });
    if (!task.tasks) return wanted.has(task);
    task.tasks = task.tasks.filter((inner) => this.choose(wanted, inner));
    return task.tasks.length > 0;
  }
}

class WarmFile {
  private readonly variants: Variants;
  private files: Task[] = [];
  private first?: Tree;
  private tree?: Tree;
  private hasNotLoaded = false;
  private isReloadDue = false;
  private isReloading = false;
  /** What Vitest is told in the end: the results of the first run. */
  private firstResults: unknown[] = [];
  /** Hooks that a package declares as it loads, which it does only once. */
  private readonly lastingHooks: [name: string, args: unknown[]][] = [];

  constructor(
    private readonly session: Session,
    private readonly file: string,
    private readonly worker: Worker,
  ) {
    this.variants = new Variants(worker);
  }

  attach(runner: Record<string, Call | undefined>): void {
    const { session, worker } = this;
    const update = runner.onTaskUpdate?.bind(runner);
    const after = (name: string, work: (task: never) => unknown): void => {
      const own = runner[name]?.bind(runner);
      runner[name] = async (...args) => {
        await own?.(...args);
        await work(args[0] as never);
      };
    };
    for (const name of ['onTaskUpdate', 'onCollectStart', 'onCollected'])
      wrap(runner, name, (proceed, args) => {
        if (!session.isArmed) return proceed(...args);
        if (name === 'onCollectStart') worker.current = args[0] as Task;
        return Promise.resolve();
      });
    wrap(runner, 'importFile', (proceed, args) => {
      if (args[1] === 'collect' && session.isArmed) this.declareLastingHooks();
      return proceed(...args);
    });
    this.noteLastingHooks();
    const { __vitest_executor: executor } = runner as { __vitest_executor?: { options: object } };
    if (executor) this.variants.attach(executor.options);
    after('onBeforeRunFiles', (files: Task[]) => this.collected(files));
    // Vitest has just read the file's snapshots.
    after('onBeforeRunSuite', (suite: Task) => {
      if (suite === this.tree?.file) forgetWork();
    });
    after('onBeforeRunTask', (test: Task) => {
      if (session.isSettled) test.mode = 'skip';
      session.account();
    });
    after('onAfterRunTask', (test: Task) => {
      session.account({ place: this.tree?.tests.indexOf(test) ?? -1, title: titleOf(test) });
      this.tellOf(test);
    });
    after('onAfterRunSuite', async (suite: Task) => {
      this.tellOf(suite);
      if (suite === this.tree?.file && !(await this.goOn())) await this.end(update);
    });
    // A file that did not load has no run whose end could be waited for.
    after('onAfterRunFiles', async () => {
      if (this.hasNotLoaded && !(await this.goOn())) await this.end(update);
      if (this.isReloadDue && !this.isReloading) await this.reloadByHand(runner);
    });
  }

  /** Before Vitest 4 the worker walks a copy of its list, so we do what it would. */
  private async reloadByHand(runner: object): Promise<void> {
    const { ctx, moduleCache } = this.worker;
    const entry = createRequire(ctx.worker ?? this.file).resolve('@vitest/runner');
    const { startTests } = (await import(pathToFileURL(entry).href)) as { startTests: Call };
    const { mocker } = (runner as { __vitest_executor: { mocker: { reset?(): void } } })
      .__vitest_executor;
    for (this.isReloading = true; this.isReloadDue;) {
      this.isReloadDue = false;
      mocker.reset?.();
      for (const id of moduleCache?.keys() ?? [])
        if (!/vitest\/dist\//.test(id)) moduleCache?.delete(id);
      await startTests([ctx.files[0]], runner);
    }
  }

  private noteLastingHooks(): void {
    for (const name of HOOKS)
      wrap(globalThis, name, (proceed, args) => {
        const isOfPackage = (frame: string): boolean => frame.includes('node_modules');
        const loader = callers(12).find((frame) => !isOfPackage(frame));
        if (!this.session.isArmed && loader?.includes(' node:internal/'))
          this.lastingHooks.push([name, args]);
        return proceed(...args);
      });
  }

  private declareLastingHooks(): void {
    const globals = globalThis as unknown as Record<string, Call | undefined>;
    for (const [name, args] of this.lastingHooks) globals[name]?.(...args);
  }

  private collected(files: Task[]): void {
    const [file] = files;
    if (!file) return;
    const tree = new Tree(file);
    [this.files, this.first] = [files, this.first ?? tree];
    const isAlike = tree.tests.length === this.first.tests.length;
    this.hasNotLoaded = this.session.isArmed && (file.result?.state === 'fail' || !isAlike);
    if (this.hasNotLoaded) {
      tell({ event: 'broke', file: this.file, error: thrownOf(file.result?.errors?.[0]) });
      files.length = 0;
      return;
    }
    this.tree = tree;
    const { pass } = this.session;
    if (pass) tree.choose(new Set(pass.tests.map((place) => tree.tests[place])));
  }

  private tellOf(task: Task): void {
    const told = resultOf(task, this.file);
    if (told && 'status' in told) this.session.tellResult(told);
    // A pass leaves tests out, and so their snapshots.
    else if (told && !told.error.message.includes('Obsolete snapshots')) this.session.tellOwn(told);
  }

  /** Waits for the next pass and lines it up. False where there is none. */
  private async goOn(): Promise<boolean> {
    const { session, worker, first, tree } = this;
    if (!first || !tree || [...first.all.keys()].some((task) => task.concurrent)) return false;
    const wasArmed = session.isArmed;
    if (!wasArmed)
      this.firstResults = [...first.all.keys()].map(({ id, result, meta }) => [id, result, meta]);
    if (this.variants.isServedInPart()) session.voidPass();
    // Another project that runs the file may catch what a reload in this one would miss.
    const pass = await session.next(!sharedFiles?.includes(this.file));
    if (!pass) return false;
    if (!wasArmed) this.takeOverErrors();
    const vi = realm.__vitest_index__?.vi;
    vi?.clearAllMocks();
    if (pass.reloads || this.hasNotLoaded) {
      vi?.useRealTimers();
      await this.variants.serve(pass.served).catch(() => session.voidPass());
      if (!worker.evaluatedModules) this.isReloadDue = true;
      else worker.ctx.files.push(worker.ctx.files[0]);
    } else {
      tree.choose(new Set(pass.tests.map((place) => tree.tests[place])));
      this.files.push(tree.file);
    }
    this.hasNotLoaded = false;
    return true;
  }

  /** What a fault lets escape is no error of the real code. */
  private takeOverErrors(): void {
    for (const event of UNCAUGHT)
      process.removeAllListeners(event).on(event, (error: unknown) => {
        if (!ignoresUnhandled) tell({ event: 'broke', error: thrownOf(error) });
      });
  }

  private async end(update: Call | undefined): Promise<void> {
    this.hasNotLoaded = false;
    if (this.session.isArmed) await update?.(this.firstResults, []);
    this.session.close();
  }
}

/** A worker that goes on to other files would hand them what a fault has left. */
function isForOneFile({ config, ctx }: Worker): boolean {
  const pool = ctx.pool ?? config.pool ?? '';
  return (
    config.isolate !== false &&
    config.poolOptions?.[pool]?.isolate !== false &&
    ctx.files.length === 1 &&
    ['forks', 'threads'].includes(pool)
  );
}

/** Vitest makes its runner in private, and then defines its module loader on it. */
export function keepWarm(): void {
  const { defineProperty } = Object;
  if (orders.warm === null) return;
  Object.defineProperty = (owner, key, descriptor) => {
    if ((key === 'moduleRunner' || key === '__vitest_executor') && 'importFile' in Object(owner)) {
      Object.defineProperty = defineProperty;
      onFirstFile(owner as Record<string, Call | undefined>);
    }
    return defineProperty(owner, key, descriptor);
  };
}

function onFirstFile(runner: Record<string, Call | undefined>): void {
  const own = runner.onBeforeCollect?.bind(runner);
  runner.onBeforeCollect = (...args) => {
    const worker = realm.__vitest_worker__;
    const file = realPath(worker?.filepath ?? '');
    const session = worker && file && isForOneFile(worker) ? Session.open(file) : undefined;
    runner.onBeforeCollect = own;
    if (worker && file && session) {
      armWith(session);
      new WarmFile(session, file, worker).attach(runner);
    }
    return own?.(...args);
  };
}
