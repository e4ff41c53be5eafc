// A process of its own. It reads a run from standard input, and ends that run's whole tree when the run
// exits, when it reads another line, or when its input closes because the caller has died.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import readline from 'node:readline';
import type { Run } from './run.js';
import { killTree, send } from './tree.js';

const input = readline.createInterface({ input: process.stdin });

function environmentOf({ env, preload }: Run, mark: string): NodeJS.ProcessEnv {
  const expand = (value: string): string =>
    value.replace(/\$\{?(\w+)\}?/g, (_, name: string) => process.env[name] ?? '');
  // A test script may extend NODE_OPTIONS or PATH. Our own values are paths, and stay as they are.
  const entries = env.map(([name, value]) => [
    name,
    /^(NODE_OPTIONS|PATH)$/.test(name) ? expand(value) : value,
  ]);
  const given = { ...process.env, ...(Object.fromEntries(entries) as NodeJS.ProcessEnv) };
  const options = [given.NODE_OPTIONS, preload && `--require ${JSON.stringify(preload)}`];
  return {
    ...given,
    NODE_OPTIONS: options.filter(Boolean).join(' '),
    AUTOMATION_COVERAGE_RUN: mark,
  };
}

function supervise(run: Run): void {
  const mark = randomUUID();
  const child = spawn(process.execPath, run.args, {
    cwd: run.cwd,
    env: environmentOf(run, mark),
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  child.stdin.end();
  // Through us, so that a process which escapes cannot hold the caller's pipes open.
  child.stdout.pipe(process.stdout.on('error', () => child.stdout.resume()));
  child.stderr.pipe(process.stderr.on('error', () => child.stderr.resume()));
  let isOrphaned = false;
  const kill = (): void => {
    if (child.pid !== undefined) killTree(child.pid, mark);
  };
  const stop = (): void => {
    if (child.pid !== undefined && run.graceMs > 0 && process.platform !== 'win32')
      send(child.pid, 'SIGINT');
    setTimeout(kill, process.platform === 'win32' ? 0 : run.graceMs).unref();
  };
  input.on('line', stop).on('close', () => {
    isOrphaned = true;
    stop();
  });
  process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', stop);
  child.on('error', (error) => {
    console.error(error.message);
    process.exit(1);
  });
  child.on('exit', (code) => {
    kill();
    if (isOrphaned) fs.rmSync(run.scratch, { recursive: true, force: true });
    process.exitCode = code ?? 1;
    process.stdin.destroy();
    setTimeout(() => process.exit(), 1000).unref();
  });
}

input.once('line', (line) => supervise(JSON.parse(line) as Run));
