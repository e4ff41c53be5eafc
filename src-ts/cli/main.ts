import { describe } from '../engine.js';
import { AutomationCoverageError } from '../error.js';
import { runCommand } from './command.js';
import {
  flagHelp,
  parseFlags,
  SETTINGS_FLAGS,
  settingsOf,
  usageError,
  type Flag,
} from './flags.js';
import { inventory } from './inventory.js';
import { plan } from './plan.js';

const COMMANDS = [plan, inventory];
const FLAGS: Flag[] = [
  { name: 'framework', value: 'runner', description: "The inventory's default runner." },
  ...SETTINGS_FLAGS,
  { name: 'version', description: 'Print the version.' },
];
const USAGE = `Usage: automation-coverage-mcp [options] [test glob...]
       automation-coverage-mcp <command> [options]

Without a command, it serves MCP on standard input and output.

${COMMANDS.map(({ name, purpose }) => `  ${name.padEnd(10)} ${purpose}`).join('\n')}

${flagHelp(FLAGS)}`;

async function run(args: string[]): Promise<void> {
  const command = COMMANDS.find(({ name }) => name === args[0]);
  if (command) return runCommand(command, args.slice(1));

  const { values, words: patterns } = parseFlags(args, FLAGS);
  const misspelt = patterns.find((word) => /^[\w-]+$/.test(word));
  if (misspelt) throw usageError(`Unknown command \`${misspelt}\`.`);
  if (values.help) {
    console.log(USAGE);
  } else if (values.version) {
    console.log(describe().version);
  } else {
    const framework = typeof values.framework === 'string' ? values.framework : undefined;
    const settings = { ...settingsOf(values), framework, patterns };
    // The SDK is slow to load, and only the server needs it.
    const { serve } = await import('../server/serve.js');
    serve(settings);
  }
}

/** Gives the exit code: 0, or 2 after an error. */
export async function main(args: string[]): Promise<number> {
  try {
    await run(args);
    return 0;
  } catch (error) {
    if (!(error instanceof AutomationCoverageError)) throw error;
    console.error(`${error.code}: ${error.message}\n${error.hint}`);
    return 2;
  }
}
