// A command that a run starts, and the plain commands that a line for a shell is made of.
import { basename } from '../../plain.js';
import type { Environment } from '../../starts.js';

export interface Command {
  words: string[];
  /** The words are one line for a shell. */
  isLine: boolean;
  /** It has no link in it. */
  cwd: string;
  env: Environment;
}

const QUOTED = /'[^']*'|"[^"\\`]*"/g;
const DISCARDED_OUTPUT = /\d?>(&\d|\s*\/dev\/null)/g;
/** With any of these, the shell itself looks at files, writes them or runs further commands. */
const SHELL_WORK = /[<>`*?[(){}~#\\'"]|(?<!&)&(?!&)/;

/** The line that a shell is to run. */
export function lineOf({ words, isLine }: Command): string | undefined {
  if (isLine) return words.join(' ');
  const [program = '', ...rest] = words;
  const isShell = /^((ba|da|z)?sh|cmd\.exe)$/.test(basename(program));
  return isShell && /^[-/]c$/.test(rest.at(-2) ?? '') ? rest.at(-1) : undefined;
}

/** Whether a shell opens a file for it. */
export const redirects = (command: Command): boolean =>
  /[<>]/.test(lineOf(command)?.replace(QUOTED, '').replace(DISCARDED_OUTPUT, '') ?? '');

/** The words of each program that a command starts, with the files that it redirects. `undefined` where only a shell could tell. */
export function partsOf(command: Command): string[][] | undefined {
  const [line, quoted] = [lineOf(command), [] as string[]];
  if (line === undefined) return [command.words];
  const bare = line
    .replace(QUOTED, (text) => `\0${quoted.push(text.slice(1, -1)) - 1}\0`)
    .replace(DISCARDED_OUTPUT, '')
    .replace(/(?<=\S\s*)(<|>>?)(?![<>])/g, ' ');
  if (SHELL_WORK.test(bare) || line.includes('$(')) return undefined;
  const unquoted = (word: string): string =>
    word.replace(/\0(\d+)\0/g, (_, at: string) => quoted[Number(at)] ?? '');
  const parts = bare.split(/&&|\|\||[;|\n]/).filter((part) => part.trim());
  return parts.map((part) => part.trim().split(/\s+/).map(unquoted));
}
