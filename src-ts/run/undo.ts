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
  /** A temporary file or folder of this run, which a loaded file used under a fault. It always goes. */
  | { scratch: string }
  /** A command named it, and it was not there yet. */
  | { absent: string }
  /** A command moved files that its words do not name. */
  | { movesUnnamed: true }
  | { saved: string; copy: string; inodes: number[] }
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

/** Tells the files that must not be removed: those that are older than the run, and have no copy. */
function irreplaceables(entries: Entry[], started: number): (stats: fs.Stats) => boolean {
  const copied = new Set(entries.flatMap((entry) => ('saved' in entry ? entry.inodes : [])));
  // A move to another disk makes a new file, which keeps only its time of change.
  const goesByChange = entries.some((entry) => 'movesUnnamed' in entry);
  return ({ birthtimeMs, mtimeMs, nlink, ino }) => {
    const isOld = (birthtimeMs > 0 && birthtimeMs < started) || (goesByChange && mtimeMs < started);
    return isOld && nlink === 1 && !copied.has(ino);
  };
}

/** A program that the guard cannot see into may have moved a user's file here. That stays, and is listed. */
function remove(file: string, isIrreplaceable: (stats: fs.Stats) => boolean): string[] {
  const stats = statOf(file);
  if (!stats) return [];
  if (!stats.isDirectory() && isIrreplaceable(stats)) return [file];
  if (stats.isDirectory()) fs.chmodSync(file, stats.mode | 0o700);
  const names = stats.isDirectory() ? fs.readdirSync(file) : [];
  const kept = names.flatMap((name) => remove(path.join(file, name), isIrreplaceable));
  if (kept.length === 0) fs.rmSync(file, { recursive: true });
  return kept;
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

interface Times {
  started: number;
  /** From then on the user was at work again, and any change may be theirs. */
  pausedAt: number;
}

function hasChangedSince(file: string, time: number): boolean {
  const stats = time === Infinity ? undefined : statOf(file);
  if (!stats?.isDirectory()) return stats !== undefined && stats.ctimeMs >= time;
  return fs.readdirSync(file).some((name) => hasChangedSince(path.join(file, name), time));
}

/** The latest change is undone first. Without `isWhole`, only the runner's litter goes. */
export function undo(
  journal: string,
  events: string,
  { started, pausedAt }: Times,
  isWhole: boolean,
): void {
  const entries = new Ledger<Entry>(path.join(journal, ENTRIES)).news().reverse();
  const isIrreplaceable = irreplaceables(entries, started);
  const report = new Ledger(events);
  const removeNew = (file: string): void => {
    const [kept] = remove(file, isIrreplaceable);
    if (kept) report.add({ event: 'spared', path: kept });
  };
  const isLitter = (entry: Entry): boolean =>
    'scratch' in entry || ('created' in entry && entry.isLitter === true);
  for (const entry of entries.filter((each) => isWhole || isLitter(each))) {
    const file = String(Object.values<unknown>(entry)[0]);
    try {
      if ('scratch' in entry) removeNew(entry.scratch);
      else if (hasChangedSince(file, pausedAt)) continue;
      else if ('created' in entry) removeNew(entry.created);
      else if ('absent' in entry) removeNew(entry.absent);
      else if ('saved' in entry) putBack(entry.saved, entry.copy);
      else if ('folder' in entry) fs.chmodSync(entry.folder, entry.mode);
    } catch {
      const copy = 'saved' in entry ? rescue(entry.copy) : undefined;
      report.add({ event: 'unrestored', path: file, copy });
    }
  }
}
