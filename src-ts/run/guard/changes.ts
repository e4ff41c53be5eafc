// Decides on each change to the file system, and notes how to undo it.
import type { Stats } from 'node:fs';
import os from 'node:os';
import { adapter } from '../adapters/index.js';
import { isUnderFault, orders, ORDERS_FILE } from '../orders.js';
import {
  basename,
  dirname,
  isAbsolute,
  isWithin,
  join,
  plain,
  realPath,
  sep,
  statOf,
  upFrom,
} from '../plain.js';
import { isArmed } from '../warm/arming.js';
import * as journal from './journal.js';
import { note, permit, stop, wasDone } from './record.js';
import { noteSharedByTests } from './sharing.js';

/**
 * `write` follows a link, and `replace` does not. `touch` changes times or rights. `use` is a write that is
 * not undone. `remove` takes a file or an empty folder, and `delete` all that is below too.
 */
export type Change =
  'write' | 'append' | 'use' | 'replace' | 'touch' | 'mkdir' | 'remove' | 'delete';

const MOST_LINKS = 40;
/** On Windows `\\.\` and `\\?\` start the name of a device or a pipe, unless a drive or a share follows. */
const STREAMS = /^\/dev\/(null|tty|std(in|out|err)|fd\/\d+)$|^\\\\[.?]\\(?![A-Za-z]:|UNC\\)/;
export const TEMPORARY = realPath(os.tmpdir());
const RUN_FOLDER = dirname(realPath(ORDERS_FILE) ?? ORDERS_FILE);
const STARTED = plain.lstatSync(ORDERS_FILE).mtimeMs;

/** Asks the system, since a test may have mocked `process.cwd`. The last part need not exist. */
export function locate(file: string, linksLeft: number): string {
  const followed = linksLeft > 0 || /(^|[\\/])\.{0,2}$/.test(file) ? realPath(file) : undefined;
  if (followed !== undefined || dirname(file) === file) return followed ?? file;
  const folder = locate(dirname(file), MOST_LINKS);
  const located = join(folder, basename(file));
  if (linksLeft === 0 || !statOf(located)?.isSymbolicLink()) return located;
  const target = plain.readlinkSync(located);
  return locate(isAbsolute(target) ? target : folder + sep + target, linksLeft - 1);
}

export const shown = (file: string): string =>
  file.startsWith(orders.root + sep) ? file.slice(orders.root.length + 1) : file;

/** The real code made or deleted it, or a folder above it. */
function isTheTestsOwn(file: string): boolean {
  return [...upFrom(file)].some((each) => wasDone('own', each) || wasDone('delete', each));
}

/** Something new may go where the real code put something new. */
export function permitCreation(folder: string, name: string): void {
  const hasPrecedent = folder === TEMPORARY || wasDone('create', folder) || isTheTestsOwn(name);
  permit('create', folder, `create ${shown(name)}`, hasPrecedent);
}

export const topmostMissing = (file: string): string =>
  [...upFrom(file)].find((each) => statOf(dirname(each))) ?? file;

function create(file: string): void {
  const top = topmostMissing(file);
  const isRunners = adapter.isCache?.(top) ?? adapter.isLitter?.(top);
  if (!isRunners) permitCreation(dirname(top), top);
  if (dirname(top) !== TEMPORARY) note('own', top);
  journal.add({ created: top, isLitter: adapter.isLitter?.(top) });
}

/**
 * What a program outside Node has made during this run, such as `mktemp -d`. Its folder is older and has
 * changed since, which also shows that the file system keeps times of birth.
 */
function newcomerAt(file: string): string | undefined {
  return [...upFrom(file)].find((each) => {
    if (!((statOf(each)?.birthtimeMs ?? 0) > STARTED)) return false;
    const folder = statOf(dirname(each));
    return (
      folder && folder.birthtimeMs > 0 && folder.birthtimeMs <= STARTED && folder.ctimeMs > STARTED
    );
  });
}

function alter(file: string, stats: Stats, change: Change): void {
  const kind = change === 'remove' || change === 'delete' ? 'delete' : 'write';
  const hasPrecedent = wasDone(kind, file) || isTheTestsOwn(file);
  if (!adapter.isCache?.(file)) permit(kind, file, `${kind} ${shown(file)}`, hasPrecedent);
  // Another program may be using a database, or adding to a log outside the project, at the same time.
  if (change === 'use' || (change === 'append' && !isWithin(orders.root, file))) return;
  if (stats.isDirectory() && kind === 'write') {
    journal.add({ folder: file, mode: stats.mode });
    return;
  }
  if (!journal.trySave(file, stats) && isUnderFault)
    stop(`${kind} ${shown(file)}, of which no copy could be kept`);
}

/** The entry of the temporary folder that holds `file`, where this run has made it or nobody has yet. */
export function scratchAround(file: string): string | undefined {
  const top = [...upFrom(file)].find((each) => dirname(each) === TEMPORARY);
  return top && (!statOf(top) || journal.isFresh(top)) ? top : undefined;
}

/** Nothing is undone between the passes of a loaded file, so a fault may change only what is thrown away. */
function permitInScratch(file: string, stats: Stats | undefined): void {
  const scratch = scratchAround(file);
  const hasOtherName = stats?.isFile() === true && stats.nlink > 1;
  if (!scratch || hasOtherName) stop(`change ${shown(file)}`);
  journal.addScratch(scratch);
}

/** Whether the call fails or does nothing, whatever the guard says. */
function isIdle(file: string, stats: Stats | undefined, change: Change): boolean {
  if (!stats)
    return (
      ['touch', 'remove', 'delete'].includes(change) ||
      (change !== 'mkdir' && !statOf(dirname(file)))
    );
  if (change === 'mkdir') return true;
  if (!stats.isDirectory()) return false;
  return change === 'remove'
    ? plain.readdirSync(file).length > 0
    : ['write', 'append', 'use'].includes(change);
}

/** Where a test has mocked the whole file system, nothing reaches the disk. */
export const isDiskReal = (): boolean => statOf(ORDERS_FILE) !== undefined;

export const locateFolder = (folder: string): string => locate(folder, MOST_LINKS);

/** Called before a change is made. Under a fault it throws, unless the change has a precedent. */
export function beforeChange(given: string, change: Change): void {
  if (given === '' || STREAMS.test(given) || !isDiskReal()) return;
  const file = locate(given, ['replace', 'remove', 'delete'].includes(change) ? 0 : MOST_LINKS);
  if (isWithin(RUN_FOLDER, file) || (!isUnderFault && adapter.isCache?.(file))) return;
  if (!isArmed() && journal.isFresh(file)) return;
  const stats = statOf(file);
  if (isIdle(file, stats, change)) return;
  if (isArmed()) {
    permitInScratch(file, stats);
    return;
  }
  noteSharedByTests();
  const newcomer = newcomerAt(file);
  if (newcomer && (!isUnderFault || wasDone('adopt', dirname(newcomer)))) {
    permit(
      'adopt',
      dirname(newcomer),
      `change ${shown(file)}`,
      wasDone('adopt', dirname(newcomer)),
    );
    if (dirname(newcomer) === TEMPORARY) journal.add({ created: newcomer });
  } else if (stats) {
    alter(file, stats, change);
  } else {
    create(file);
  }
}
