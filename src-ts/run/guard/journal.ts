// What this run has made and changed, noted before it happens. The supervisor undoes it from these notes.
import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { Ledger } from '../ledger.js';
import { orders } from '../orders.js';
import { join, plain, upFrom } from '../plain.js';
import { ENTRIES, type Entry } from '../undo.js';

const journal = new Ledger<Entry>(join(orders.journal, ENTRIES));
const [created, saved, ports] = [new Set<string>(), new Set<string>(), new Set<number>()];

function learn(entry: Entry): void {
  if ('port' in entry) ports.add(entry.port);
  else if ('created' in entry) created.add(entry.created);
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

/** Whether this run made the path, or a folder above it. */
export function isFresh(file: string): boolean {
  return holds(() => [...upFrom(file)].some((each) => created.has(each)));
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

function copy(from: string, to: string, stats: Stats): void {
  if (stats.isSymbolicLink()) {
    plain.symlinkSync(plain.readlinkSync(from), to);
    return;
  }
  if (stats.isFile()) {
    plain.copyFileSync(from, to, constants.COPYFILE_FICLONE);
  } else if (stats.isDirectory()) {
    plain.mkdirSync(to);
    for (const name of plain.readdirSync(from))
      copy(join(from, name), join(to, name), plain.lstatSync(join(from, name)));
    plain.chmodSync(to, stats.mode);
  } else {
    return;
  }
  plain.utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** Keeps a copy of what is about to be changed or deleted. It throws where it cannot. */
export function save(file: string, stats: Stats): void {
  if (holds(() => [...upFrom(file)].some((each) => saved.has(each)))) return;
  const kept = join(orders.journal, randomUUID());
  copy(file, kept, stats);
  add({ saved: file, copy: kept });
}
