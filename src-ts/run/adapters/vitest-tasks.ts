// Vitest's tree of suites and tests, in the words of our events.
import { thrownOf, type Result, type Thrown } from '../events.js';
import { isServing } from '../orders.js';

export interface Task {
  id: string;
  type: string;
  name: string;
  mode?: string;
  meta?: object;
  concurrent?: boolean;
  filepath?: string;
  file?: Task;
  suite?: Task;
  tasks?: Task[];
  result?: {
    state: string;
    errors?: unknown[];
    duration?: number;
    retryCount?: number;
    hooks?: Record<string, string>;
  };
}

const TIMEOUT = /^(Test|Hook) timed out in/;
const NO_TESTS = /^No test (suite )?found in/;

export function titleOf(task: Task): string {
  if (task.filepath !== undefined) return '';
  return `${task.suite ? titleOf(task.suite) : ''} ${task.name}`.trimStart();
}

/** Nothing for a suite in which only tests failed. */
export function resultOf(
  task: Task,
  file: string,
): Result | { event: 'broke'; file: string; error: Thrown } | undefined {
  const title = titleOf(task);
  const { state, errors = [], retryCount = 0, hooks = {} } = task.result ?? {};
  const error = errors.length > 0 ? thrownOf(errors[0], TIMEOUT) : undefined;
  if (task.tasks) {
    // Only the first run has all of the file's tests.
    if (!error || (isServing && NO_TESTS.test(error.message.replace(/^\w+: /, ''))))
      return undefined;
    const hasFailedHook = Object.values(hooks).some((each) => each !== 'pass');
    return hasFailedHook || title
      ? { file, title, status: 'hookFailed', error }
      : { event: 'broke', file, error };
  }
  if (state === 'fail') return { file, title, status: 'failed', error };
  if (state === 'pass') return { file, title, status: retryCount > 0 ? 'retried' : 'passed' };
  return { file, title, status: 'skipped' };
}
