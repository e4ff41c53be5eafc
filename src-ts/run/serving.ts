// Hands a module loader the served text of a file. Anything else that reads the file gets the real text.
import fs from 'node:fs';
import Module from 'node:module';
import { tell } from './events.js';
import { isServing, isUnderFault, orders } from './orders.js';
import { basename, isWithin, pathIn, plain, realPath, sep } from './plain.js';
import { callers, wrap } from './wrap.js';

const names = new Set(Object.keys(orders.served).map((file) => basename(file)));
const loaded = new Set<string>();

/** The engine looks among these for a compiled copy of a source that was never loaded. */
function noteLoaded(file: string): void {
  if (isUnderFault || loaded.has(file) || file.includes(`${sep}node_modules${sep}`)) return;
  loaded.add(file);
  const real = realPath(file);
  if (real && isWithin(orders.root, real)) tell({ event: 'loaded', path: real });
}

/** The file that holds the served text. */
function copyOf(file: string): string | undefined {
  return names.has(basename(file)) ? orders.served[realPath(file) ?? ''] : undefined;
}

/** For a runner's own loader. */
export function servedText(file: string): string | undefined {
  if (!isServing) return undefined;
  noteLoaded(file);
  const copy = copyOf(file);
  if (copy === undefined) return undefined;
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
      const mayMatter = file !== undefined && !file.includes(`${sep}node_modules${sep}`);
      if (!mayMatter || !(file === loading || isLoader())) return proceed(given, ...rest);
      noteLoaded(file);
      return proceed(copyOf(file) ?? given, ...rest);
    });
}
