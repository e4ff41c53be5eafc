// Tells the engine of a runner's start, and keeps the process waiting, so that all around it stays up.
// crates/runners/src/start.rs explains each key.
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { plain } from '../run/plain.js';
import type { Orders } from './orders.js';

export interface Start {
  runner?: 'jest' | 'vitest' | 'mocha' | 'node' | 'playwright';
  name: string;
  version?: string;
  arguments?: string[];
  call?: object;
  folder?: string;
  isOneOfMany?: boolean;
}

const LOOK_EVERY_MS = 20;
/** An interrupt follows the file `stop`. A process that outlives it ends by itself after this many looks. */
const LOOKS_AFTER_A_STOP = 100;
const INTERRUPTED = 130;

/** A further run is a child of ours, and so would get out of a sandbox. */
function isConfined(orders: Orders): boolean {
  const { uid } = plain.lstatSync(orders.folder);
  const spacesOf = (pid: string): string[] =>
    ['net', 'mnt'].map((name) => plain.readlinkSync(`/proc/${pid}/ns/${name}`));
  if (process.getuid && process.getuid() !== uid) return true;
  try {
    return (
      process.platform === 'linux' &&
      String(spacesOf('self')) !== String(spacesOf(String(orders.given.enginePid)))
    );
  } catch {
    // Our own process cannot be seen from here.
    return fs.existsSync('/proc/self/ns');
  }
}

/** Gives a function that says whether the process may go on. */
function announce(orders: Orders, start: Start): () => boolean {
  const stem = orders.file(`starts/${process.hrtime.bigint()}-${process.pid}`);
  const umask = process.umask(0);
  process.umask(umask);
  const whole = {
    ...{ node: process.execPath, nodeOptions: process.execArgv, program: process.argv[1] ?? '' },
    ...{ arguments: process.argv.slice(2), cwd: process.cwd(), folder: process.cwd(), umask },
    ...{ env: Object.entries(process.env), isOneOfMany: false, isConfined: isConfined(orders) },
    ...start,
  };
  // The variables may hold secrets.
  fs.writeFileSync(`${stem}.draft`, JSON.stringify(whole), { mode: 0o600 });
  fs.renameSync(`${stem}.draft`, `${stem}.start`);
  let looksLeft = LOOKS_AFTER_A_STOP;
  return () => {
    if (fs.existsSync(orders.file('stop'))) looksLeft -= 1;
    if (looksLeft < 0 || !fs.existsSync(orders.folder)) process.exit(INTERRUPTED);
    return fs.existsSync(`${stem}.return`);
  };
}

/** Ends the process with success, if the engine needs a runner that comes later. */
export function hold(orders: Orders, start: Start): never {
  const [mayReturn, nap] = [announce(orders, start), new Int32Array(new SharedArrayBuffer(4))];
  while (!mayReturn()) Atomics.wait(nap, 0, 0, LOOK_EVERY_MS);
  return process.exit(0);
}

/** As `hold`, for a process that may have other work, such as a server for the tests. */
export async function holdAside(orders: Orders, start: Start): Promise<void> {
  const mayReturn = announce(orders, start);
  while (!mayReturn()) await setTimeout(LOOK_EVERY_MS);
}
