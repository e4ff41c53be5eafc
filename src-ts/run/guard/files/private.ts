// Gives each call of `fs` the path that it may work on. In a guarded run, a call that changes something never gets
// a path of the user's.
import { constants, type Stats } from 'node:fs';
import { adapter } from '../../adapters/index.js';
import { orders, ORDERS_FILE } from '../../orders.js';
import { dirname, isOfProject, join, plain, sep, statOf, upFrom } from '../../plain.js';
import { isArmed } from '../../warm/arming.js';
import { adoptIfNew, isOwnFile, made, noteMade, STARTED } from '../made.js';
import { refuseIfSealed } from '../seal.js';
import { noteEffect, shown, stop } from '../stop.js';
import { COPIES } from './layer.js';
import { findPrivateEsModules } from './modules.js';
import { View } from './view.js';

/**
 * `look` reads a link itself. `make` needs a free name, and `makeAll` makes the folders above it too. `remove`
 * takes a file or an empty folder, and `clear` all that is below too. `touch` changes times or rights, and `move`
 * is either end of a rename.
 */
export type Intent =
  'read' | 'look' | 'write' | 'make' | 'makeAll' | 'remove' | 'clear' | 'touch' | 'move';

const FOLLOWS_LINKS: Intent[] = ['read', 'write', 'makeAll', 'touch'];
/** On Windows `\\.\` and `\\?\` start the name of a device or a pipe, unless a drive or a share follows. */
const STREAMS = /^\/dev\/(null|tty|std(in|out|err)|fd\/[012])$|^\\\\[.?]\\(nul|conout\$)$/i;
const NODE = process.execPath;
const MOST_COPIED = { entries: 20_000, bytes: 2 ** 30 };
/** A call that has to fail is given one of these, on which it fails in the same way. */
const STAND_INS = {
  absent: join(dirname(COPIES), 'absent', 'absent'),
  belowAFile: join(ORDERS_FILE, 'absent'),
  file: ORDERS_FILE,
  fullFolder: dirname(COPIES),
};

/** Where a test has mocked the whole file system, nothing reaches the disk. */
export const isDiskReal = (): boolean => statOf(NODE) !== undefined;

/** `file` and all that the view shows below it, but for what has been copied already. */
function uncopied(view: View, file: string, isWhole: boolean): [string, Stats][] {
  const [found, [top]] = [[] as [string, Stats][], view.layers];
  let bytes = 0;
  const visit = (each: string): void => {
    const stats = top.claimed.has(each) ? undefined : view.stat(each);
    if (!stats) return;
    bytes += stats.size;
    if (found.push([each, stats]) > MOST_COPIED.entries || bytes > MOST_COPIED.bytes)
      stop(`change ${shown(file)}, which is too large for a private copy`);
    if (isWhole && stats.isDirectory())
      view.namesIn(each).forEach((name) => visit(join(each, name)));
  };
  visit(file);
  return found;
}

/** Without `isWhole`, the copy of a folder is empty. */
function copyUp(view: View, file: string, isWhole = true): void {
  const [top] = view.layers;
  if (top.holds(file)) return;
  const entries = uncopied(view, file, isWhole);
  try {
    plain.mkdirSync(dirname(top.pathOf(file)), { recursive: true });
    for (const [each, stats] of entries) {
      const [from, to] = [view.locate(each), top.pathOf(each)];
      if (stats.isDirectory()) plain.mkdirSync(to, { recursive: true });
      else if (stats.isSymbolicLink()) plain.symlinkSync(plain.readlinkSync(from), to);
      else if (stats.isFile()) plain.copyFileSync(from, to, constants.COPYFILE_FICLONE);
      // A pipe or a socket can still be moved and deleted.
      else plain.closeSync(plain.openSync(to, 'w'));
    }
    for (const [each, stats] of entries.reverse()) {
      if (stats.isDirectory()) plain.chmodSync(top.pathOf(each), stats.mode);
      plain.lutimesSync(top.pathOf(each), stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    stop(`change ${shown(file)}, of which no private copy could be made (${code})`);
  }
  view.claim(file);
  if (adapter.place().file) findPrivateEsModules(file);
  noteChange(file);
}

/** Outside a test, it is the runner that fills a cache among the packages. */
function noteChange(file: string): void {
  if (isOfProject(file) || adapter.place().file) noteEffect('file', shown(file));
}

/** The stand-in for a call that fails or does nothing, so that no copy is needed. */
function standInFor(view: View, file: string, intent: Intent): string | undefined {
  const stats = view.stat(file);
  if (!stats) {
    const nearest = [...upFrom(file)].find((each) => view.stat(each)) ?? file;
    if (!view.stat(nearest)?.isDirectory()) return STAND_INS.belowAFile;
    const creates = ['write', 'make', 'move'].includes(intent) && nearest === dirname(file);
    return creates || intent === 'makeAll' ? undefined : STAND_INS.absent;
  }
  const isMade = intent === 'make' || intent === 'makeAll';
  if (!stats.isDirectory()) return isMade ? STAND_INS.file : undefined;
  const isFull = intent === 'remove' && view.namesIn(file).length > 0;
  return isMade || isFull || intent === 'write' ? STAND_INS.fullFolder : undefined;
}

function privatePath(view: View, file: string, intent: Intent): string {
  const [top] = view.layers;
  const standIn = top.holds(file) ? top.pathOf(file) : standInFor(view, file, intent);
  if (standIn !== undefined) return standIn;
  const stats = view.stat(file);
  const changed = [...upFrom(file)].find((each) => view.stat(dirname(each))) ?? file;
  if (intent === 'write' && stats && !stats.isFile()) stop(`write to ${shown(file)}`);
  // We own the copy, so the rights that the call needs are those of the original.
  if (intent !== 'touch')
    plain.accessSync(
      view.locate(intent === 'write' && stats ? file : dirname(changed)),
      constants.W_OK,
    );
  copyUp(view, changed, intent !== 'clear');
  return top.pathOf(file);
}

function noteOwnChange(file: string, intent: Intent): void {
  const stats = statOf(file);
  const isUsersToo = stats?.isFile() && stats.nlink > 1 && stats.birthtimeMs < STARTED;
  if (orders.isGuarded && isUsersToo && (intent === 'write' || intent === 'touch'))
    stop(`change ${shown(file)}, which is another name of an older file`);
  const isContent = ['write', 'make', 'move'].includes(intent);
  if (isContent && !made().written.has(file)) noteMade({ written: file });
}

/** The path for a call to work on in place of `given`. */
export function pathFor(given: string, intent: Intent): string {
  refuseIfSealed();
  const isChange = intent !== 'read' && intent !== 'look';
  const isStream = STREAMS.test(given) && (!isChange || intent === 'write');
  if (given === '' || given.includes('\0') || isStream) return given;
  if (!isChange && !orders.isGuarded) return given;
  const view = new View();
  if (!(isChange || view.hasCopies) || !isDiskReal()) return given;
  const file = view.resolve(given, FOLLOWS_LINKS.includes(intent));
  const end = given.endsWith(sep) ? sep : '';
  if (!isChange) return view.locate(file) + end;
  if (['write', 'make', 'makeAll', 'move'].includes(intent)) adoptIfNew(file);
  const isOwn = isOwnFile(file);
  if (isOwn) noteOwnChange(file, intent);
  else if (!isArmed() && adapter.isRunnersFile?.(file)) return orders.isGuarded ? file : given;
  if (orders.isGuarded) return (isOwn ? file : privatePath(view, file, intent)) + end;
  if (!isOwn && standInFor(view, file, intent) === undefined) noteChange(file);
  return given;
}
