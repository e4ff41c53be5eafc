// Finds out, on the real code, whether a program changes a file of the user's.
import type { Stats } from 'node:fs';
import { orders } from '../../orders.js';
import { basename, dirname, isOfProject, isWithin, join, plain, sep, statOf } from '../../plain.js';
import type { View } from '../files/view.js';
import { isOwnFile, TEMPORARY } from '../made.js';
import type { Command } from './command.js';
import { pathsIn } from './files.js';

/** Git rewrites its index when it only looks, and our own records lie in its folder too. */
const OF_A_REPOSITORY = ['HEAD', 'config', 'refs', 'packed-refs'];
/** The search goes from the top down, and must not take the test over its time limit. */
const MOST_SEARCHED = 5000;
const LONGEST_TICK_NS = 20_000_000n;
const clock = process.hrtime.bigint.bind(process.hrtime);

/** A time by the coarse clock of the file system that is later than any change so far. */
function timeOfTheDisk(): number {
  const touch = (): number => {
    plain.chmodSync(orders.copies, 0o700);
    return plain.lstatSync(orders.copies).ctimeMs;
  };
  const [before, limit] = [touch(), clock() + LONGEST_TICK_NS];
  let now = touch();
  while (now === before && clock() < limit) now = touch();
  return now;
}

function namesIn(folder: string): string[] {
  try {
    return basename(folder) === '.git' ? OF_A_REPOSITORY : plain.readdirSync(folder);
  } catch {
    // It has just gone, or is another user's.
    return [];
  }
}

function changedBelow(tops: string[], since: number): string | undefined {
  const [files, changed] = [[...tops], [] as [string, Stats][]];
  for (const file of files) {
    const stats = isOfProject(file + sep) && !isOwnFile(file) ? statOf(file) : undefined;
    if (stats?.isDirectory() && files.length < MOST_SEARCHED)
      files.push(
        ...namesIn(file)
          .slice(0, MOST_SEARCHED)
          .map((name) => join(file, name)),
      );
    const counts = (stats?.isFile() || stats?.isDirectory()) && basename(file) !== '.git';
    if (stats && counts && stats.ctimeMs >= since) changed.push([file, stats]);
  }
  return (changed.find(([, stats]) => stats.isFile()) ?? changed.at(-1))?.[0];
}

/** Call this before a program starts. The function that it gives names a path that has changed since. */
export function watchChanges(command: Command, view: View): () => string | undefined {
  const named = pathsIn(command.words, command.cwd, view);
  // A word such as `/` or `..` is no reason to search the whole machine.
  const isNear = (file: string): boolean =>
    !isWithin(file, TEMPORARY) && !isWithin(file, dirname(command.cwd));
  const watched = [...new Set([...named, command.cwd])].filter(
    (file) => isNear(file) && !isOwnFile(file),
  );
  const present = new Set(watched.filter(statOf));
  const since = watched.length > 0 ? timeOfTheDisk() : Infinity;
  return () =>
    watched.find((file) => present.has(file) !== Boolean(statOf(file))) ??
    changedBelow(watched, since);
}
