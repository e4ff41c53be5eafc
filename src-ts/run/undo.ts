// Takes back what a run changed, from the guard's journal. The supervisor does it once no process is left.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Ledger } from './ledger.js';
import { statOf } from './plain.js';

export const ENTRIES = 'entries';

export type Entry =
  /** Litter goes after a run on the real code too. */
  | { created: string; isLitter?: boolean }
  /** A command named it, and it was not there yet. */
  | { named: string }
  | { saved: string; copy: string }
  | { folder: string; mode: number }
  | { port: number };

const WHOLE = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

/** A file that is still a file is written in place, so that it keeps its owner and its other names. */
function putBack(file: string, copy: string): void {
  const [kept, now] = [fs.lstatSync(copy), fs.lstatSync(file, { throwIfNoEntry: false })];
  const isSameKind =
    now && (kept.isFile() ? now.isFile() : kept.isDirectory() && now.isDirectory());
  if (!isSameKind) fs.rmSync(file, { recursive: true, force: true });
  else fs.chmodSync(file, kept.mode | 0o700);
  fs.mkdirSync(kept.isDirectory() ? file : path.dirname(file), { recursive: true });
  if (kept.isSymbolicLink()) {
    fs.symlinkSync(fs.readlinkSync(copy), file);
    return;
  }
  if (kept.isFile()) fs.copyFileSync(copy, file);
  else
    for (const name of fs.readdirSync(copy)) putBack(path.join(file, name), path.join(copy, name));
  fs.chmodSync(file, kept.mode);
  fs.utimesSync(file, kept.atimeMs / 1000, kept.mtimeMs / 1000);
}

function remove(file: string): void {
  if (statOf(file)) fs.rmSync(file, { recursive: true, force: true });
}

function takeBack(entry: Entry): void {
  if ('created' in entry) remove(entry.created);
  else if ('named' in entry) remove(entry.named);
  else if ('saved' in entry) putBack(entry.saved, entry.copy);
  else if ('folder' in entry) fs.chmodSync(entry.folder, entry.mode);
}

/** The scratch folder is about to go, so the copy moves out of it. */
function rescue(copy: string): string | undefined {
  try {
    const kept = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'rescued-')), 'copy');
    fs.cpSync(copy, kept, WHOLE);
    return kept;
  } catch {
    return undefined;
  }
}

/** The latest change is undone first. Without `isWhole`, only the runner's litter goes. */
export function undo(journal: string, events: string, isWhole: boolean): void {
  const entries = new Ledger<Entry>(path.join(journal, ENTRIES)).news().reverse();
  for (const entry of entries.filter((each) => isWhole || ('created' in each && each.isLitter))) {
    try {
      takeBack(entry);
    } catch {
      const [file] = Object.values<unknown>(entry);
      const copy = 'saved' in entry ? rescue(entry.copy) : undefined;
      new Ledger(events).add({ event: 'unrestored', path: String(file), copy });
    }
  }
}
