// One run of specs against the host's servers: its config, its reporter, and the pages of its worker.
import type { TestType } from '@playwright/test';
import type { FullResult, Reporter, Suite, TestCase } from '@playwright/test/reporter';
import type { TestError, TestResult, TestStep } from '@playwright/test/reporter';
import { tell, tellResult, thrownOf, type Place } from '../../events.js';
import { isOwnServer } from '../../guard/servers/addresses.js';
import { isUnderFault, orders } from '../../orders.js';
import { realPath } from '../../plain.js';
import { wrap, type Exports } from '../../wrap.js';
import type { Pages } from '../chromium.js';
import { addressOf } from '../requests.js';
import { common, EVERY_FILE, literal, ownFile, usesChromium } from './config.js';
import type { Config, Project } from './config.js';
import { notOurs } from './host.js';
import type { SpecOrders } from './passes.js';
import { replies, titleOf } from './roles.js';
import { noteTrees } from './trees.js';

const own = orders as SpecOrders;
const USUAL_TEST_MS = 30_000;
const TIMEOUT = /^.{0,5}(Test|"\w+" hook) timeout of \d+ms exceeded/;
/** A step that waits for something on the page fails where that does not come. */
const WAITS = /locator|getBy|selector|wait ?for(?! ?(timeout|load))/i;

export function configOfAPass(given: Config, file: string): Config {
  const config = common(given, file);
  const helpers = config.projects.flatMap(({ dependencies = [], teardown }) => [
    ...dependencies,
    teardown,
  ]);
  const others = new RegExp(`^(?!(${orders.tests.map(literal).join('|')})$)`);
  const narrowed = (project: Project): Project => {
    const [use, timeout] = [{ ...config.use, ...project.use }, project.timeout ?? config.timeout];
    const ignored = [project.testIgnore ?? config.testIgnore ?? []].flat();
    if (!usesChromium(config, project)) ignored.push(EVERY_FILE);
    else if (!project.name || !helpers.includes(project.name)) ignored.push(others);
    return {
      ...project,
      testIgnore: ignored,
      timeout: timeout === 0 ? 0 : (timeout ?? USUAL_TEST_MS) + orders.patienceMs,
      use: { ...project.use, actionTimeout: use.actionTimeout || own.actionMs },
    };
  };
  return {
    ...config,
    ...{ webServer: undefined, globalSetup: undefined, globalTeardown: undefined },
    projects: config.projects.map(narrowed),
    maxFailures: Number(isUnderFault),
    reporter: [[ownFile('playwright-spec-reporter.cjs')]],
  };
}

const titleOfCase = (test: TestCase): string => {
  const [, project, , ...titles] = test.titlePath();
  return titleOf(project, titles);
};

/** A test may be declared in a helper, and still belongs to the file that loads that. */
function fileOfCase(test: TestCase): string {
  let suite: Suite | undefined = test.parent;
  while (suite && suite.type !== 'file') suite = suite.parent;
  const file = suite?.location?.file ?? test.location.file;
  return realPath(file) ?? file;
}

export class SpecReporter implements Reporter {
  private readonly asserting = new Set<TestCase>();
  private actionMs = 0;

  printsToStdio(): boolean {
    return true;
  }

  onStepEnd(test: TestCase, _: TestResult, step: TestStep & { subtitle?: string }): void {
    const isAction = step.category === 'pw:api';
    if (isAction || step.category === 'expect')
      this.actionMs = Math.max(this.actionMs, step.duration);
    if (
      step.category === 'expect' ||
      (isAction && WAITS.test(`${step.title} ${step.subtitle ?? ''}`))
    )
      this.asserting.add(test);
  }

  onTestEnd(test: TestCase, result: TestResult): void {
    const [file, title] = [fileOfCase(test), titleOfCase(test)];
    const hasFailed = test.outcome() === 'unexpected' && result.status !== 'interrupted';
    const error = hasFailed ? thrownOf(result.errors[0] ?? 'It was to fail.', TIMEOUT) : undefined;
    if (error?.isTimeout && isUnderFault) tell({ event: 'hung' });
    if (!orders.tests.includes(file)) {
      // A project that others depend on is like a hook of theirs.
      for (const asked of hasFailed ? orders.tests : [])
        tellResult({ file: asked, title: '', status: 'hookFailed', error });
      return;
    }
    // Where a single fault is served, the first point is its switch.
    const isMeasured = orders.firstPointByTest > 0 && own.mostSteps === undefined;
    if (this.asserting.has(test) && isMeasured)
      tell({ event: 'hit', point: orders.firstPointByTest, file, title });
    const hasPassed = test.outcome() === 'expected' && result.status !== 'skipped';
    tellResult({
      file,
      title,
      status: hasFailed ? 'failed' : hasPassed ? 'passed' : 'skipped',
      error,
    });
  }

  onError(error: TestError): void {
    if (error.message?.includes('Testing stopped early')) return;
    const file = orders.tests.find((each) => error.location?.file === each);
    tell({ event: 'broke', file, error: thrownOf(error.message ? error : error.value) });
  }

  onEnd(): Promise<Pick<FullResult, 'status'>> {
    replies().add({ actionMs: this.actionMs });
    return Promise.resolve({ status: 'passed' });
  }
}

/** Playwright matches a title behind its project and its file, with tags in between. */
export function grepArguments(): string[] {
  const pattern = (title: string): string => {
    const [, project, rest = ''] = /^(?:\[(.*?)\] )?(.*)$/s.exec(title) ?? [];
    const words = rest.split(' ').map(literal).join('( @\\S+)* ');
    return `${project === undefined ? '' : `${literal(project)} .*`} ${words}( @\\S+)*$`;
  };
  return own.titles ? [`--grep=${own.titles.map(pattern).join('|')}`] : [];
}

let test: TestType<object, object> | undefined;
let known: { id?: string; place: Place } = { place: {} };
let isKnown = false;

export function noteTestApi(request: string, exported: Exports): void {
  if (/playwright[\\/]test(\.js)?$/.test(request) && 'TEST_WORKER_INDEX' in process.env)
    test ??= exported.test as typeof test;
}

export function placeInAPass(): Place {
  if (isKnown || !test) return known.place;
  // Outside a test Playwright answers with an error, whose making reads files.
  isKnown = true;
  queueMicrotask(() => (isKnown = false));
  try {
    const { testId, file: given, project, titlePath } = test.info();
    const file = realPath(given) ?? given;
    const place = { file, title: titleOf(project.name, titlePath.slice(1)) };
    if (testId !== known.id)
      known = { id: testId, place: orders.tests.includes(file) ? place : {} };
  } catch {
    if (known.place.title !== undefined) known = { place: { file: known.place.file } };
  }
  return known.place;
}

let locators: object | undefined;
const seen = new Set<'Document' | 'Script'>();

export const pagesOfAPass: Pages = {
  orders: () => ({ fault: orders.fault, mostSteps: own.mostSteps ?? null }),
  areOrdersPassing: false,
  hear({ points, steps }) {
    // What a project that others depend on has drawn counts for all of them.
    const place =
      orders.tests.length === 1 ? { file: orders.tests[0], ...placeInAPass() } : placeInAPass();
    for (const point of points) tell({ event: 'hit', point, ...place });
    tell({ event: 'spent', points: [], steps, millis: 0 });
  },
  admits(url, kind) {
    if ((kind !== 'Document' && kind !== 'Script') || seen.has(kind) || !/^https?:/.test(url))
      return true;
    const isOwn = isOwnServer(addressOf(url), 'tcp');
    if (isOwn) seen.add(kind);
    if (isOwn && kind === 'Script') replies().add({ hasScripts: true });
    // Once the app is open, it may send the user elsewhere, as to sign in.
    if (!isOwn && kind === 'Document') tell({ event: 'refused', message: notOurs(url) });
    return isOwn || kind === 'Script';
  },
  onPage(page) {
    if (locators) return;
    locators = Object.getPrototypeOf(page.locator('body')) as object;
    if (own.keepsTrees) noteTrees(locators, () => placeInAPass().title);
    // An assertion that a fault fails would wait out all of its time.
    wrap(locators, '_expect', (proceed, [expression, options, ...rest]) => {
      const { timeout } = options as { timeout?: number };
      const enough = timeout && Math.min(timeout, own.actionMs ?? Infinity);
      return proceed(expression, { ...(options as object), timeout: enough }, ...rest);
    });
  },
};
