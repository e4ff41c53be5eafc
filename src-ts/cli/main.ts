import { describe } from '../engine.js';
import { AutomationCoverageError } from '../error.js';
import {
  flagHelp,
  parseFlags,
  SETTINGS_FLAGS,
  settingsOf,
  usageError,
  type Flag,
} from './flags.js';
import { plan } from './plan.js';

const FLAGS: Flag[] = [...SETTINGS_FLAGS, { name: 'version', description: 'Print the version.' }];
const USAGE = `Usage: automation-coverage-mcp [options]       Serve MCP on standard input and output
       automation-coverage-mcp plan [options]  Print the tests that this branch needs

${flagHelp(FLAGS)}`;

async function run(args: string[]): Promise<void> {
  const [command] = args;
  if (command === 'plan') return plan(args.slice(1));
  if (command && !command.startsWith('-')) throw usageError(`Unknown command \`${command}\`.`);

  const values = parseFlags(args, FLAGS);
  if (values.help) {
    console.log(USAGE);
  } else if (values.version) {
    console.log(describe().version);
  } else {
    const settings = settingsOf(values);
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
