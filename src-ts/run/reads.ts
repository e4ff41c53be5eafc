// Tells the engine which files of the project the tests read, so that a stored result ends when one changes.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { adapter } from './adapters/index.js';
import { tell, type Aspect } from './events.js';
import { orders, runner } from './orders.js';
import { isAbsolute, isOfProject, isWithin, pathIn, realPath, sep } from './plain.js';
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
};

/** The frame of an ES module has a URL, and under Vite a Windows path has `/`. */
const ROOT_SPELLINGS = [
  orders.root,
  orders.root.replaceAll(sep, '/'),
  pathToFileURL(orders.root).href,
];

export const isProjectFrame = (frame: string): boolean =>
  ROOT_SPELLINGS.some((root) => frame.includes(root)) && isOfProject(frame);

/** Outside its tests, a runner lists every folder to find them, and Jest reads every file to index it. */
function isForTheTests(aspect: Aspect): boolean {
  const isRunnersRead = runner !== 'jest' && aspect === 'content';
  return isRunnersRead || callers(3).some(isProjectFrame);
}

function replacesContent(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & (O_WRONLY | O_TRUNC)) !== 0;
  return flags === 'a' || (typeof flags === 'string' && flags.startsWith('w'));
}

function absoluteIn(given: unknown): string | undefined {
  const named = pathIn(given);
  if (named === undefined || !isOfProject(named)) return undefined;
  return isAbsolute(named) ? named : resolve(named);
}

export function noteRead(given: unknown, aspect: Aspect): void {
  const [read, { file }] = [absoluteIn(given), adapter.place()];
  if (read === undefined || isArmed() || written.has(read)) return;
  const key = `${aspect} ${file ?? ''} ${read}`;
  if (told.has(key) || (file === undefined && !isForTheTests(aspect))) return;
  told.add(key);
  const inProject = [read, realPath(read)].find((it) => it && isWithin(orders.root, it));
  if (inProject && isOfProject(inProject + sep))
    tell({ event: 'read', path: inProject, aspect, file });
}

function noteWritten(given: unknown): void {
  const file = absoluteIn(given);
  if (file !== undefined && isWithin(orders.root, file)) written.add(file);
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

export function watchReads(): void {
  watch('writeFile', ([file]) => noteWritten(file));
  for (const [name, aspect] of Object.entries(ASPECTS))
    watch(name, ([file, options]) => {
      const isDeep = (Object(options) as { recursive?: unknown }).recursive === true;
      if (name === 'open' && replacesContent(options)) noteWritten(file);
      else noteRead(file, isDeep ? 'tree' : aspect);
    });
}

/** Nobody can see what a program that is not Node reads, so all of its folder counts. */
export function noteUnseenReads(folder: string): void {
  if (adapter.place().file === undefined) return;
  noteRead(folder, 'tree');
  noteRead(process.cwd(), 'tree');
}
