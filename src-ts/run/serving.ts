// Hands a module loader the served text of a file. Anything else that reads the file gets the real text.
import { Buffer } from 'node:buffer';
import fs from 'node:fs';
import Module from 'node:module';
import { tell } from './events.js';
import { isServing, isUnderFault, orders } from './orders.js';
import { basename, isOfProject, isWithin, pathIn, plain, realPath } from './plain.js';
import { callers, wrap } from './wrap.js';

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

/** The engine looks among these for a compiled copy of a source that was never loaded. */
function noteLoaded(file: string): void {
  if (isUnderFault || loaded.has(file) || !isOfProject(file)) return;
  loaded.add(file);
  const real = realPath(file);
  if (!real) return;
  if (!isWithin(orders.root, real)) {
    // A linked package lies outside the project, and may be edited like any part of it.
    if (isOfProject(real) && !isWithin(__dirname, real))
      tell({ event: 'read', path: real, aspect: 'content' });
    return;
  }
  loadedFiles.add(real);
  tell({ event: 'loaded', path: real });
}

/** The file that holds the served text. */
function copyOf(file: string): string | undefined {
  return names.has(basename(file)) ? served[realPath(file) ?? ''] : undefined;
}

/** For a runner's own loader. */
export function servedText(file: string): string | undefined {
  if (!isServing) return undefined;
  noteLoaded(file);
  const copy = copyOf(file);
  return copy === undefined ? undefined : textOf(copy);
}

export function textOf(copy: string): string {
  // By its descriptor, since `readFileSync` would open it with a function that a test may have mocked.
  const descriptor = plain.openSync(copy, 'r');
  const bytes = Buffer.alloc(plain.fstatSync(descriptor).size);
  plain.readSync(descriptor, bytes);
  plain.closeSync(descriptor);
  return bytes.toString();
}

/**
 * Node's loaders read through `fs`, below any hook that compiles the text. A hook for CommonJS may read the
 * file itself, so every read counts between the start of its load and its compilation.
 */
export function serveToNode(): void {
  let loading: string | undefined;
  wrap(Module.prototype, 'load', (proceed, args) => {
    loading = String(args[0]);
    try {
      return proceed(...args);
    } finally {
      loading = undefined;
    }
  });
  wrap(Module.prototype, '_compile', (proceed, args) => {
    loading = undefined;
    return proceed(...args);
  });

  const isLoader = (): boolean =>
    callers(2)
      .find((frame) => !frame.endsWith(' node:fs'))
      ?.includes(' node:internal/modules/') ?? false;
  const readers = [
    [fs, 'readFileSync'],
    [fs, 'openSync'],
    [fs.promises, 'readFile'],
  ] as const;
  for (const [owner, name] of readers)
    wrap(owner, name, (proceed, [given, ...rest]) => {
      const file = pathIn(given);
      const mayMatter = file !== undefined && isOfProject(file);
      if (!mayMatter || !(file === loading || isLoader())) return proceed(given, ...rest);
      noteLoaded(file);
      return proceed(copyOf(file) ?? given, ...rest);
    });
}
