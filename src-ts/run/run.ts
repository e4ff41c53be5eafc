// Runs what the engine asks for, under a supervisor that outlives this process.
import type * as ChildProcess from 'node:child_process';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { DIST, loadBeside } from '../home.js';

/** crates/base/src/process.rs explains each key. */
export interface Run {
  program:
    | { node: string[] }
    | { script: string }
    | { again: { file: string; arguments: string[]; env: [string, string][]; umask: number } };
  cwd: string;
  env: [string, string][];
  preload: string | null;
  timeoutMs: number;
  graceMs: number;
  scratch: string;
  stop: string | null;
  watch: { discards: { made: string; copies: string } | null; mostBytes: number | null } | null;
}

export interface Usage {
  peakBytes: number;
  isOutOfMemory: boolean;
}

export interface Ended extends Usage {
  exitCode: number | null;
  isTimedOut: boolean;
  stdout: string;
  stderr: string;
  millis: number;
}

const KEPT_CHARS = 20_000;
const NO_USAGE: Usage = { peakBytes: 0, isOutOfMemory: false };

function tailOf(stream: Readable): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    text = (text + chunk).slice(-KEPT_CHARS);
  });
  // The cut may have split a surrogate pair, which JSON cannot carry to Rust.
  return () => Buffer.from(text).toString();
}

export function execute(run: Run, signal?: AbortSignal): Promise<Ended> {
  // Loaded late, since most calls run nothing.
  const { spawn } = loadBeside('node:child_process') as typeof ChildProcess;
  const started = Date.now();
  // Detached, so that it is still there to clean up when a signal ends our process group.
  const supervisor = spawn(process.execPath, [path.join(DIST, 'supervise.cjs')], {
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  const usage = tailOf(supervisor.stdio[3] as Readable);
  const [stdout, stderr] = [tailOf(supervisor.stdout), tailOf(supervisor.stderr)];
  supervisor.stdin.on('error', () => undefined).write(`${JSON.stringify(run)}\n`);

  let isTimedOut = false;
  const stop = (): void => void supervisor.stdin.write('stop\n');
  const timer = setTimeout(() => {
    isTimedOut = true;
    stop();
  }, run.timeoutMs);
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();

  return new Promise((resolve) => {
    const finish = (exitCode: number | null, complaint = ''): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
      const millis = Date.now() - started;
      const used = usage() ? (JSON.parse(usage()) as Usage) : NO_USAGE;
      resolve({
        ...used,
        exitCode,
        isTimedOut,
        stdout: stdout(),
        stderr: stderr() + complaint,
        millis,
      });
    };
    supervisor.on('error', (error) => finish(null, error.message));
    supervisor.on('close', (code) => finish(code));
  });
}
