// node:test. Each test file has a process of its own, and their results come together in our reporter.
import type * as NodeTest from 'node:test';
import { isMainThread } from 'node:worker_threads';
import { loadBeside } from '../../home.js';
import { tell, tellResult, thrownOf, withPaths, type Place } from '../events.js';
import { orders } from '../orders.js';
import { realPath } from '../plain.js';
import type { Adapter } from './adapter.js';

interface TestEvent {
  type: string;
  data: {
    name: string;
    nesting: number;
    file?: string;
    message?: string;
    skip?: unknown;
    todo?: unknown;
    details?: {
      type?: string;
      error?: { failureType?: string; cause?: unknown; exitCode?: unknown };
    };
  };
}

const TIMEOUT = /^test timed out after/;
const READS_GLOBS = parseInt(process.versions.node) > 20;
const KEPT_CHARS = 4000;
let place: Place = {};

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
    locate();
    signal.addEventListener('abort', () => {
      running.delete(title);
      locate();
    });
  });
  locate();
}

/** A glob that matches a test such as `[id]/page.test.js`, and nothing else. */
function asGlob(argument: string): string {
  if (!orders.tests.includes(argument)) return argument;
  return argument.replace(/[[*?(]/g, '[$&]').replace(/[{}]/g, '?');
}

export const node: Adapter = {
  install() {
    const file = realPath(process.argv[1] ?? '');
    if (process.env.NODE_TEST_CONTEXT && isMainThread && file) followTests(file);
    else if (process.execArgv.includes('--test') && READS_GLOBS)
      process.argv = process.argv.map(asGlob);
  },
  place: () => place,
  timer: /^stopTest node:internal/,
};

/** Turns the events of all test files into results. They come file by file, each suite before its tests. */
class Listener {
  private readonly titles: string[] = [];
  private readonly printed = new Map<string, string>();
  private readonly cancelled = new Set<string>();
  private file = orders.tests[0] ?? '';

  hear({ type, data }: TestEvent): void {
    // A test that a helper declares has the helper as its file.
    const file = realPath(data.file ?? '');
    if (file && orders.tests.includes(file) && type !== 'test:enqueue')
      this.note(type, file, data.message);
    if (type === 'test:start') this.titles.splice(data.nesting, Infinity, data.name);
    if (type === 'test:pass' || type === 'test:fail') this.end(data);
  }

  private note(type: string, file: string, message = ''): void {
    if (type === 'test:start') this.file = file;
    if (type === 'test:stderr')
      this.printed.set(file, ((this.printed.get(file) ?? '') + message).slice(-KEPT_CHARS));
  }

  private end({ name, nesting, skip, todo, details }: TestEvent['data']): void {
    const { file } = this;
    const title = [...this.titles.slice(0, nesting), name].join(' ').replaceAll(' > ', ' ');
    const { failureType, cause } = details?.error ?? {};
    const error = thrownOf(cause ?? details?.error, TIMEOUT);
    const isWholeFile = nesting === 0 && realPath(name) === file;
    if (isWholeFile && details?.error) {
      const printed = this.printed.get(file) ?? error.message;
      const thrown = { name: /^(\w*Error)\b/m.exec(printed)?.[1], message: printed };
      tell({ event: 'broke', file, error: { ...thrownOf(thrown), stack: withPaths(printed) } });
    } else if (failureType === 'hookFailed') {
      tellResult({ file, title, status: 'hookFailed', error });
    } else if (details?.type === 'suite' || failureType === 'subtestsFailed') {
      if (failureType === 'testCodeFailure') tell({ event: 'broke', file, error });
    } else if (skip !== undefined || todo !== undefined || this.isBystander(failureType)) {
      tellResult({ file, title, status: 'skipped' });
    } else if (details?.error) {
      tellResult({ file, title, status: 'failed', error });
    } else {
      tellResult({ file, title: isWholeFile ? '' : title, status: 'passed' });
    }
  }

  /** When a test waits for what can never come, Node cancels it and all that follow. */
  private isBystander(failureType?: string): boolean {
    if (failureType !== 'cancelledByParent') return false;
    const isLater = this.cancelled.has(this.file);
    this.cancelled.add(this.file);
    return isLater;
  }
}

export async function* nodeReporter(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  tell({ event: 'started', sharesModules: false });
  const listener = new Listener();
  for await (const event of events) listener.hear(event);
  tell({ event: 'finished' });
  yield '';
}
