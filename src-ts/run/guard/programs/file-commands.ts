// Tests often call `rm`, `mkdir`, `touch`, `mv` or `cp` in place of `fs`. These work on nothing but the paths that
// they are given, so they can be given private copies too.
import { basename, isAbsolute, join, sep } from '../../plain.js';
import { pathFor, type Intent } from '../files/private.js';
import { View } from '../files/view.js';
import { lineOf, partsOf, redirects, type Command } from './command.js';

const KNOWN_FLAGS: Record<string, RegExp> = {
  rm: /^-[rRf]+$/,
  mkdir: /^-p$/,
  touch: /^$/,
  mv: /^-f$/,
  cp: /^-f$/,
};
const isFlag = (word: string): boolean => word.startsWith('-');

function isKnown([program = '', ...rest]: string[]): boolean {
  const flags = Object.hasOwn(KNOWN_FLAGS, program) ? KNOWN_FLAGS[program] : undefined;
  const paths = rest.filter((word) => !isFlag(word));
  const hasItsPaths = !['mv', 'cp'].includes(program) || paths.length === 2;
  return hasItsPaths && !!flags && rest.filter(isFlag).every((flag) => flags.test(flag));
}

function onCopies([program = '', ...rest]: string[], cwd: string): string[] {
  const flags = rest.filter(isFlag);
  const inCwd = (path: string): string =>
    path === '' || isAbsolute(path) ? path : cwd + sep + path;
  const paths = rest.filter((word) => !isFlag(word)).map(inCwd);
  const [view, [from = '', to = '']] = [new View(), paths];
  if (['mv', 'cp'].includes(program) && view.stat(view.resolve(to))?.isDirectory())
    paths[1] = join(to, basename(from));
  const intents: Record<string, Intent[]> = {
    rm: [/r/i.test(flags.join()) ? 'clear' : 'remove'],
    mkdir: [flags.length > 0 ? 'makeAll' : 'make'],
    touch: ['write'],
    mv: ['move'],
    cp: ['read', 'write'],
  };
  const [first = 'read', later = first] = intents[program] ?? [];
  return [program, ...flags, ...paths.map((path, at) => pathFor(path, at === 0 ? first : later))];
}

/** The words to start in its place, unless it is another command. */
export function asFileCommand(command: Command): string[] | undefined {
  const [parts, line] = [partsOf(command), lineOf(command)];
  const isPlain = process.platform !== 'win32' && !/[$|;\n]/.test(line ?? '');
  if (!isPlain || redirects(command) || !parts?.length || !parts.every(isKnown)) return undefined;
  const commands = parts.map((words) => onCopies(words, command.cwd));
  if (line === undefined) return commands[0];
  const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
  return ['/bin/sh', '-c', commands.map((words) => words.map(quote).join(' ')).join(' && ')];
}
