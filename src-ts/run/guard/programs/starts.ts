// Puts the guard before every start of a process or a thread. Whatever is started gets the guard too.
import { Buffer } from 'node:buffer';
import childProcess, { type ChildProcess } from 'node:child_process';
import workerThreads from 'node:worker_threads';
import { adapter, PLACE_VARIABLE } from '../../adapters/index.js';
import { orders } from '../../orders.js';
import { pathIn, stringify } from '../../plain.js';
import { AFTER_A_POINT, hasReachedAPoint } from '../../points.js';
import { UNDER_A_PROGRAM } from '../../serving.js';
import { environmentIn, onSynchronousStart, pairsOf, type Environment } from '../../starts.js';
import { killDescendants } from '../../tree.js';
import { unwatched } from '../../variables.js';
import { isArmed } from '../../warm/arming.js';
import { wrap, wrapClass } from '../../wrap.js';
import { View } from '../files/view.js';
import { refuseIfSealed } from '../seal.js';
import { stop } from '../stop.js';
import { openedInput } from './files.js';
import type { Command } from './command.js';
import { asFileCommand } from './file-commands.js';
import { isGuardedBrowser, startsOnlyNode } from './kinds.js';
import { permitProgram, type Program } from './permit.js';
import { isOurOwnLook, lookAtProcesses, ownChildren } from './signals.js';

interface Spawning {
  file: string;
  args: string[];
  cwd?: unknown;
  envPairs?: string[];
  stdio?: unknown;
}

const PRELOAD = process.env.AUTOMATION_COVERAGE_PRELOAD ?? '';
const OURS = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => name.startsWith('AUTOMATION_COVERAGE_')),
);
/** This stands in for a program whose start is only pretended. */
const IDLE = ['true'];

/** A test may give a child an environment of its own, and the child still needs the guard and the fault. */
function withGuard(env: Environment, program?: Program): Environment {
  const options = env.NODE_OPTIONS ?? '';
  const place = adapter.place();
  return {
    ...env,
    ...OURS,
    ...(hasReachedAPoint() && { [AFTER_A_POINT]: '1' }),
    ...(program?.takesOrders && { [UNDER_A_PROGRAM]: program.takesOrders }),
    ...(place.file && { [PLACE_VARIABLE]: stringify(place) }),
    NODE_OPTIONS: options.includes(PRELOAD) ? options : `${PRELOAD} ${options}`.trim(),
  };
}

const textOf = (data: unknown, encoding?: unknown): string =>
  typeof data === 'string' || ArrayBuffer.isView(data)
    ? Buffer.from(
        data as string,
        typeof encoding === 'string' ? (encoding as BufferEncoding) : undefined,
      ).toString('latin1')
    : '';

/** What a program is given to read without Node. `undefined` where it is a stream that we cannot see. */
function inputIn(stdio: unknown): string | undefined {
  const [input] = [stdio].flat<unknown[]>();
  const descriptor = typeof input === 'number' ? input : (Object(input) as { fd?: unknown }).fd;
  if (typeof descriptor === 'number') return descriptor > 2 ? openedInput(descriptor) : '';
  return typeof input === 'object' && input ? undefined : '';
}

/** With only a folder, the start goes ahead and needs no watching. */
interface Permit {
  folder: unknown;
  program?: Program;
  instead?: string[];
}

function permit(given: Omit<Command, 'cwd'>, cwd: unknown, input: string | undefined): Permit {
  if (isOurOwnLook() || isGuardedBrowser(given)) return { folder: cwd };
  refuseIfSealed();
  const view = new View();
  const command = { ...given, cwd: view.resolve(pathIn(cwd) || '.') };
  const folder = view.hasCopies ? view.locate(command.cwd) : cwd;
  const onCopies = asFileCommand(command);
  if (onCopies) return { folder, instead: orders.isGuarded ? onCopies : undefined };
  if (startsOnlyNode(command, view)) {
    // The fault and the private copies of a pass are known only to its own thread.
    if (isArmed()) stop('start Node');
    return { folder };
  }
  if (input === undefined && orders.isGuarded)
    stop(`pipe another process into ${command.words[0] ?? ''}`);
  const program = permitProgram(command, view, input ?? '');
  return program
    ? { folder: view.hasCopies ? command.cwd : cwd, program }
    : { folder, instead: IDLE };
}

function follow(child: ChildProcess, program: Program): void {
  const { stdin, stdout } = child;
  child.prependOnceListener('exit', () => program.end());
  wrap(stdout ?? {}, 'push', (proceed, args) => (program.hear(textOf(args[0])), proceed(...args)));
  for (const name of ['write', 'end'])
    wrap(stdin ?? {}, name, (proceed, args) => {
      if (stdin?.writableEnded || stdin?.destroyed) return proceed(...args);
      try {
        const text = textOf(args[0], args[1]);
        if (text) program.feed(text);
        if (name === 'end') program.feed(undefined);
      } catch (error) {
        // It must not see the end of an input that is only a part of the real one.
        lookAtProcesses(() => killDescendants(child.pid));
        stdin?.on('error', () => undefined).destroy(error as Error);
        return false;
      }
      return proceed(...args);
    });
}

export function guardStarts(): void {
  wrap(childProcess.ChildProcess.prototype, 'spawn', (proceed, [given], child) => {
    const options = given as Spawning;
    const env = environmentIn(options.envPairs);
    const command = { words: [options.file, ...options.args.slice(1)], isLine: false, env };
    const { program, instead, folder } = permit(command, options.cwd, inputIn(options.stdio));
    const result = proceed({
      ...options,
      ...(instead && { file: instead[0], args: instead }),
      cwd: folder,
      envPairs: pairsOf(withGuard(env, program)),
    });
    ownChildren.add((child as ChildProcess).pid);
    if (program) follow(child as ChildProcess, program);
    return result;
  });
  onSynchronousStart((words, { env: given = process.env, cwd, input, shell, stdio }, start) => {
    const env = unwatched(given);
    const command = { words, isLine: Boolean(shell), env };
    const { program, instead, folder } = permit(
      command,
      cwd,
      input ? textOf(input) : inputIn(stdio),
    );
    let result: unknown;
    try {
      return (result = start({ cwd: folder, env: withGuard(env, program) }, instead));
    } finally {
      program?.hear(textOf((Object(result) as { stdout?: unknown }).stdout ?? result));
      program?.end();
    }
  });
  if (orders.isGuarded) wrap(process, 'execve', () => stop('replace its own process'));
  wrapClass(workerThreads, 'Worker', ([script, given]) => {
    if (isArmed()) stop('start a thread');
    const { env = process.env, ...options } = Object(given) as { env?: Environment | symbol };
    return [script, { ...options, env: typeof env === 'symbol' ? env : withGuard(unwatched(env)) }];
  });
}
