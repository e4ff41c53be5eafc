// Tells the engine which files, packages and servers the tests read, so that a stored result ends when one changes.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { adapter } from './adapters/index.js';
import { tell, type Aspect } from './events.js';
import { isOwnFile } from './guard/made.js';
import { isUnderFault, orders, runner } from './orders.js';
import { isAbsolute, isOfProject, isWithin, pathIn, realPath, sep, statOf } from './plain.js';
import { isArmed } from './warm/arming.js';
import { callers, wrap } from './wrap.js';

const { O_WRONLY, O_TRUNC } = fs.constants;
const resolve = path.resolve.bind(path);
const told = new Set<string>();
/** What a test reads back after writing it is no input. */
const written = new Set<string>();

const ASPECTS: Record<string, Aspect> = {
  readFile: 'content',
  open: 'content',
  copyFile: 'content',
  cp: 'tree',
  readdir: 'listing',
  opendir: 'listing',
  exists: 'presence',
  access: 'presence',
  openAsBlob: 'content',
};

/** The folder of the innermost package on a path, and its name. */
const PACKAGE = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+))/;
/** Tools keep their caches beside the packages. Prisma's client is no cache. */
const CACHE = /^\.(?!prisma$)/;
const OF_THE_SYSTEM = /^\/(dev|proc|sys)(\/|$)/;
const ENV_FILE_OPTION = /^--env-file(?:-if-exists)?(?:=(.*))?$/;

/** The frame of an ES module has a URL, and under Vite a Windows path has `/`. */
const ROOT_SPELLINGS = [
  orders.root,
  orders.root.replaceAll(sep, '/'),
  pathToFileURL(orders.root).href,
];

export const isProjectFrame = (frame: string): boolean =>
  ROOT_SPELLINGS.some((root) => frame.includes(root)) && isOfProject(frame);

const isAskedByTheProject = (depth: number): boolean => callers(depth).some(isProjectFrame);

/** Outside its tests, a runner lists every folder to find them, and Jest reads every file to index it. */
function isForTheTests(aspect: Aspect): boolean {
  const isRunnersRead = runner !== 'jest' && aspect === 'content';
  return isRunnersRead || isAskedByTheProject(3);
}

function replacesContent(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & (O_WRONLY | O_TRUNC)) !== 0;
  return flags === 'a' || (typeof flags === 'string' && flags.startsWith('w'));
}

function absoluteIn(given: unknown): string | undefined {
  const named = pathIn(given);
  return named === undefined || isAbsolute(named) ? named : resolve(named);
}

/** A process loads a package once for all of its test files, so it counts for each of them. */
function noteInstalled(read: string, aspect: Aspect): void {
  const [, folder, name = ''] = PACKAGE.exec(read) ?? [];
  if (folder === undefined || aspect === 'presence' || CACHE.test(name) || told.has(folder)) return;
  const real = realPath(folder);
  // A package of the workspace is only linked there.
  if (real && isOfProject(real + sep)) {
    noteRead(real + read.slice(folder.length), aspect);
    return;
  }
  told.add(folder);
  tell({ event: 'read', path: folder, aspect: 'package' });
}

/** Beyond the project, a runner and its compilers keep their caches, so only the project's own reads count. */
const isInputFromOutside = (read: string, aspect: Aspect): boolean =>
  aspect !== 'tree' &&
  !OF_THE_SYSTEM.test(read) &&
  !isOwnFile(read) &&
  !adapter.isRunnersFile?.(read) &&
  isAskedByTheProject(3);

export function noteRead(given: unknown, aspect: Aspect): void {
  const [read, { file }] = [absoluteIn(given), adapter.place()];
  if (read === undefined || isArmed() || written.has(read)) return;
  if (!isOfProject(read)) {
    noteInstalled(read, aspect);
    return;
  }
  const key = `${aspect} ${file ?? ''} ${read}`;
  if (told.has(key) || (file === undefined && !isForTheTests(aspect))) return;
  told.add(key);
  const inProject = [read, realPath(read)].find((it) => it && isWithin(orders.root, it));
  if (inProject ? isOfProject(inProject + sep) : isInputFromOutside(read, aspect))
    tell({ event: 'read', path: inProject ?? read, aspect, file });
}

/** What a server will answer is known to no one, so the result of a test that asks one is not kept. */
export function noteServer(): void {
  const { file } = adapter.place();
  if (isUnderFault || isArmed() || told.has(`server ${file ?? ''}`)) return;
  told.add(`server ${file ?? ''}`);
  tell({ event: 'read', path: '', aspect: 'server', file });
}

function noteWritten(given: unknown): void {
  const file = absoluteIn(given);
  if (file !== undefined) written.add(file);
}

function watch(name: string, note: (args: unknown[]) => void): void {
  const forms = [
    [fs, name],
    [fs, `${name}Sync`],
    [fs.promises, name],
  ] as const;
  for (const [owner, form] of forms)
    wrap(owner, form, (proceed, args) => {
      note(args);
      return proceed(...args);
    });
}

function noteEnvFile(given: unknown): void {
  const path = absoluteIn(given);
  if (path && !isArmed() && !written.has(path) && !isOwnFile(path))
    tell({ event: 'read', path, aspect: 'content', file: adapter.place().file });
}

export function watchReads(): void {
  watch('writeFile', ([file]) => noteWritten(file));
  for (const [name, aspect] of Object.entries(ASPECTS))
    watch(name, ([file, options]) => {
      const isDeep = (Object(options) as { recursive?: unknown }).recursive === true;
      if (name === 'open' && replacesContent(options)) noteWritten(file);
      else noteRead(file, isDeep ? 'tree' : aspect);
    });
  // Resolvers ask for these all the time, and a module's namesakes are among its inputs already.
  for (const name of ['stat', 'lstat', 'readlink'])
    watch(name, ([given]) => {
      const file = absoluteIn(given);
      if (file && isOfProject(file) && !isArmed() && isAskedByTheProject(1))
        noteRead(file, statOf(file)?.isDirectory() ? 'presence' : 'content');
    });
  // Node reads these by itself.
  wrap(process, 'loadEnvFile', (proceed, args) => {
    noteEnvFile(args[0] ?? '.env');
    return proceed(...args);
  });
  process.execArgv.forEach((word, place, all) => {
    const option = ENV_FILE_OPTION.exec(word);
    if (option) noteEnvFile(option[1] ?? all[place + 1]);
  });
}

/** Nobody can see what a program that is not Node reads, so all of its folder counts. */
export function noteUnseenReads(folder: string): void {
  if (adapter.place().file === undefined) return;
  noteRead(folder, 'tree');
  noteRead(process.cwd(), 'tree');
}
