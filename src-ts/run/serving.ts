// Hands a module loader the served text of a file. Anything else that reads the file gets the real text.
import { Buffer } from 'node:buffer';
import { tell } from './events.js';
import { isOwnFile } from './guard/made.js';
import { tellOfStop } from './guard/stop.js';
import { watchLoaders } from './loaders.js';
import { isUnderFault, orders } from './orders.js';
import { basename, isOfProject, isWithin, plain, realPath, startOf } from './plain.js';

/** A process has this variable if a program other than Node may act on its output. */
export const UNDER_A_PROGRAM = 'AUTOMATION_COVERAGE_UNDER_A_PROGRAM';

const program = process.env[UNDER_A_PROGRAM];
let served = orders.served;
const names = new Set(Object.keys(served).map((file) => basename(file)));
const loaded = new Set<string>();
/** The project's files that a loader of this thread has read, by their real paths. */
export const loadedFiles = new Set<string>();

/** From now on these copies stand in place of those of the orders. */
export function serveInstead(copies: Record<string, string>): void {
  served = { ...orders.served, ...copies };
  Object.keys(copies).forEach((file) => names.add(basename(file)));
}

/** A record depends on these, and one may be a compiled copy of a source. */
function noteLoaded(file: string): void {
  if (isUnderFault || loaded.has(file) || !isOfProject(file)) return;
  loaded.add(file);
  const real = realPath(file);
  if (!real) return;
  if (!isWithin(orders.root, real)) {
    // A linked package lies outside the project, and may be edited like any part of it.
    if (isOfProject(real) && !isWithin(__dirname, real) && !isOwnFile(real))
      tell({ event: 'read', path: real, aspect: 'content' });
    return;
  }
  loadedFiles.add(real);
  tell({ event: 'loaded', path: real });
}

/** The file that holds the served text. */
function copyOf(file: string): string | undefined {
  const copy = names.has(basename(file)) ? served[realPath(file) ?? ''] : undefined;
  if (copy === undefined || program === undefined || !isUnderFault) return copy;
  // It gets the real code, since an error would also give that program another output.
  tellOfStop(`${program}, which would act on the fault's output`);
  return undefined;
}

/** For a runner's own loader. */
export function servedText(file: string): string | undefined {
  noteLoaded(file);
  const copy = copyOf(file);
  return copy === undefined ? undefined : textOf(copy);
}

export const textOf = (copy: string): string =>
  Buffer.from(startOf(copy, plain.lstatSync(copy).size), 'latin1').toString();

export function serveToNode(otherLoader?: RegExp): void {
  watchLoaders((file) => {
    noteLoaded(file);
    return copyOf(file);
  }, otherLoader);
}

/** The files whose text is not the same under both. */
export const servedOtherwise = (
  before: Record<string, string>,
  after: Record<string, string>,
): string[] => Object.keys({ ...before, ...after }).filter((file) => before[file] !== after[file]);
