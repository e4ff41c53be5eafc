// Node's own functions, taken before the guard wraps them and before any test can mock them.
import { Buffer } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const plain = {
  accessSync: fs.accessSync,
  chmodSync: fs.chmodSync,
  closeSync: fs.closeSync,
  copyFileSync: fs.copyFileSync,
  cwd: process.cwd.bind(process),
  fstatSync: fs.fstatSync,
  kill: process.kill.bind(process),
  lstatSync: fs.lstatSync,
  lutimesSync: fs.lutimesSync,
  mkdirSync: fs.mkdirSync,
  openSync: fs.openSync,
  readdirSync: fs.readdirSync,
  readlinkSync: fs.readlinkSync,
  readSync: fs.readSync,
  realpathSync: fs.realpathSync.native,
  rmdirSync: fs.rmdirSync,
  symlinkSync: fs.symlinkSync,
  unlinkSync: fs.unlinkSync,
  writeSync: fs.writeSync,
};
export const { sep } = path;
export const basename = path.basename.bind(path);
export const dirname = path.dirname.bind(path);
export const isAbsolute = path.isAbsolute.bind(path);
export const join = path.join.bind(path);
export const { parse, stringify } = JSON;

export function isWithin(folder: string, file: string): boolean {
  return file === folder || file.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** On Windows, Vite and URLs write a path with `/`. */
export const isOfProject = (file: string): boolean => !/[\\/]node_modules[\\/]/.test(file);

/** `file`, and then each folder above it. */
export function* upFrom(file: string): Generator<string> {
  for (let each = file, last = ''; each !== last; last = each, each = dirname(each)) yield each;
}

export function statOf(file: string): fs.Stats | undefined {
  try {
    return plain.lstatSync(file, { throwIfNoEntry: false });
  } catch {
    // A file stands where a folder is expected, or the name is not valid.
    return undefined;
  }
}

export function realPath(file: string): string | undefined {
  try {
    return plain.realpathSync(file);
  } catch {
    return undefined;
  }
}

/** The first bytes of a file, one in each character. `readFileSync` calls functions that a test may have mocked. */
export function startOf(file: string, most: number): string {
  const [descriptor, bytes] = [plain.openSync(file, 'r'), Buffer.alloc(most)];
  const length = plain.readSync(descriptor, bytes);
  plain.closeSync(descriptor);
  return bytes.toString('latin1', 0, length);
}

/** The path in an argument of `fs`. A URL may come from another realm. */
export function pathIn(given: unknown): string | undefined {
  if (typeof given === 'string') return given;
  if (ArrayBuffer.isView(given)) return Buffer.from(given as Uint8Array).toString();
  const href = (given as { href?: unknown } | null | undefined)?.href;
  return typeof href === 'string' && href.startsWith('file:') ? fileURLToPath(href) : undefined;
}

export function isAlive(pid: number): boolean {
  try {
    return plain.kill(pid, 0);
  } catch {
    return false;
  }
}
