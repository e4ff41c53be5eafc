// Takes hold of each browser that Playwright's library starts in this process, for its own runner or for Vitest.
// Its pages get the function for points, and their requests come before the guard.
import { Buffer } from 'node:buffer';
import type { Browser, BrowserContext, CDPSession, Page } from '@playwright/test';
import { tell } from '../events.js';
import { made } from '../guard/made.js';
import { startsABrowser } from '../guard/programs/kinds.js';
import { wrap, type Exports } from '../wrap.js';
import { BINDING, QUESTION_PATH, scriptOfAPage } from './page.js';
import type { PageNews, PageOrders, Question } from './page.js';
import { bodyOf, maySend, ruleOn, type PageRequest } from './requests.js';

/** What a runner does for the pages of its tests. */
export interface Pages {
  orders(): PageOrders;
  /** Whether a context outlives its orders, so that each page must ask for them. */
  areOrdersPassing: boolean;
  hear(news: PageNews): void;
  /** Gives false for a request that must not be sent, whatever the guard says. */
  admits?(url: string, kind: string): boolean;
  /** Has the guard decide as a part of the test that is running. */
  inTheTest?<Result>(decide: () => Result): Result;
  onPage?(page: Page): void;
}

interface Paused {
  requestId: string;
  request: PageRequest;
  resourceType: string;
}

const NOT_OURS =
  'The tests use a browser that they do not start themselves, or one with a profile on the disk, which the guard cannot protect. Let them launch a Chromium of their own.';
export const NOT_CHROMIUM =
  'Faults are tried only in Chromium, since the guard cannot see the requests of another browser. Add a project that uses Chromium.';

const contexts = new Set<BrowserContext>();
const taken = new WeakSet<object>();

export function refuse(message: string): never {
  tell({ event: 'refused', message });
  throw new Error(message);
}

/** A page answers only after all that it has told before. One that hangs is not waited for long. */
export async function hearThePagesOut(): Promise<void> {
  const pages = [...contexts].flatMap((context) => context.pages());
  const answers = pages.map((page) => page.waitForFunction('true', undefined, { timeout: 1000 }));
  await Promise.allSettled(answers);
}

function answer(pages: Pages, question: Question): unknown {
  if ('asks' in question) return pages.orders();
  if ('socket' in question) return maySend(question.socket, question.data);
  pages.hear(question.tells);
  return true;
}

function decide(pages: Pages, session: CDPSession, paused: Paused): Promise<unknown> {
  const { requestId, request, resourceType } = paused;
  const reply = (value: unknown): Promise<unknown> =>
    session.send('Fetch.fulfillRequest', {
      requestId,
      responseCode: 200,
      responseHeaders: [
        { name: 'content-type', value: 'application/json' },
        { name: 'access-control-allow-origin', value: '*' },
      ],
      body: Buffer.from(JSON.stringify(value)).toString('base64'),
    });
  if (request.url.endsWith(QUESTION_PATH) && request.hasPostData)
    return reply(answer(pages, JSON.parse(bodyOf(request)) as Question));
  const ruling = pages.admits?.(request.url, resourceType) === false ? 'refuse' : ruleOn(request);
  if (ruling === 'pretend') return reply({});
  return ruling === 'send'
    ? session.send('Fetch.continueRequest', { requestId })
    : session.send('Fetch.failRequest', { requestId, errorReason: 'ConnectionRefused' });
}

async function prepare(pages: Pages, context: BrowserContext): Promise<void> {
  const open = [...made().addresses].filter(([name, isOpen]) => isOpen && name.startsWith('tcp '));
  const ports = open.map(([name]) => name.slice('tcp '.length));
  contexts.add(context.on('close', () => contexts.delete(context)));
  context.on('page', (page) => pages.onPage?.(page));
  await context.exposeBinding(BINDING, (_, news: PageNews) => pages.hear(news));
  await context.addInitScript(
    scriptOfAPage(pages.areOrdersPassing ? undefined : pages.orders(), ports),
  );
}

/** A session with the browser itself sees the requests of workers too, and those that a spec's route lets pass. */
async function takeHold(pages: Pages, browser: Browser): Promise<void> {
  const session = await browser.newBrowserCDPSession();
  session.on('Fetch.requestPaused', (paused) => {
    const work = (): Promise<unknown> => decide(pages, session, paused);
    // The page may have gone meanwhile.
    (pages.inTheTest?.(work) ?? work()).catch(() => undefined);
  });
  await session.send('Fetch.enable');
  wrap(browser, 'newContext', async (proceed, args) => {
    const context = (await proceed(...args)) as BrowserContext;
    await prepare(pages, context);
    return context;
  });
}

const nameOf = (browserType: unknown): string => (browserType as { name(): string }).name();

/** `exported` is what any `require` has given. Without `Pages`, a browser is a program like any other. */
export function watchBrowsers(
  pagesOf: (browser: string) => Pages | undefined,
  request: string,
  exported: Exports,
): void {
  if (!/playwright-core([\\/]index\.js)?$/.test(request) || !exported.chromium) return;
  const browserType = Object.getPrototypeOf(exported.chromium) as object;
  if (taken.has(browserType)) return;
  taken.add(browserType);
  for (const name of ['connect', 'connectOverCDP', 'launchPersistentContext', 'launchServer'])
    wrap(browserType, name, (proceed, args, self) =>
      pagesOf(nameOf(self)) ? refuse(NOT_OURS) : proceed(...args),
    );
  wrap(browserType, 'launch', async (proceed, args, self) => {
    const pages = pagesOf(nameOf(self));
    if (!pages) return proceed(...args);
    if (nameOf(self) !== 'chromium') refuse(NOT_CHROMIUM);
    const browser = (await startsABrowser(() => proceed(...args))) as Browser;
    await takeHold(pages, browser);
    return browser;
  });
}
