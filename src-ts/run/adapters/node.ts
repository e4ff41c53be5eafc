// node:test. Each test file has a process of its own, and their results come together in our reporter. Without
// isolation all files of the script run in one, and only those that were asked for count.
import { createHook } from 'node:async_hooks';
import type * as NodeTest from 'node:test';
import { isMainThread } from 'node:worker_threads';
import { loadBeside } from '../../home.js';
import { tell, tellResult, type Place } from '../events.js';
import { orders } from '../orders.js';
import { realPath } from '../plain.js';
import { rootMadeBy, WarmFile } from '../warm/node.js';
import { Session } from '../warm/session.js';
import { wrap } from '../wrap.js';
import type { Adapter } from './adapter.js';
import { Listener, type TestEvent } from './node-events.js';

const READS_GLOBS = parseInt(process.versions.node) > 20;
const EXCLUSIVE_OPTIONS = /^--test-(concurrency(=1)?$|global-setup)/;
const IS_SHARED = /test-isolation[= ]none/.test(process.execArgv.join(' '));
let place: Place = {};
let cleanUps = 0;
const contexts = new Map<string, { error?: unknown }>();

function followTests(file: string): void {
  const { beforeEach } = loadBeside('node:test') as typeof NodeTest;
  const running = new Set<string>();
  const locate = (): void => {
    const innermost = [...running].at(-1);
    // Of tests that run side by side, nobody can tell which one a point belongs to.
    const isNested = [...running].every((title) => innermost?.startsWith(title));
    place = { file, title: isNested ? innermost : undefined };
  };
  beforeEach((context) => {
    const { fullName, name, signal } = context as NodeTest.TestContext;
    const title = ((fullName as string | undefined) ?? name).replaceAll(' > ', ' ');
    running.add(title);
    contexts.set(title, context as object);
    locate();
    signal.addEventListener('abort', () => {
      running.delete(title);
      locate();
    });
  });
  locate();
}

/** Node's own class of a test, as far as it says where the test is. */
interface Test {
  name: string;
  parent: Test | null;
  loc?: { file?: string };
}

const titleOf = ({ parent, name }: Test): string =>
  parent ? `${titleOf(parent)} ${name}`.trimStart().replaceAll(' > ', ' ') : '';

/** A hook of ours would make a second root here, so the class of the first test is watched instead. */
function followSharedTests(): void {
  const enter = (test: Test | null): void => {
    const file = test?.parent ? realPath(test.loc?.file ?? '') : undefined;
    place = test && file ? { file, title: titleOf(test) } : {};
  };
  const watch = (prototype: object): void => {
    wrap(prototype, 'run', (proceed, args, self) => {
      if (self?.constructor.name === 'Test') enter(self as Test);
      return proceed(...args);
    });
    wrap(prototype, 'postRun', (proceed, args, self) => {
      const { parent } = self as Test;
      if (self?.constructor.name === 'Test')
        enter(parent?.constructor.name === 'Test' ? parent : null);
      return proceed(...args);
    });
  };
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== 'Test') return;
      hook.disable();
      watch(Object.getPrototypeOf(resource) as object);
    },
  }).enable();
}

function followCleanUps(prototype: object): void {
  wrap(prototype, 'runHook', (proceed, args) => {
    if (!String(args[0]).startsWith('after')) return proceed(...args);
    const leave = (): number => (cleanUps -= 1);
    cleanUps += 1;
    const running = proceed(...args) as Promise<unknown>;
    running.then(leave, leave);
    return running;
  });
}

function enterTestFile(file: string): void {
  const root = rootMadeBy(() => followTests(file));
  if (root) followCleanUps(Object.getPrototypeOf(root) as object);
  const session = root && orders.tests.includes(file) ? Session.open(file) : undefined;
  if (root && session) new WarmFile(session, file, root, () => followTests(file)).attach();
}

/** A glob that matches a test such as `[id]/page.test.js`, and nothing else. */
function asGlob(argument: string): string {
  if (!orders.tests.includes(argument)) return argument;
  return argument.replace(/[[*?(]/g, '[$&]').replace(/[{}]/g, '?');
}

export const node: Adapter = {
  install() {
    const file = realPath(process.argv[1] ?? '');
    if (process.execArgv.some((word) => EXCLUSIVE_OPTIONS.test(word))) tell({ event: 'exclusive' });
    if (IS_SHARED) followSharedTests();
    if (process.env.NODE_TEST_CONTEXT && isMainThread && file) enterTestFile(file);
    else if (process.execArgv.includes('--test') && READS_GLOBS)
      process.argv = process.argv.map(asGlob);
  },
  place: () => place,
  isCleaningUp: () => cleanUps > 0,
  failed: () => [...contexts].filter(([, context]) => context.error).map(([title]) => title),
  timer: /^stopTest node:internal/m,
};

export async function* nodeReporter(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  tell({ event: 'started', sharesModules: IS_SHARED });
  const listener = new Listener(orders.tests[0] ?? '', tellResult);
  const counts = ({ data }: TestEvent): boolean =>
    !IS_SHARED || orders.tests.includes(realPath(data.file ?? '') ?? '');
  for await (const event of events) if (counts(event)) listener.hear(event);
  tell({ event: 'finished' });
  yield '';
}
