import { callTool, describeOne, type Settings } from '../engine.js';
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

/** A subcommand that stands on one operation of the engine, whose arguments are its flags. */
export interface Command {
  name: string;
  purpose: string;
  tool: string;
  flags: Flag[];
  run(invocation: Invocation): Promise<void>;
}

export interface Invocation {
  values: Values;
  /** Calls the operation with the flags that were given, and `more`. */
  call: (more?: object, settings?: Settings) => Promise<object>;
}

/** A terminal or a file has no limit on an answer. */
export const UNLIMITED: Settings = { maxAnswerChars: Number.MAX_SAFE_INTEGER };

export async function runCommand(command: Command, args: string[]): Promise<void> {
  const toolFlags = flagsOf(describeOne(command.tool));
  const flags = [...toolFlags, ...command.flags, ...SETTINGS_FLAGS];
  const { values, words } = parseFlags(args, flags);
  if (values.help) {
    console.log(
      `Usage: automation-coverage-mcp ${command.name} [options]\n\n${command.purpose}.\n\n${flagHelp(flags)}`,
    );
    return;
  }
  if (words.length > 0) throw usageError(`Unexpected argument \`${words.join(' ')}\`.`);
  const request = Object.fromEntries(toolFlags.map(({ name }) => [name, values[name]]));
  const given = settingsOf(values);
  await command.run({
    values,
    call: async (more, settings) =>
      (await callTool(command.tool, { ...request, ...more }, { ...given, ...settings }, true))
        .answer,
  });
}
