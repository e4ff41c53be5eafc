// Puts the guard before each function of `fs` that changes something, in all three of its forms.
import fs from 'node:fs';
import { basename, dirname, join, pathIn, plain, statOf } from '../plain.js';
import { wrap, type Call } from '../wrap.js';
import {
  beforeChange,
  isDiskReal,
  locateFolder,
  permitCreation,
  scratchAround,
  type Change,
} from './changes.js';
import { isArmed } from '../warm/arming.js';
import * as journal from './journal.js';

type Check = (args: unknown[]) => void;

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND } = fs.constants;

function check(given: unknown, change: Change | undefined): void {
  const file = pathIn(given);
  if (file !== undefined && change) beforeChange(file, change);
}

const optionsIn = (given: unknown): { flag?: unknown; recursive?: unknown } =>
  Object(given) as object;

function changeByFlags(flags: unknown): Change | undefined {
  if (typeof flags === 'number') {
    if (flags & O_APPEND) return 'append';
    return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? 'write' : undefined;
  }
  if (typeof flags !== 'string' || !/[wa+]/.test(flags)) return undefined;
  return flags.includes('a') ? 'append' : 'write';
}

/** A copy into a folder that exists changes only the names that it brings. */
function checkCopy(from: string, to: string): void {
  if (!statOf(from)?.isDirectory()) {
    beforeChange(dirname(to), 'mkdir');
    beforeChange(to, 'replace');
    return;
  }
  if (!statOf(to)) {
    beforeChange(to, 'mkdir');
    return;
  }
  for (const name of plain.readdirSync(from)) checkCopy(join(from, name), join(to, name));
}

const removal: Check = ([file, options]) =>
  check(file, optionsIn(options).recursive ? 'delete' : 'remove');
const touch: Check = ([file]) => check(file, 'touch');

const CHECKS: Record<string, Check> = {
  open: ([file, flags]) => check(file, changeByFlags(flags)),
  writeFile: ([file, , options]) => check(file, changeByFlags(optionsIn(options).flag ?? 'w')),
  appendFile: ([file, , options]) => check(file, changeByFlags(optionsIn(options).flag ?? 'a')),
  truncate: ([file]) => check(file, 'write'),
  copyFile: ([, to]) => check(to, 'write'),
  cp: ([from, to]) => checkCopy(pathIn(from) ?? '', pathIn(to) ?? ''),
  mkdir: ([folder]) => check(folder, 'mkdir'),
  symlink: ([, link]) => check(link, 'replace'),
  link: ([file, link]) => {
    // A write to the new name changes the old one too.
    check(file, 'write');
    check(link, 'replace');
  },
  rename: ([from, to]) => {
    check(from, 'delete');
    check(to, 'replace');
  },
  unlink: ([file]) => check(file, 'remove'),
  rm: removal,
  rmdir: removal,
  chmod: touch,
  chown: touch,
  utimes: touch,
  mkdtemp: checkTemporary,
  mkdtempDisposable: checkTemporary,
};

function checkTemporary([prefix]: unknown[]): void {
  const sample = `${pathIn(prefix) ?? ''}XXXXXX`;
  const folder = locateFolder(dirname(sample));
  const made = join(folder, basename(sample));
  const isOwn = isArmed() ? scratchAround(made) !== undefined : journal.isFresh(folder);
  if (isDiskReal() && !isOwn) permitCreation(folder, made);
}

/** The name of a temporary folder is known only once it is made. */
function noteTemporary<Made>(made: Made): Made {
  const folder = pathIn(made) ?? (Object(made) as { path?: string }).path;
  if (!folder || !isDiskReal()) return made;
  if (isArmed()) journal.addScratch(locateFolder(folder));
  else journal.add({ created: locateFolder(folder) });
  return made;
}

function guardFunction(name: string, before: Check): void {
  const isTemporary = before === checkTemporary;
  const after = <Made>(made: Made): Made => (isTemporary ? noteTemporary(made) : made);
  wrap(fs, `${name}Sync`, (proceed, args) => {
    before(args);
    return after(proceed(...args));
  });
  wrap(fs.promises, name, async (proceed, args) => {
    before(args);
    return after(await proceed(...args));
  });
  wrap(fs, name, (proceed, args) => {
    const callback = args.at(-1);
    if (typeof callback !== 'function') return proceed(...args);
    try {
      before(args);
    } catch (error) {
      process.nextTick(callback, error);
      return;
    }
    const noting: Call = (error, made) => (callback as Call)(error, after(made));
    return proceed(...args.slice(0, -1), isTemporary ? noting : callback);
  });
}

export function guardFiles(): void {
  for (const [name, before] of Object.entries(CHECKS)) guardFunction(name, before);
}
