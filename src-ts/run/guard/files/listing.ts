// Lists a folder in which some entries are private copies, or have been deleted in private.
import { Buffer } from 'node:buffer';
import fs from 'node:fs';
import { join, pathIn } from '../../plain.js';
import type { Call } from '../../wrap.js';
import type { Plan } from './forms.js';
import { isDiskReal } from './private.js';
import { View } from './view.js';

interface Options {
  encoding?: string;
  recursive?: boolean;
  withFileTypes?: boolean;
}

/** The numbers that libuv has for the kinds of entry, from 1 on. */
const KINDS = [
  'isFile',
  'isDirectory',
  'isSymbolicLink',
  'isFIFO',
  'isSocket',
  'isCharacterDevice',
  'isBlockDevice',
] as const;
const Dirent = fs.Dirent as unknown as new (name: unknown, kind: number, folder: string) => object;

/** `undefined` where the disk has the answer. */
function entriesOf(path: unknown, options: Options): unknown[] | undefined {
  const [given, view] = [pathIn(path), new View()];
  if (!given || !view.hasCopies || !isDiskReal()) return undefined;
  const top = view.resolve(given);
  if (!view.differsAt(top) || !view.stat(top)?.isDirectory()) return undefined;
  const encoded = (name: string): unknown =>
    options.encoding === 'buffer' ? Buffer.from(name) : name;
  const [entries, folders] = [[] as unknown[], ['']];
  for (const folder of folders)
    for (const name of view.namesIn(join(top, folder))) {
      const stats = view.stat(join(top, folder, name));
      if (options.recursive && stats?.isDirectory()) folders.push(join(folder, name));
      const kind = KINDS.findIndex((is) => stats?.[is]()) + 1;
      entries.push(
        options.withFileTypes
          ? new Dirent(encoded(name), kind, folder ? join(given, folder) : given)
          : encoded(join(folder, name)),
      );
    }
  return entries;
}

const optionsIn = (given: unknown): Options =>
  typeof given === 'string' ? { encoding: given } : (Object(given) as Options);

export function planListing([path, options]: unknown[]): Plan | undefined {
  const entries = entriesOf(path, optionsIn(options));
  return entries && { now: () => entries };
}

export function planOpenFolder([path, options]: unknown[]): Plan | undefined {
  const entries = entriesOf(path, { ...optionsIn(options), withFileTypes: true });
  if (!entries) return undefined;
  const readSync = (): unknown => entries.shift() ?? null;
  const closeSync = (): undefined => undefined;
  const later = (now: Call) => (callback?: Call) =>
    Promise.resolve(now()).then((value) => (callback ? void callback(null, value) : value));
  const folder = {
    ...{ path: pathIn(path), readSync, closeSync, read: later(readSync), close: later(closeSync) },
    ...{ [Symbol.dispose]: closeSync, [Symbol.asyncDispose]: later(closeSync) },
    async *[Symbol.asyncIterator](): AsyncGenerator {
      while (entries.length > 0) yield await Promise.resolve(readSync());
    },
  };
  return { now: () => folder };
}
