// Vitest's browser mode. All of it happens in Vitest's main process, which owns the browser. Once the usual run is
// over, each test file of a warm run gets its passes as further runs.
import { resultOf, titleOf, type Task } from '../adapters/vitest-tasks.js';
import { alsoTell, tell, tellOnly, thrownOf, type Event, type Place } from '../events.js';
import { isSwitch, orders } from '../orders.js';
import { realPath } from '../plain.js';
import { servedOtherwise, serveInstead } from '../serving.js';
import { armWith } from '../warm/arming.js';
import { Line, type Pass } from '../warm/line.js';
import { wrap } from '../wrap.js';
import { textForAPage } from './bundlers.js';
import { hearThePagesOut, NOT_CHROMIUM } from './chromium.js';
import type { PageNews, PageOrders } from './page.js';
import { literal } from './playwright/config.js';

interface Environment {
  pluginContainer: object;
  moduleGraph: { onFileChange(file: string): void };
}

export interface BrowserProject {
  config: {
    testTimeout?: number;
    browser?: { enabled?: boolean; name?: string; provider?: string | { name: string } };
  };
  /** Before Vite 6 the server is its only environment. */
  browser?: { vite: Environment & { environments?: { client: Environment } } };
  createSpecification(file: string): unknown;
}

export interface BrowserVitest {
  state: { getFiles(): Task[]; getUnhandledErrors(): unknown[]; idMap: Map<string, Task> };
  runTestSpecifications(specifications: unknown[]): Promise<unknown>;
  setGlobalTestNamePattern?: (pattern: RegExp) => void;
  cancelCurrentRun(reason: string): Promise<void>;
}

/** Under a fault a test may take this many times the slowest on the real code, and this much more. */
const [SLOWDOWN, GRACE_MS] = [2, 1000];
const OTHER_PROVIDER =
  "Vitest's browser mode can be verified from Vitest 3 on, with the `playwright` provider. Use that, or run these tests under jsdom or happy-dom.";

const testsIn = (task: Task): Task[] => task.tasks?.flatMap(testsIn) ?? [task];
const allIn = (task: Task): Task[] => [...(task.tasks ?? []).flatMap(allIn), task];
const fileOf = ({ filepath = '' }: Task): string => realPath(filepath) ?? filepath;

/** Why no fault can be tried in the project, if none can. */
export function obstacleOf(vitest: BrowserVitest, { config }: BrowserProject): string | undefined {
  const { provider, name } = config.browser ?? {};
  const isPlaywright = (typeof provider === 'object' ? provider.name : provider) === 'playwright';
  if (!isPlaywright || !vitest.setGlobalTestNamePattern) return OTHER_PROVIDER;
  return name === 'chromium' ? undefined : NOT_CHROMIUM;
}

export class BrowserMode {
  /** The test file that is running. There is one at a time. */
  file?: string;
  /** This is set only while the guard decides on a request of a page. */
  place?: Place;
  private pass?: Pass;
  private served: Record<string, string> = {};
  private readonly environments = new Set<Environment>();
  /** What the pages have told in the last run of each file. */
  private readonly news = new Map<string | undefined, PageNews[]>();
  /** The titles of the tests that assert something, for the file whose passes are made. */
  private asserting = new Set<string>();

  /** `projectsOf` gives the projects that run a file. */
  constructor(
    private readonly vitest: BrowserVitest,
    private readonly projectsOf: (file: string) => BrowserProject[],
  ) {
    let passes: Promise<void> | undefined;
    wrap(vitest, 'close', async (proceed, args) => {
      await (passes ??= this.makePasses());
      return proceed(...args);
    });
  }

  get isInAPass(): boolean {
    return this.pass !== undefined;
  }

  orders(): PageOrders {
    return { fault: orders.fault, mostSteps: this.pass?.mostSteps ?? null };
  }

  hear(news: PageNews): void {
    const task = news.task === undefined ? undefined : this.vitest.state.idMap.get(news.task);
    const file = task?.file ? fileOf(task.file) : this.file;
    this.news
      .set(file, this.news.get(file) ?? [])
      .get(file)
      ?.push(news);
    const isTold = (point: number): boolean =>
      this.pass ? point === orders.fault : !isSwitch(point);
    for (const point of news.points.filter(isTold))
      tell({ event: 'hit', point, file, title: task && titleOf(task) });
  }

  inTheTest<Result>(decide: () => Result): Result {
    this.place = { file: this.file };
    armWith({ isArmed: this.isInAPass });
    try {
      return decide();
    } finally {
      this.place = undefined;
      armWith({ isArmed: false });
    }
  }

  serve({ browser }: BrowserProject): void {
    const client = browser?.vite.environments?.client ?? browser?.vite;
    if (!client || this.environments.has(client)) return;
    this.environments.add(client);
    wrap(client.pluginContainer, 'transform', (proceed, [code, id, ...rest]) => {
      // Vitest has a test file loaded anew by a query.
      const file = String(id).replace(/\?(import&)?browserv=\d+$/, '');
      return proceed(textForAPage(file) ?? code, id, ...rest);
    });
  }

  /** The other tests need not run once one has caught the fault. */
  onResult(task: Task): void {
    const told = resultOf(task, '');
    const isFailure = told && 'status' in told && told.status === 'failed';
    const isSure = isFailure && told.error?.name !== 'TypeError' && this.asserting.has(told.title);
    if (isSure && orders.fault !== null) void this.vitest.cancelCurrentRun('test-failure');
  }

  private async makePasses(): Promise<void> {
    const { exitCode } = process;
    await hearThePagesOut();
    const firstRuns = this.vitest.state.getFiles().flatMap((task) => {
      const [project, ...others] = this.projectsOf(fileOf(task));
      // Another project that runs the file may catch what this one would miss.
      const isAlone = project?.config.browser?.enabled && others.length === 0;
      return isAlone ? { task, project, events: this.eventsOf(task, testsIn(task)) } : [];
    });
    for (const { task, project, events } of firstRuns) await this.keepWarm(task, project, events);
    process.exitCode = exitCode;
  }

  /** `chosen` are the tests that were to run. */
  private eventsOf(task: Task, chosen: Task[]): Event[] {
    const [file, tests] = [fileOf(task), testsIn(task)];
    const news = this.news.get(file) ?? [];
    const account = (own: PageNews[]): { points: number[]; steps: number } => ({
      points: own.flatMap(({ points }) => points.filter(isSwitch)),
      steps: Math.max(0, ...own.map(({ steps }) => steps)),
    });
    const ofTask = (each: Task): Event[] => {
      const told = each.tasks || chosen.includes(each) ? resultOf(each, file) : undefined;
      if (!told || 'event' in told) return told ? [told] : [];
      const result: Event = { event: 'result', ...told };
      if (each.tasks || told.status === 'skipped') return [result];
      const own = news.filter((it) => it.task === each.id);
      const [place, title, millis] = [tests.indexOf(each), told.title, each.result?.duration ?? 0];
      const points = this.pass
        ? []
        : own.flatMap((it) => it.points.filter((point) => !isSwitch(point)));
      const hits = points.map((point): Event => ({ event: 'hit', point, file, title }));
      const hang: Event[] =
        told.error?.isTimeout && orders.fault !== null ? [{ event: 'hung' }] : [];
      return [...hits, ...hang, result, { event: 'spent', place, title, millis, ...account(own) }];
    };
    const outside = news.filter((it) => it.task === undefined);
    const early = this.pass
      ? []
      : outside.flatMap(({ points }) => points.filter((it) => !isSwitch(it)));
    return [
      ...early.map((point): Event => ({ event: 'hit', point, file })),
      ...allIn(task).flatMap(ofTask),
      { event: 'spent', millis: 0, ...account(outside) },
    ];
  }

  private async keepWarm(task: Task, project: BrowserProject, first: Event[]): Promise<void> {
    const [file, tests] = [fileOf(task), testsIn(task)];
    const line = Line.open(file);
    if (!line) return;
    const isOfAnAssertion = (event: Event): boolean =>
      event.event === 'hit' && event.point >= orders.firstPointByTest;
    this.asserting = new Set(
      first.filter(isOfAnAssertion).flatMap((it) => ('title' in it && it.title) || []),
    );
    const slowest = Math.max(0, ...tests.map(({ result }) => result?.duration ?? 0));
    const [{ testTimeout = 0 }, millis] = [project.config, task.result?.duration];
    const answer = async (pass: Pass): Promise<Event[]> => {
      // `expect.element` waits for as long as its test may take.
      const enough =
        Math.min(testTimeout || Infinity, slowest * SLOWDOWN + GRACE_MS) + pass.patienceMs;
      project.config.testTimeout = pass.fault === null ? testTimeout : enough;
      return pass.watch || pass.tests.length === 0 ? [] : this.make(pass, task, project);
    };
    tellOnly(line.own);
    await line.answerFromABrowser(first, answer, millis);
    line.own.add({ event: 'finished' });
    [project.config.testTimeout, orders.fault] = [testTimeout, null];
    this.serveFromNowOn({});
    alsoTell(undefined);
  }

  private serveFromNowOn(served: Record<string, string>): void {
    const changed = servedOtherwise(this.served, served);
    serveInstead((this.served = served));
    for (const { moduleGraph } of this.environments)
      changed.forEach((file) => moduleGraph.onFileChange(file.replaceAll('\\', '/')));
  }

  private async make(pass: Pass, first: Task, project: BrowserProject): Promise<Event[]> {
    const { vitest } = this;
    [this.pass, this.file, orders.fault] = [pass, fileOf(first), pass.fault];
    this.news.clear();
    this.serveFromNowOn(pass.served);
    const names = pass.tests.flatMap((place) => testsIn(first)[place] ?? []).map(titleOf);
    // From version 5 on, Vitest puts a mark between the names.
    const patterns = names.map((name) => literal(name).replaceAll(' ', '(?: >)? '));
    vitest.setGlobalTestNamePattern?.(new RegExp(`(^| )(${patterns.join('|')})$`));
    await vitest.runTestSpecifications([project.createSpecification(first.filepath ?? '')]);
    await hearThePagesOut();
    const task = vitest.state.idMap.get(first.id) ?? first;
    const chosen = pass.tests.flatMap((place) => testsIn(task)[place] ?? []);
    const escaped = vitest.state
      .getUnhandledErrors()
      .map((error): Event => ({ event: 'broke', error: thrownOf(error) }));
    return [...this.eventsOf(task, chosen), ...escaped];
  }
}
