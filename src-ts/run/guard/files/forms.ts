// A function of `fs` has three forms: one that waits, one with a callback and one with a promise.
import fs from 'node:fs';
import { wrap, type Call } from '../../wrap.js';

/** What to do in place of a call. */
export type Plan =
  | { args: unknown[]; result?: (value: unknown) => unknown; error?: (error: unknown) => unknown }
  /** The call is not made. `later` is for the two forms that do not wait. */
  | { now: () => unknown; later?: () => Promise<unknown> };

/** With no plan, the call is made as it is. */
export type Planner = (args: unknown[]) => Plan | undefined;

const nextTick = process.nextTick.bind(process);
const resultOf = (plan: Plan, value: unknown): unknown =>
  'result' in plan && plan.result ? plan.result(value) : value;
const errorOf = (plan: Plan, error: unknown): unknown =>
  'error' in plan && plan.error ? plan.error(error) : error;

export function planWaitingForm(owner: object, name: string, planner: Planner): void {
  wrap(owner, name, (proceed, args) => {
    const plan = planner(args) ?? { args };
    if ('now' in plan) return plan.now();
    try {
      return resultOf(plan, proceed(...plan.args));
    } catch (error) {
      throw errorOf(plan, error);
    }
  });
}

export function planCallbackForm(owner: object, name: string, planner: Planner): void {
  wrap(owner, name, (proceed, args) => {
    const callback = args.at(-1) as Call;
    if (typeof callback !== 'function') return proceed(...args);
    let plan: Plan | undefined;
    try {
      plan = planner(args.slice(0, -1));
    } catch (error) {
      nextTick(callback, error);
      return;
    }
    if (!plan) return proceed(...args);
    if ('now' in plan) {
      Promise.resolve()
        .then(plan.later ?? plan.now)
        .then(
          (value) => nextTick(callback, null, value),
          (error: unknown) => nextTick(callback, error),
        );
      return;
    }
    return proceed(...plan.args, (error: unknown, ...values: unknown[]) =>
      error
        ? callback(errorOf(plan, error))
        : callback(error, ...values.map((value) => resultOf(plan, value))),
    );
  });
}

export function planAllForms(name: string, planner: Planner): void {
  planWaitingForm(fs, `${name}Sync`, planner);
  planCallbackForm(fs, name, planner);
  wrap(fs.promises, name, (proceed, args) => {
    let plan: Plan | undefined;
    try {
      plan = planner(args);
    } catch (error) {
      return Promise.reject(error as Error);
    }
    if (!plan) return proceed(...args);
    if ('now' in plan) return Promise.resolve().then(plan.later ?? plan.now);
    return (proceed(...plan.args) as Promise<unknown>).then(
      (value) => resultOf(plan, value),
      (error: unknown) => Promise.reject(errorOf(plan, error) as Error),
    );
  });
}
