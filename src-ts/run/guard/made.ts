// What this run has made itself. All of its processes share one list.
import os from 'node:os';
import { adapter } from '../adapters/index.js';
import { Ledger } from '../ledger.js';
import { orders, ORDERS_FILE } from '../orders.js';
import { basename, dirname, plain, realPath, statOf, upFrom } from '../plain.js';

export type Made =
  /** An entry of the system's temporary folder. */
  | { temporary: string }
  /** A path in such an entry, which `fs` has written. */
  | { written: string }
  /** A path of the user's, which a private copy stands in for. */
  | { claimed: string }
  | { address: string; isOpen: boolean }
  /** An act of the real code, which this run has repeated. */
  | { repeated: string; isInOrder: boolean }
  | { answered: string };

export const TEMPORARY = realPath(os.tmpdir()) ?? '';
/** By the clock of the file system, which is coarser than ours. */
export const STARTED = plain.lstatSync(ORDERS_FILE).mtimeMs;

const ledger = new Ledger<Made>(orders.made);
const known = {
  temporaries: new Set<string>(),
  written: new Set<string>(),
  claims: [] as string[],
  /** The value says whether a server is still listening there. */
  addresses: new Map<string, boolean>(),
  repeated: new Set<string>(),
  inOrder: new Set<string>(),
  answered: new Set<string>(),
};

export function made(): typeof known {
  for (const entry of ledger.news()) {
    if ('temporary' in entry) known.temporaries.add(entry.temporary);
    else if ('written' in entry) known.written.add(entry.written);
    else if ('claimed' in entry) known.claims.push(entry.claimed);
    else if ('address' in entry) known.addresses.set(entry.address, entry.isOpen);
    else if ('answered' in entry) known.answered.add(entry.answered);
    else known.repeated.add(entry.repeated);
    if ('isInOrder' in entry && entry.isInOrder) known.inOrder.add(entry.repeated);
  }
  return known;
}

export const noteMade = (entry: Made): void => ledger.add(entry);

const temporaryAround = (file: string): string | undefined =>
  file.startsWith(TEMPORARY)
    ? [...upFrom(file)].find((each) => dirname(each) === TEMPORARY)
    : undefined;

/** `file` has no link in it. */
export function isOwnFile(file: string): boolean {
  const { temporaries } = made();
  return temporaries.size > 0 && [...upFrom(file)].some((each) => temporaries.has(each));
}

/** Another program may come to use a fixed name such as `uploads`, and none will use one like these. */
const MADE_UP_NAME = /\d{4}|(?=[\w-]*\d[a-z])(?=[\w-]*[a-z]\d)[\w-]{6}|([a-z][A-Z].*){2}/;

/** The form of a nanoid, which Vitest names its own folder with. By chance one may read like a fixed name. */
const NANOID = /^[\w-]{21}$/;

const isMadeUp = (name: string): boolean =>
  MADE_UP_NAME.test(name) || (NANOID.test(name) && (/[A-Z]/.test(name) || !adapter.place().title));

/** Takes a new entry of the temporary folder for the run's own, just before it is made. */
export function adoptIfNew(file: string): void {
  const top = temporaryAround(file);
  if (top && isMadeUp(basename(top)) && !statOf(top) && !isOwnFile(top))
    noteMade({ temporary: top });
}
