// The processes of a run of Playwright specs, and what they tell each other.
//
//   host ─► servers           the user's `playwright test`, which starts `webServer` once and runs no test
//        └► pass ─► worker    one more `playwright test` for each run of specs, without `webServer`
import path from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { thisProgram } from '../../../launch/program.js';
import { Ledger } from '../../ledger.js';
import { orders, PASS_VARIABLE } from '../../orders.js';

/** Each process below the host has this variable. */
export const HOSTED = 'AUTOMATION_COVERAGE_HOSTED';

/** It is the run's own, so the guard lets any of these processes write there. */
export const PASSES_FOLDER = path.join(path.dirname(orders.made), 'playwright');

export function roleOfThisProcess(): 'host' | 'pass' | 'server' {
  if (PASS_VARIABLE in process.env) return 'pass';
  const isPlaywright = /playwright/.test(thisProgram().package ?? '');
  return isPlaywright && isMainThread && !(HOSTED in process.env) ? 'host' : 'server';
}

/** What the servers are to do from now on. */
export interface Cue {
  number: number;
  file?: string;
  fault: number | null;
  served: Record<string, string>;
  /** The pass writes its events to this file. There is none between two passes. */
  events?: string;
  /** It is no first run of its spec, so nothing that it shows speaks of the real code. */
  isArmed: boolean;
}

export type Reply =
  /** A bundler of this process is ready for that cue. Its first reply, to none, says that it is there. */
  | { pid: number; cue: number }
  /** A page has loaded a script. */
  | { hasScripts: true }
  /** The longest that a spec has waited for one action or assertion. */
  | { actionMs: number }
  /** The accessible tree of a page, after a test has looked at it. */
  | { title: string; tree: string };

export const cues = (): Ledger<Cue> => new Ledger(`${orders.made}.cues`);
export const replies = (): Ledger<Reply> => new Ledger(`${orders.made}.replies`);

/** A spec may run in several projects. */
export const titleOf = (project: string | undefined, titles: string[]): string =>
  [project && `[${project}]`, ...titles].filter(Boolean).join(' ');
