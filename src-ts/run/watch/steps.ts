// Runs work that may never end. Only `vm` can end such a loop or regular expression, and each of its watchdogs
// costs more than a hundred small calls. So one watches all that the work does until it must wait for a promise.
import vm from 'node:vm';
import { underSeal, type Seal } from '../guard/seal.js';

/** Like an async function, with `yield` for `await`. */
export type Steps<Result> = Generator<Promise<unknown>, Result, unknown>;

const script = new vm.Script('work()');
let context: vm.Context | undefined;

function within<Result>(timeout: number, work: () => Result): Result | undefined {
  context ??= vm.createContext();
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout }) as Result;
  } catch {
    return undefined;
  }
}

/** Gives `undefined` where one stretch of `steps` takes longer than `timeout`. */
export async function drive<Result>(
  steps: Steps<Result>,
  seal: Seal,
  timeout: number,
): Promise<Result | undefined> {
  for (let given: unknown; ;) {
    const step = underSeal(seal, () => within(timeout, () => steps.next(given)));
    if (!step || step.done) return step?.value;
    given = await step.value;
  }
}
