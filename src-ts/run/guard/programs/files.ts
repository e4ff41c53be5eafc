// A program other than Node reads and writes the disk itself. This finds out which files bear on it.
import { Buffer } from 'node:buffer';
import { delimiter } from 'node:path';
import { orders } from '../../orders.js';
import { dirname, isWithin, join, plain, sep, startOf, statOf } from '../../plain.js';
import type { View } from '../files/view.js';
import { adoptIfNew, isOwnFile, made, noteMade, STARTED, TEMPORARY } from '../made.js';
import { digestOf, withoutOwnValues } from '../values.js';
import { redirects, type Command } from './command.js';
import { isGit, readsOnlyWhatItNames } from './kinds.js';

const CACHES = /[\\/](node_modules|\.cache|\.npm)[\\/]/;

/** The paths that the words of a command may name. */
export function pathsIn(texts: string[], cwd: string, view: View): string[] {
  const words = texts.flatMap((text) => [text, ...text.split(/[\s'"=<>();&|@,]+/)]);
  const possible = words.filter((word) => word && word.length < 1024 && !word.includes('\0'));
  return [
    ...new Set(
      possible.map((word) => view.resolve(word.replace(/[^\\/]*[*?].*/s, '') || '.', true, cwd)),
    ),
  ];
}

/** A variable names a file only with a whole path. */
function pathsOf({ words, cwd, env }: Command, view: View): string[] {
  const values = Object.values(env).flatMap((value = '') => value.split(delimiter));
  const own = values
    .filter((value) => value.includes(sep))
    .map((value) => view.resolve(value, true, cwd));
  return [...pathsIn(words, cwd, view), ...own.filter(isOwnFile)];
}

function filesBelow(file: string): string[] {
  const stats = statOf(file);
  if (!stats?.isDirectory()) return stats ? [file] : [];
  return plain.readdirSync(file).flatMap((name) => filesBelow(join(file, name)));
}

function contentOf(file: string): string {
  const stats = statOf(file);
  if (stats?.isSymbolicLink()) return `-> ${plain.readlinkSync(file)}`;
  return stats?.isFile() ? startOf(file, stats.size) : '';
}

/** What the run has written where the program may take orders from it, such as a script or a list of names. */
export function writtenInput(command: Command, view: View): string {
  const named = pathsOf(command, view);
  const tops = [...made().temporaries].filter((top) =>
    [command.cwd, ...named].some((path) => isWithin(top, path)),
  );
  if (tops.length === 0 || readsOnlyWhatItNames(command, view)) return '';
  const written = [...made().written].filter((file) => tops.some((top) => isWithin(top, file)));
  const isGitsOwn = (file: string): boolean => file.includes(`${sep}.git${sep}`);
  const files = [...new Set(written.flatMap(filesBelow))].filter(
    (file) => !isGit(command) || isGitsOwn(file),
  );
  const digests = files.map((file) => digestOf(withoutOwnValues(`${file}\n${contentOf(file)}`)));
  return digests.sort().join();
}

export const openedInput = (descriptor: number): string => {
  const bytes = Buffer.alloc(
    plain.fstatSync(descriptor).isFile() ? plain.fstatSync(descriptor).size : 0,
  );
  if (bytes.length > 0) plain.readSync(descriptor, bytes, 0, bytes.length, 0);
  return bytes.toString('latin1');
};

function isAsOnDisk(file: string, view: View): boolean {
  const [own, real] = [view.stat(file), statOf(file)];
  if (own?.isSymbolicLink() && statOf(view.resolve(file))?.isSocket()) return true;
  if (!own || !real) return own === real;
  if (!own.isDirectory() || !real.isDirectory())
    return own.mode === real.mode && contentOf(view.locate(file)) === contentOf(file);
  const names = new Set([...view.namesIn(file), ...plain.readdirSync(file)]);
  return [...names].every((name) => isAsOnDisk(join(file, name), view));
}

/** A private change that the program would not see. One that works in a folder of the run sees little of the project. */
export function unseenChange(command: Command, view: View): string | undefined {
  const named = pathsIn(command.words, command.cwd, view);
  const isNamed = (file: string): boolean =>
    named.some((each) => isWithin(each, file) || isWithin(file, each));
  const seesLittle = isOwnFile(command.cwd) || readsOnlyWhatItNames(command, view);
  const isOfTheWorkTree = (file: string): boolean =>
    isWithin(orders.root, file) && !file.includes(`${sep}.git${sep}`);
  const mayBeSeen = (file: string): boolean =>
    isNamed(file) || !(CACHES.test(file) || (seesLittle && isOfTheWorkTree(file)));
  const claimed = view.layers.flatMap((layer) => [...layer.claimed]);
  return claimed.find((file) => mayBeSeen(file) && !isAsOnDisk(file, view));
}

/** A program may be told to make a temporary folder, or may say which one it has made. */
export function adoptTemporaries(command: Command, view: View): (output: string) => void {
  const named = pathsIn(command.words, command.cwd, view);
  named.forEach(adoptIfNew);
  // What a shell writes there may be the output of a fault.
  const targets = redirects(command) ? named.filter(isOwnFile) : [];
  for (const file of targets.filter((each) => !statOf(each)?.isDirectory()))
    noteMade({ written: file });
  const isMaker = /(^|[\s/])mktemp\b/.test(command.words.join(' '));
  return (output) => {
    const file = isMaker ? view.resolve(output.trim() || '.') : '';
    if (dirname(file) === TEMPORARY && (statOf(file)?.birthtimeMs ?? 0) >= STARTED)
      noteMade({ temporary: file });
  };
}
