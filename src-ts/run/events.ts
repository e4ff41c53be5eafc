// What a run tells the engine, in the same words under every runner. crates/runners/src/events.rs reads it.
import { Buffer } from 'node:buffer';
import { unescape } from 'node:querystring';
import { Ledger } from './ledger.js';
import { isUnderFault, orders } from './orders.js';
import { statOf } from './plain.js';
import type { Witness } from './watch/scene.js';
import type { Find } from './watch/search.js';

export interface Place {
  file?: string;
  title?: string;
}

export interface Thrown {
  name: string;
  message: string;
  stack: string;
  isTimeout: boolean;
}

export interface Result {
  file: string;
  title: string;
  status: 'passed' | 'retried' | 'failed' | 'hookFailed' | 'skipped';
  error?: Thrown;
}

/** What a test has seen. `Aspect` in events.rs explains each. */
export type Aspect =
  'content' | 'listing' | 'presence' | 'tree' | 'package' | 'variable' | 'variables' | 'server';

/** What a run has changed beyond itself. */
export type Effect = 'file' | 'program' | 'server';

export type Event =
  | { event: 'started'; sharesModules: boolean }
  | { event: 'refused' | 'unserved'; message: string }
  | { event: 'loaded'; path: string }
  | { event: 'read'; path: string; aspect: Aspect; file?: string }
  | ({ event: 'hit'; point: number } & Place)
  | { event: 'elsewhere'; point: number; file?: string }
  | { event: 'ofOthers'; points: number[] }
  | ({ event: 'result' } & Result)
  | { event: 'broke'; file?: string; error: Thrown }
  | ({
      event: 'stopped';
      act: string;
      server?: string;
      canPretend?: boolean;
      failed: string[];
    } & Place)
  | { event: 'effect'; on: Effect; subject: string; file?: string }
  | {
      event: 'spent';
      place?: number;
      title?: string;
      points: number[];
      steps: number;
      millis: number;
    }
  | { event: 'compared'; place: number; witness?: Witness; differs?: boolean }
  | ({ event: 'searched'; point: number } & Find)
  | {
      event: 'ready';
      canReload: boolean;
      isVoid: boolean;
      hasRoom: boolean;
      isInBrowser?: boolean;
      millis?: number;
    }
  | { event: 'hung' | 'exclusive' | 'pretended' | 'finished' };

/** This file exists once the guard has stopped something. A failure may then be no catch. */
export const STOP_MARK = `${orders.events}.stopped`;
const MOST_CHARS = 8000;
const events = new Ledger<Event>(orders.events);
let ledgers = [events];
let hasHung = false;

/** The cut may split a surrogate pair, which JSON cannot carry to Rust. */
const cut = (text: string): string => Buffer.from(text.slice(0, MOST_CHARS)).toString();

export const withShortTitle = (event: Event): Event =>
  'title' in event && event.title ? { ...event, title: cut(event.title) } : event;

export function tell(event: Event): void {
  hasHung ||= event.event === 'hung';
  for (const ledger of ledgers) ledger.add(withShortTitle(event));
}

/** A warm test file has a ledger of its own, which hears of its first run too. */
export function alsoTell(own: Ledger<Event> | undefined): void {
  ledgers = own ? [events, own] : [events];
}

/** The run's own ledger speaks only of the real code. */
export function tellOnly(own: Ledger<Event>): void {
  ledgers = [own];
}

/** With a number, it ends the URL of an ES module that was evaluated anew. */
export const RELOAD_QUERY = '?automation-coverage-load=';

/** The frames of an ES module hold URLs, and so do those of a page. */
export const withPaths = (stack: string): string =>
  stack
    .replace(/\?automation-coverage-load=\d+/g, '')
    .replace(/https?:\/\/[^/\s]+(?:\/@fs)?([^\s?]+)(?:\?[^\s:]*)?/g, 'file://$1')
    .replace(/file:\/\/\S+/g, (url) => unescape(url));

/** `timeout` matches the runner's own message for a test that took too long. */
export function thrownOf(value: unknown, timeout?: RegExp): Thrown {
  const fields = Object(value) as Record<string, unknown>;
  const text = (key: string): string => (typeof fields[key] === 'string' ? fields[key] : '');
  const message = text('message') || (typeof value === 'string' ? value : text('stack'));
  const name = 'matcherResult' in fields ? 'AssertionError' : text('name');
  const frames = withPaths(text('stack').replace(message, ''));
  return {
    name,
    message: cut(['', 'Error'].includes(name) ? message : `${name}: ${message}`),
    stack: cut(frames),
    isTimeout: timeout?.test(message) ?? false,
  };
}

/** Tells of a result. True where it settles a fault, so that the other tests need not run. */
export function tellResult(result: Result): boolean {
  const title = cut(result.title);
  events.add(withShortTitle({ event: 'result', ...result }));
  const isWitness = (each: [string, string]): boolean =>
    each[0] === result.file && each[1] === title;
  // The engine may take a `TypeError` for a mere crash, and a time-out for slowness.
  const mayBeSlow = result.error?.isTimeout && orders.patienceMs > 0 && !hasHung;
  const isSure = result.error?.name !== 'TypeError' && !mayBeSlow;
  const isCatch = result.status === 'failed' && isSure && orders.witnesses.some(isWitness);
  return isUnderFault && isCatch && !statOf(STOP_MARK);
}
