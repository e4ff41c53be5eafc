// What this run has made and changed, noted before it happens. The supervisor undoes it from these notes.
import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { Ledger } from '../ledger.js';
import { orders } from '../orders.js';
import { join, plain, upFrom } from '../plain.js';
import { ENTRIES, type Entry } from '../undo.js';

const journal = new Ledger<Entry>(join(orders.journal, ENTRIES));
const created = new Set<string>();
const scratch = new Set<string>();
const absent = new Set<string>();
const saved = new Set<string>();
const ports = new Set<number>();

function learn(entry: Entry): void {
  if ('port' in entry) ports.add(entry.port);
  else if ('created' in entry) created.add(entry.created);
  else if ('scratch' in entry) created.add(entry.scratch);
  else if ('absent' in entry) absent.add(entry.absent);
  else if ('saved' in entry) saved.add(entry.saved);
}

export function add(entry: Entry): void {
  learn(entry);
  journal.add(entry);
}

/** Another process of the run may know what this one does not yet. */
function holds(test: () => boolean): boolean {
  if (test()) return true;
  journal.news().forEach(learn);
  return test();
}

function isAmong(paths: Set<string>, file: string): boolean {
  return holds(() => [...upFrom(file)].some((each) => paths.has(each)));
}

/** Whether this run made the path, or a folder above it. */
export const isFresh = (file: string): boolean => isAmong(created, file);

/** Whether a command of this run named it before it was there. */
export const wasAbsent = (file: string): boolean => isAmong(absent, file);

/** Has a temporary file or folder removed when the run ends. */
export function addScratch(file: string): void {
  if (!scratch.has(file)) add({ scratch: file });
  scratch.add(file);
}

export function isOwnPort(port: number): boolean {
  return holds(() => ports.has(port));
}

/** `text` without the names of what this run made, which differ from one run to the next. */
export function withoutFreshNames(text: string): string {
  journal.news().forEach(learn);
  let general = text;
  for (const file of [...created].sort((a, b) => b.length - a.length))
    general = general.replaceAll(file, '<new>');
  return general.replace(/\b\d{4,5}\b/g, (number) =>
    ports.has(Number(number)) ? '<port>' : number,
  );
}

/** Adds to `inodes` each that it copies. */
function copy(from: string, to: string, stats: Stats, inodes: number[]): void {
  inodes.push(stats.ino);
  if (stats.isSymbolicLink()) {
    plain.symlinkSync(plain.readlinkSync(from), to);
    return;
  }
  if (stats.isFile()) {
    plain.copyFileSync(from, to, constants.COPYFILE_FICLONE);
  } else if (stats.isDirectory()) {
    plain.mkdirSync(to);
    for (const name of plain.readdirSync(from))
      copy(join(from, name), join(to, name), plain.lstatSync(join(from, name)), inodes);
    plain.chmodSync(to, stats.mode);
  } else {
    return;
  }
  plain.utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** Keeps a copy of what is about to be changed or deleted. False where it cannot. */
export function trySave(file: string, stats: Stats): boolean {
  const isSpecial = !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();
  if (isSpecial || isAmong(saved, file)) return true;
  const [kept, inodes] = [join(orders.journal, randomUUID()), [] as number[]];
  try {
    copy(file, kept, stats, inodes);
  } catch {
    return false;
  }
  add({ saved: file, copy: kept, inodes });
  return true;
}
