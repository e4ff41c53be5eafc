import { describe } from '../engine.js';
import { AutomationCoverageError } from '../error.js';
import type * as Server from '../server/serve.js';
import { check } from './check.js';
import { EXIT, runCommand } from './command.js';
import { loadCached } from './compile-cache.js';
import { gaps, plan, report } from './coverage.js';
import { dismiss } from './dismiss.js';
import {
  flagHelp,
  parseFlags,
  SETTINGS_FLAGS,
  settingsOf,
  textOf,
  usageError,
  type Flag,
} from './flags.js';
import { hook } from './hook.js';
import { inventory } from './inventory.js';
import { doctor, init } from './setup.js';
import { inert } from './terminal.js';
import { commandOf } from './tool.js';
import { verify } from './verify.js';

const COMMANDS = [check, plan, gaps, verify, dismiss, report, inventory, init, hook, doctor];
const SERVER_FLAGS: Flag[] = [
  {
    name: 'toolsets',
    value: 'a,b',
    description: 'Of plan, inventory, verify and playwright. Default: all.',
  },
  { name: 'readOnly', description: 'Leave out every tool that writes or runs code.' },
  { name: 'framework', value: 'runner', description: "The inventory's default runner." },
  { name: 'logLevel', value: 'level', description: 'error, warn, info or debug. Default warn.' },
  { name: 'logFile', value: 'file', description: 'Default: standard error.' },
  ...SETTINGS_FLAGS,
  { name: 'version', description: 'Print the version.' },
];

function usage(program: string): string {
  const tools = describe()
    .tools.map((tool) => commandOf(tool).name)
    .join(', ');
  return `Usage: ${program} <command> [options]
       ${program} [options] [test glob...]

${COMMANDS.map(({ name, purpose }) => `  ${name.padEnd(10)} ${purpose}`).join('\n')}

Each MCP tool is a command too, and each command has --help:
${tools.replace(/(.{1,90})(?: |$)/g, '  $1\n')}
Without a command, it serves MCP on standard input and output:
${flagHelp(SERVER_FLAGS)}

Examples:
  ${program} check
  ${program} gaps --fail-under 80
  ${program} find-tests --related src/fee.ts --json

Exit codes: 0 done, 1 a check is not met, 2 an error, 3 a check could not be decided.`;
}

async function run([first = '', ...rest]: string[], program: string): Promise<number> {
  const isWord = (text: string): boolean => /^\w[\w-]*$/.test(text);
  const tool = () => describe().tools.find(({ name }) => name === first.replaceAll('-', '_'));
  const isBareHelp = first === 'help' && rest.length === 0;
  const named =
    COMMANDS.find(({ name }) => name === first) ??
    (isWord(first) && !isBareHelp ? tool() : undefined);
  if (named) return runCommand('run' in named ? named : commandOf(named), rest, program);

  const { values, words: patterns } = parseFlags(
    isWord(first) ? [first] : [first, ...rest].filter(Boolean),
    SERVER_FLAGS,
  );
  const misspelt = patterns.find(isWord);
  if (misspelt && !isBareHelp)
    throw usageError(`Unknown command \`${misspelt}\`. A command comes before its options.`);
  if (values.help || isBareHelp) {
    console.log(usage(program));
  } else if (values.version) {
    console.log(describe().version);
  } else {
    const toolsets = textOf(values.toolsets)
      ?.split(',')
      .map((name) => name.trim());
    const settings = {
      ...settingsOf(values),
      framework: textOf(values.framework),
      readOnly: values.readOnly === true,
      toolsets,
      patterns,
    };
    // The SDK is slow to load, and only the server needs it.
    const { serve } = loadCached('./server.cjs') as typeof Server;
    serve(settings, textOf(values.logLevel), textOf(values.logFile));
    if (process.stdin.isTTY)
      console.error(`Serving MCP on standard input. For the commands, run ${program} --help.`);
  }
  return EXIT.ok;
}

/** Sets the exit code. `program` is how help calls it. */
export async function main(args: string[], program = 'automation-coverage-mcp'): Promise<void> {
  // `plan | head` closes the pipe early, which is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  try {
    process.exitCode = await run(args, program);
  } catch (error) {
    if (!(error instanceof AutomationCoverageError)) throw error;
    console.error(`${error.code}: ${inert(error.message)}\n${inert(error.hint)}`);
    process.exitCode = EXIT.error;
  }
}
