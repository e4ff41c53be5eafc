// What the engine wants of one verify run. crates/runners/src/orders.rs explains each key.
import fs from 'node:fs';

export interface Orders {
  root: string;
  origin: string;
  tests: string[];
  served: Record<string, string>;
  fault: number | null;
  firstPointByTest: number;
  witnesses: [file: string, title: string][];
  patienceMs: number;
  warm: { folder: string; firstSwitch: number; fillsCores: boolean } | null;
  serial: number;
  events: string;
  record: string;
  isGuarded: boolean;
  pretends: boolean;
  halted: [file: string, title: string][];
  disposable: string[];
  made: string;
  copies: string;
}

/** A run of Playwright specs has orders of its own for each pass. */
export const PASS_VARIABLE = 'AUTOMATION_COVERAGE_PASS';
export const ORDERS_FILE =
  process.env[PASS_VARIABLE] ?? process.env.AUTOMATION_COVERAGE_ORDERS ?? '';

export const { runner, call, orders } = JSON.parse(fs.readFileSync(ORDERS_FILE, 'utf8')) as {
  runner: 'jest' | 'vitest' | 'mocha' | 'node' | 'playwright';
  /** How the user's command called Jest. */
  call: { options: object; projects: string[]; parent: string; argv: string[] } | null;
  orders: Orders;
};

export const isUnderFault = orders.fault !== null;
export const isServing = Object.keys(orders.served).length > 0;

/** `text` as it would be in the project itself, where the run is in a copy of it. */
export const atOrigin = (text: string): string =>
  orders.root === orders.origin ? text : text.replaceAll(orders.root, () => orders.origin);

/** Whether a point switches a fault on in a warm run. */
export const isSwitch = (point: number): boolean =>
  point >= (orders.warm?.firstSwitch ?? Infinity) && point < orders.firstPointByTest;
