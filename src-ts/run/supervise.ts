// A process of its own. It reads a run from standard input, and ends that run's whole tree when the run
// exits, when it reads `stop`, or when its input closes because the caller has died. It then removes
// what a guarded run has made for itself.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import readline from 'node:readline';
import { discard } from './discard.js';
import { environmentOf } from './environment.js';
import type { Made } from './guard/made.js';
import { interrupt } from './interrupt.js';
import { Ledger } from './ledger.js';
import type { Run, Usage } from './run.js';
import { killTree, memoryOf, send } from './tree.js';

/** Where the caller reads the run's usage. */
const USAGE_DESCRIPTOR = 3;
/** Outside Linux a look at the processes starts `ps`. */
const LOOK_EVERY_MS = process.platform === 'linux' ? 100 : 500;
const LISTEN_EVERY_MS = 10;
/** A run that has a cap leaves the rest of the memory to the system, whatever that cap is. */
const MOST_OF_THE_MACHINE = 0.9;
const input = readline.createInterface({ input: process.stdin });

function start(run: Run, mark: string): ChildProcessWithoutNullStreams {
  const options = {
    cwd: run.cwd,
    env: environmentOf(run, mark),
    detached: process.platform !== 'win32',
    windowsHide: true,
  };
  const { program } = run;
  if ('node' in program) return spawn(process.execPath, program.node, options);
  if ('script' in program) return spawn(program.script, { ...options, shell: true });
  const umask = process.umask(program.again.umask);
  const child = spawn(program.again.file, program.again.arguments, options);
  process.umask(umask);
  return child;
}

function cleanUp({ made, copies }: { made: string; copies: string }): void {
  for (const entry of new Ledger<Made>(made).news())
    if ('temporary' in entry) discard(entry.temporary);
  discard(copies);
}

function supervise(run: Run): void {
  // A task runner may drop our variables, and yet keeps the path of a script's hook.
  const mark = 'script' in run.program ? run.scratch : randomUUID();
  const child = start(run, mark);
  child.stdin.end();
  // Through us, so that a process which escapes cannot hold the caller's pipes open.
  child.stdout.pipe(process.stdout.on('error', () => child.stdout.resume()));
  child.stderr.pipe(process.stderr.on('error', () => child.stderr.resume()));
  let [isOrphaned, isCutShort] = [false, false];
  const machineBytes = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  const cap = run.watch?.mostBytes ?? null;
  const mostBytes = cap === null ? Infinity : Math.min(cap, machineBytes * MOST_OF_THE_MACHINE);
  const usage: Usage = { peakBytes: 0, isOutOfMemory: false };
  const kill = (): void => {
    if (child.pid !== undefined) killTree(child.pid, mark);
  };
  let interrupted: Promise<void> | undefined;
  const stop = (): void => {
    const isGentle = run.graceMs > 0 && process.platform !== 'win32';
    if (isCutShort) return;
    isCutShort = true;
    if (isGentle && 'script' in run.program) interrupted = interrupt(mark, run.graceMs).then(kill);
    else if (isGentle && child.pid !== undefined) send(child.pid, 'SIGINT');
    setTimeout(kill, isGentle ? run.graceMs : 0).unref();
  };
  const look = (): void => {
    usage.peakBytes = Math.max(usage.peakBytes, memoryOf(child.pid ?? 0));
    usage.isOutOfMemory = usage.peakBytes > mostBytes;
    if (usage.isOutOfMemory) stop();
  };
  const looking = run.watch ? setInterval(look, LOOK_EVERY_MS) : undefined;
  const listening = setInterval(
    () => run.stop && fs.existsSync(run.stop) && stop(),
    LISTEN_EVERY_MS,
  );
  input.on('line', stop);
  input.on('close', () => {
    isOrphaned = true;
    stop();
  });
  process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', stop);
  child.on('error', (error) => {
    console.error(error.message);
    process.exit(1);
  });
  const finish = (code: number | null): void => {
    [looking, listening].forEach((timer) => clearInterval(timer));
    kill();
    if (run.watch?.discards) cleanUp(run.watch.discards);
    fs.write(USAGE_DESCRIPTOR, JSON.stringify(usage), (error) => {
      // Nobody reads it where the caller has died, even if that was only just now.
      if (isOrphaned || error) fs.rmSync(run.scratch, { recursive: true, force: true });
      process.exitCode = code ?? 1;
      process.stdin.destroy();
      setTimeout(() => process.exit(), 1000).unref();
    });
  };
  child.on('exit', (code) => void Promise.resolve(interrupted).then(() => finish(code)));
}

input.once('line', (line) => supervise(JSON.parse(line) as Run));
