// What is known of a command: whether it is Node, which is guarded itself, a tool of the runner, or a mere reader.
import { delimiter } from 'node:path';
import { adapter } from '../../adapters/index.js';
import { basename, isAbsolute, join, startOf } from '../../plain.js';
import { hasReachedAPoint } from '../../points.js';
import { isProjectFrame } from '../../reads.js';
import { pathName } from '../../starts.js';
import { callers } from '../../wrap.js';
import type { View } from '../files/view.js';
import { lineOf, partsOf, redirects, type Command } from './command.js';

const SCRIPT_START_BYTES = 4096;
/** The second is the script that pnpm and Yarn put in place of a package's own. */
const NODE_SCRIPT = /^#!.*\bnode\b|^#!\/bin\/sh\n[^]*\bexec ("[^"\n]*\/)?node"? /;
const KNOWN_READERS =
  /^(cat|cmp|date|diff|echo|gzip|head|hostname|id|mktemp|printf|sleep|sort|tail|tr|uname|wc|which|whoami|git (rev-parse|log|show|branch|remote))( |$)|^\S+ --version$/;
const HARMLESS_BUILTINS = ['echo', 'exit', 'true', 'false', 'sleep'];

function isNode(program: string, { cwd, env }: Command, view: View): boolean {
  if (/^node(\.exe)?$/.test(basename(program))) return true;
  const hasFolder = isAbsolute(program) || /[\\/]/.test(program);
  const places = hasFolder
    ? [program]
    : (env[pathName(env)] ?? '').split(delimiter).map((each) => join(each, program));
  const file = places
    .map((each) => view.resolve(each, true, cwd))
    .find((each) => view.stat(each)?.isFile());
  // The system starts the script on the disk, whatever the view shows.
  return (
    file !== undefined &&
    !view.differsAt(file) &&
    NODE_SCRIPT.test(startOf(file, SCRIPT_START_BYTES))
  );
}

const programOf = (words: string[]): string => words.find((word) => !/^\w+=/.test(word)) ?? 'true';

export function startsOnlyNode(command: Command, view: View): boolean {
  const dropsThePreload = /NODE_OPTIONS|PATH=/.test(lineOf(command) ?? '');
  const programs = partsOf(command)?.map(programOf);
  const isGuarded = (program: string): boolean =>
    HARMLESS_BUILTINS.includes(program) || isNode(program, command, view);
  return !dropsThePreload && !redirects(command) && programs?.every(isGuarded) === true;
}

/**
 * Whether each of its programs is Node, or is known to take no orders from its input and to read no file of the
 * work tree but those that it names.
 */
export function readsOnlyWhatItNames(command: Command, view: View): boolean {
  const isKnown = (words: string[]): boolean =>
    KNOWN_READERS.test(words.join(' ')) || isNode(programOf(words), command, view);
  return (
    !/\$|NODE_OPTIONS|PATH=/.test(lineOf(command) ?? '') &&
    partsOf(command)?.every(isKnown) === true
  );
}

/** Git takes orders only from its own folder. The files of a work tree are data to it. */
export const isGit = (command: Command): boolean =>
  partsOf(command)?.every(([program]) => program === 'git') === true;

/** Whether the runner or one of its plugins is at work, before any code that could hold a fault. */
export function isRunnersOwnWork(): boolean {
  return !adapter.place().file && !hasReachedAPoint() && !callers(40).some(isProjectFrame);
}

/** Loaders such as tsx feed it the served text, which differs from run to run. */
export const isEsbuildService = ({ words: [program = '', first = ''] }: Command): boolean =>
  /^esbuild(\.exe)?$/.test(basename(program)) && first.startsWith('--service=');

/** The files that a request to esbuild would have it write. */
export function esbuildOutputs(request: string): string[] {
  if (!request.includes('\x05\0\0\0write\x01\x01')) return [];
  // eslint-disable-next-line no-control-regex -- The next value starts with the byte of its type.
  return [...request.matchAll(/--out(?:file|dir)=([^\0-\x1f]*)/g)].map(([, file = '']) => file);
}

let browsersStarting = 0;

export async function startsABrowser(start: () => unknown): Promise<unknown> {
  browsersStarting += 1;
  try {
    return await start();
  } finally {
    browsersStarting -= 1;
  }
}

/** Its pages have a guard of their own. */
export const isGuardedBrowser = ({ words }: Pick<Command, 'words'>): boolean =>
  browsersStarting > 0 && words.some((word) => word.startsWith('--remote-debugging-'));
