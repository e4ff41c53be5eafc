// Hands the hook to each child of a process, and keeps a package manager from starting what is not needed.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import util from 'node:util';
import { environmentIn, onSynchronousStart, pairsOf, pathName } from '../run/starts.js';
import type { Environment } from '../run/starts.js';
import { wrap } from '../run/wrap.js';
import type { Orders } from './orders.js';

/** Node passes over the `NODE_OPTIONS` of an `--env-file` where that variable is set, as it was by us. */
function shadowedOptions(): string | undefined {
  const files = process.execArgv.flatMap((word, at, all) => {
    const [name, value = all[at + 1] ?? ''] = word.split(/=(.*)/s);
    return name?.startsWith('--env-file') && fs.existsSync(value) ? [value] : [];
  });
  const parsed = files.map((file) => util.parseEnv(fs.readFileSync(file, 'utf8')) as Environment);
  return parsed.findLast((each) => each.NODE_OPTIONS)?.NODE_OPTIONS;
}

const withoutShims = (folders: string | undefined, { shims }: Orders): string[] =>
  (folders ?? '').split(path.delimiter).filter((folder) => folder !== shims);

/** Gives the process the variables that it would have had, since `dotenv` sets only those that are absent. */
export function unhook(orders: Orders): void {
  const { env } = process;
  const options = env.NODE_OPTIONS?.replaceAll(orders.option, '').trim() || shadowedOptions();
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  env.PATH &&= withoutShims(env.PATH, orders).join(path.delimiter);
}

function hooked(given: Environment, orders: Orders): Environment {
  const [env, name] = [{ ...given }, pathName(given)];
  env.NODE_OPTIONS =
    `${orders.option} ${env.NODE_OPTIONS?.replaceAll(orders.option, '') ?? ''}`.trim();
  env[name] &&= [orders.shims, ...withoutShims(env[name], orders)].join(path.delimiter);
  // A stated command is started by `npm exec --call`, and a nested `npx` would take that for its own.
  delete env.npm_config_call;
  return env;
}

/** The words that a script is started with. There are none where it is not to run at all. */
function needed(words: string[], env: Environment, { given }: Orders): string[] | undefined {
  const { npm_lifecycle_event: script = '', npm_package_name: name = '' } = env;
  const isTask = ['pre', '', 'post'].some((hook) => script === hook + given.task);
  if (isTask && given.idlePackages.includes(name)) return undefined;
  for (const { text, kept, commands } of given.cuts.filter((cut) => cut.script === script)) {
    // Yarn has a shell of its own, which starts each command by itself.
    if (commands.includes(words.join(' '))) return undefined;
    const line = words.at(-1) ?? '';
    if (line.includes(text))
      return kept
        ? words.with(
            -1,
            line.replace(text, () => `${kept} `),
          )
        : undefined;
  }
  return words;
}

interface Spawning {
  file: string;
  args: string[];
  envPairs?: string[];
}

export function hookChildren(orders: Orders): void {
  wrap(childProcess.ChildProcess.prototype, 'spawn', (proceed, [given]) => {
    const options = given as Spawning;
    const env = environmentIn(options.envPairs);
    if (env.npm_lifecycle_event !== process.env.npm_lifecycle_event) orders.note({ note: 'began' });
    const args = needed(options.args, env, orders);
    if (args) return proceed({ ...options, args, envPairs: pairsOf(hooked(env, orders)) });
    const idle = { file: process.execPath, args: ['node', '-e', '0'], envPairs: [] };
    return proceed({ ...options, ...idle });
  });
  onSynchronousStart((_, { env = process.env }, start) => start({ env: hooked(env, orders) }));
}
