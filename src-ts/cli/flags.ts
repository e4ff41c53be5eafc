// Command-line flags. A tool's flags are its arguments in kebab case, and the engine checks their values.
import { parseArgs } from 'node:util';
import type { Settings, Tool } from '../engine.js';
import { AutomationCoverageError } from '../error.js';

export interface Flag {
  name: string;
  description: string;
  /** How help shows the value. A flag without one is a switch. */
  value?: string;
  /** It may be given more than once. */
  isList?: boolean;
}

export type Values = Record<string, string | string[] | boolean | undefined>;

const LEAST_ANSWER_CHARS = 2000;
const VALUE_NAMES: Record<string, string> = { string: 'text', integer: 'number', array: 'a,b' };

export const SETTINGS_FLAGS: Flag[] = [
  { name: 'root', value: 'folder', description: 'The default cwd. No path argument may leave it.' },
  {
    name: 'maxAnswerChars',
    value: 'number',
    description: 'The size of the largest answer. Default 24000.',
  },
  { name: 'help', description: 'Print this help.' },
];

export const kebabCase = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export function usageError(message: string): AutomationCoverageError {
  return new AutomationCoverageError({
    code: 'INVALID_INPUT',
    message,
    hint: 'Run with --help to see the usage.',
  });
}

export function flagsOf({ inputSchema }: Tool): Flag[] {
  return Object.entries(inputSchema.properties).map(([name, property]) => ({
    name,
    description: property.description,
    isList: property.type === 'array',
    value:
      property.type === 'boolean'
        ? undefined
        : (property.enum?.join('|') ?? VALUE_NAMES[property.type]),
  }));
}

/** The values by their names in camel case, and the other words. `--no-x` turns the switch `x` off. */
export function parseFlags(args: string[], flags: Flag[]): { values: Values; words: string[] } {
  const options: Record<
    string,
    { type: 'string' | 'boolean'; short?: string; multiple?: boolean }
  > = {};
  for (const { name, value, isList = false } of flags) {
    options[kebabCase(name)] = { type: value ? 'string' : 'boolean', multiple: isList };
    if (!value) options[`no-${kebabCase(name)}`] = { type: 'boolean' };
  }
  options.help = { type: 'boolean', short: 'h' };
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const valueOf = (name: string): Values[string] => {
      const given = values[kebabCase(name)] as Values[string];
      // The engine splits one text at its commas.
      if (Array.isArray(given) && given.length === 1) return given[0];
      return values[`no-${kebabCase(name)}`] ? false : given;
    };
    return {
      values: Object.fromEntries(flags.map(({ name }) => [name, valueOf(name)])),
      words: positionals,
    };
  } catch (error) {
    throw usageError(error instanceof Error ? error.message : String(error));
  }
}

export const textOf = (value: Values[string]): string | undefined =>
  typeof value === 'string' ? value : undefined;

export function settingsOf({ root, maxAnswerChars }: Values): Settings {
  const chars = maxAnswerChars === undefined ? undefined : Number(maxAnswerChars);
  if (chars !== undefined && !(Number.isSafeInteger(chars) && chars >= LEAST_ANSWER_CHARS)) {
    throw usageError(
      `--max-answer-chars must be a whole number of at least ${LEAST_ANSWER_CHARS}.`,
    );
  }
  return { root: textOf(root), maxAnswerChars: chars };
}

export function flagHelp(flags: Flag[]): string {
  const spelling = ({ name, value }: Flag): string =>
    `--${kebabCase(name)}${value ? ` <${value}>` : ''}`;
  const width = Math.min(28, Math.max(...flags.map((flag) => spelling(flag).length)));
  return flags.map((flag) => `  ${spelling(flag).padEnd(width)}  ${flag.description}`).join('\n');
}
