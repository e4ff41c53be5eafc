import { callTool, describeOne, type Reply, type Settings } from '../engine.js';
import {
  flagHelp,
  flagsOf,
  parseFlags,
  SETTINGS_FLAGS,
  settingsOf,
  usageError,
  type Flag,
  type Values,
} from './flags.js';
import { withProgress } from './terminal.js';

export const EXIT = { ok: 0, unmet: 1, error: 2, undecided: 3 };

/** A subcommand that stands on one operation of the engine, whose arguments are its flags. */
export interface Command {
  name: string;
  purpose: string;
  tool: string;
  /** Beside the operation's. One of the same name replaces the operation's in help. */
  flags: Flag[];
  /** The operation's arguments that this command sets itself. */
  hidden?: string[];
  /** The argument that may be given without its flag. */
  positional?: string;
  /** What follows the command's name. */
  examples: string[];
  /** On SIGINT or SIGTERM it prints what it has. */
  answersAtASignal?: boolean;
  /** Gives the exit code. */
  run(invocation: Invocation): Promise<number>;
}

export interface Invocation {
  values: Values;
  /** Calls the command's operation, or `tool`, with the flags that it knows, and `more`. */
  call: (more?: object, settings?: Settings, tool?: string) => Promise<Reply>;
}

/** A terminal or a file has no limit on an answer. */
export const UNLIMITED: Settings = { maxAnswerChars: Number.MAX_SAFE_INTEGER };
export const JSON_FLAG: Flag = { name: 'json', description: "Print the MCP tool's answer." };

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** A package manager hands on the signal that the terminal has already sent to both of us. */
const ECHO_MS = 500;

/** A second signal ends the process at once. */
async function untilSignalled<T>(work: (interruption: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stopListening = (): void => SIGNALS.forEach((name) => process.off(name, interrupt));
  function interrupt(): void {
    controller.abort();
    setTimeout(stopListening, ECHO_MS).unref();
  }
  SIGNALS.forEach((name) => process.on(name, interrupt));
  try {
    return await work(controller.signal);
  } finally {
    stopListening();
  }
}

export async function runCommand(
  command: Command,
  args: string[],
  program: string,
): Promise<number> {
  const { name, purpose, positional, examples, hidden = [] } = command;
  const own = command.flags.map((flag) => flag.name);
  const toolFlags = flagsOf(describeOne(command.tool)).filter(
    (flag) => ![...own, ...hidden].includes(flag.name),
  );
  const flags = [...toolFlags, ...command.flags, ...SETTINGS_FLAGS];
  const { values, words } = parseFlags(args, flags);
  if (values.help) {
    const usage = `Usage: ${program} ${name}${positional ? ` [${positional}]` : ''} [options]`;
    const calls = examples.map((example) => `  ${program} ${name} ${example}`.trimEnd());
    console.log([usage, purpose, flagHelp(flags), ['Examples:', ...calls].join('\n')].join('\n\n'));
    return EXIT.ok;
  }
  if (positional && words.length > 0)
    values[positional] ??= flags.find((flag) => flag.name === positional)?.isList
      ? words.splice(0)
      : words.shift();
  if (words.length > 0) throw usageError(`Unexpected argument \`${words.join(' ')}\`.`);
  const given = settingsOf(values);
  return command.run({
    values,
    call(more, settings, tool = command.tool) {
      const known = tool === command.tool ? toolFlags : flagsOf(describeOne(tool));
      const request = Object.fromEntries(known.map((flag) => [flag.name, values[flag.name]]));
      const calling = (interruption?: AbortSignal): Promise<Reply> =>
        withProgress((onProgress) => {
          const options = { ...given, ...settings, onProgress, interruption };
          return callTool(tool, { ...request, ...more }, options, 'command line');
        });
      return command.answersAtASignal ? untilSignalled(calling) : calling();
    },
  });
}
