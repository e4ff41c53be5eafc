// The events of node:test, in the words of ours.
import { tell, thrownOf, withPaths, type Result } from '../events.js';
import { orders } from '../orders.js';
import { realPath } from '../plain.js';

export interface TestEvent {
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
const KEPT_CHARS = 4000;

/** Turns the events of all test files into results. They come file by file, each suite before its tests. */
export class Listener {
  private readonly titles: string[] = [];
  private readonly printed = new Map<string, string>();
  private readonly cancelled = new Set<string>();

  constructor(
    private file: string,
    private readonly tellResult: (result: Result) => unknown,
  ) {}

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
      this.tellResult({ file, title, status: 'hookFailed', error });
    } else if (details?.type === 'suite' || failureType === 'subtestsFailed') {
      if (failureType === 'testCodeFailure') tell({ event: 'broke', file, error });
    } else if (skip !== undefined || todo !== undefined || this.isBystander(failureType)) {
      this.tellResult({ file, title, status: 'skipped' });
    } else if (details?.error) {
      this.tellResult({ file, title, status: 'failed', error });
    } else {
      this.tellResult({ file, title: isWholeFile ? '' : title, status: 'passed' });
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
