// Keeps Mocha's suites loaded. All of its files share one process, so each has its first run before any has
// a pass. A reload declares one file's suites anew, under the same root.
import { tell, thrownOf } from '../events.js';
import { wrap, type Call, type Exports } from '../wrap.js';
import { armWith } from './arming.js';
import { switchesOfOthers } from './mocha-loads.js';
import { Modules } from './modules.js';
import type { Pass } from './line.js';
import { Session } from './session.js';

export interface Suite {
  tests: Test[];
  suites: Suite[];
  fullTitle(): string;
  hasOnly(): boolean;
  filterOnly(): void;
}

export interface Test {
  type: 'test' | 'hook';
  file?: string;
  parent: Suite;
  state?: string;
  /** The text of its function. */
  body: string;
  ctx?: { currentTest?: Test };
  fullTitle(): string;
  currentRetry(): number;
  /** It forgets a time-out and a skip. Mocha 6 has none. */
  reset?(): void;
  fn?: unknown;
}

export interface Runner {
  suite: Suite;
  failures: number;
  _abort?: boolean;
  abort(): void;
  runSuite(suite: Suite, done: () => void): void;
  on(event: string, listener: (test: Test, error: unknown) => void): Runner;
}

type Hooks = Record<(typeof HOOK_LISTS)[number], Test[]>;

const HOOK_LISTS = ['_beforeAll', '_beforeEach', '_afterEach', '_afterAll'] as const;
const SUITE_FUNCTIONS = ['describe', 'context', 'suite', 'xdescribe', 'xcontext'];

export const testsIn = (suite: Suite): Test[] => [...suite.tests, ...suite.suites.flatMap(testsIn)];

function reset(test: Test): void {
  if (test.reset) test.reset();
  else
    Object.assign(test, { timedOut: false, pending: !test.fn, state: undefined, _currentRetry: 0 });
}

/** Mocha never closes a suite whose function throws, and would declare the suites of each later reload inside it. */
function throwOnceSuiteIsClosed(proceed: Call, [title, declare]: unknown[]): unknown {
  if (typeof declare !== 'function') return proceed(title, declare);
  const errors: unknown[] = [];
  const suite = proceed(title, function (this: Suite) {
    try {
      declare.call(this);
    } catch (error) {
      errors.push(error);
    }
  });
  if (errors.length > 0) throw errors[0];
  return suite;
}

function closeSuitesThatThrow(): void {
  for (const name of SUITE_FUNCTIONS) {
    const declareSuite = (globalThis as Exports)[name];
    if (typeof declareSuite !== 'function') continue;
    for (const variant of ['only', 'skip']) wrap(declareSuite, variant, throwOnceSuiteIsClosed);
    wrap(globalThis, name, throwOnceSuiteIsClosed);
  }
}

export class WarmRun {
  private readonly sessions = new Map<string, Session>();
  private readonly tests = new Map<string, Test[]>();
  private readonly children = new Map<Suite, Pick<Suite, 'tests' | 'suites'>>();
  /** Those of the root, as all files declared them at first. */
  private readonly hooks = {} as Hooks;

  constructor(
    private readonly runner: Runner,
    private readonly fileOf: (test: Test) => string,
  ) {
    // Mocha would drop the function of each test that has run.
    wrap(Object.getPrototypeOf(runner.suite) as object, 'cleanReferences', () => undefined);
  }

  /** `allFiles` are those that Mocha loaded, also where they were not asked for. */
  start(allFiles: string[]): void {
    const { runner } = this;
    for (const list of HOOK_LISTS) this.hooks[list] = (runner.suite as unknown as Hooks)[list];
    this.note(runner.suite);
    for (const file of this.tests.keys()) {
      const session = Session.open(file);
      if (session) this.sessions.set(file, session);
    }
    Session.current = undefined;
    const runSuite = runner.runSuite.bind(runner);
    runner.runSuite = (suite, done) => {
      if (suite !== runner.suite) {
        runSuite(suite, done);
        return;
      }
      const runAll = (): Promise<void> => new Promise((resolve) => runSuite(suite, resolve));
      void runAll()
        .then(() => this.makePasses(runAll, allFiles))
        .then(done);
    };
  }

  private note(suite: Suite): void {
    this.children.set(suite, { tests: suite.tests, suites: suite.suites });
    for (const test of suite.tests) {
      const file = this.fileOf(test);
      if (!this.tests.has(file)) this.tests.set(file, []);
      this.tests.get(file)?.push(test);
    }
    suite.suites.forEach((inner) => this.note(inner));
  }

  /** A test starts, or with none, a suite starts or ends. */
  enter(test?: Test): void {
    Session.current?.account();
    if (Session.current?.isArmed) return;
    Session.current = test && this.sessions.get(this.fileOf(test));
    Session.current?.enter();
  }

  leave(test: Test, title: string): void {
    Session.current?.account({
      place: this.tests.get(this.fileOf(test))?.indexOf(test) ?? -1,
      title,
    });
  }

  private async makePasses(runAll: () => Promise<void>, allFiles: string[]): Promise<void> {
    const { runner } = this;
    const [{ failures }, modules] = [runner, new Modules(allFiles)];
    const first = new Map(this.children);
    // A reload changes what Node knows of the modules, so this comes before any pass.
    const ofOthers = switchesOfOthers(allFiles);
    for (const [file, session] of this.sessions)
      session.tellOwn({ event: 'ofOthers', points: ofOthers(file) });
    closeSuitesThatThrow();
    // One file's failure, or its hook's, may be what another's tests depend on.
    for (const [file, session] of failures === 0 ? this.sessions : []) {
      Session.current = session;
      first.forEach((children, suite) => this.children.set(suite, children));
      this.setHooks(() => []);
      const next = (): Promise<Pass | undefined> => session.next(modules.canReload);
      for (let pass = await next(); pass; pass = await next()) {
        armWith(session);
        if (pass.reloads && !(await this.reload(file, session, modules))) continue;
        this.choose(
          new Set(pass.tests.map((place) => this.tests.get(file)?.[place])),
          runner.suite,
        );
        runner._abort = false;
        await runAll();
      }
    }
    this.sessions.forEach((session) => session.close());
    runner.failures = failures;
  }

  /** A hook that a reload has declared again takes the place of its older self, which has the same text. */
  private setHooks(declared: (list: keyof Hooks) => Test[]): void {
    for (const list of HOOK_LISTS) {
      const hooks = [...this.hooks[list]];
      for (const hook of declared(list)) {
        const place = hooks.findIndex(
          (it) => it.body === hook.body && this.hooks[list].includes(it),
        );
        hooks[place < 0 ? hooks.length : place] = hook;
      }
      Object.assign(this.runner.suite, { [list]: hooks });
    }
  }

  /** False where the file does not load, or declares other tests. */
  private async reload(file: string, session: Session, modules: Modules): Promise<boolean> {
    const root = Object.assign(this.runner.suite, { tests: [], suites: [] });
    Object.assign(root, { _onlyTests: [], _onlySuites: [] });
    for (const list of HOOK_LISTS) Object.assign(root, { [list]: [] });
    try {
      await modules.evaluate(file, session);
      if (root.hasOnly()) root.filterOnly();
      const tests = testsIn(root);
      if (tests.length !== this.tests.get(file)?.length)
        throw new Error('It declares other tests.');
      // Mocha gives them the name of the last file that it loaded.
      tests.forEach((test) => (test.file = file));
    } catch (error) {
      tell({ event: 'broke', file, error: thrownOf(error) });
      return false;
    } finally {
      this.setHooks((list) => (root as unknown as Hooks)[list]);
    }
    this.tests.delete(file);
    this.note(root);
    return true;
  }

  /** Leaves only these tests, as if none had run. True where the suite has any. */
  private choose(wanted: Set<Test | undefined>, suite: Suite): boolean {
    const { tests = [], suites = [] } = this.children.get(suite) ?? {};
    suite.tests = tests.filter((test) => wanted.has(test));
    suite.tests.forEach(reset);
    suite.suites = suites.filter((inner) => this.choose(wanted, inner));
    return suite.tests.length + suite.suites.length > 0;
  }
}
