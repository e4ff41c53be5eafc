// What the machine has to spare for a warm run.
import os from 'node:os';
import { orders } from '../orders.js';
import { now } from '../timers.js';

/** A copy also needs its runner's main process, and room to grow. */
const SIZES_FOR_A_COPY = 3;
/** A look reads several files of the system, which takes longer than many a pass. */
const LOOK_EVERY_MS = 1000;

// Taken before any test can mock them.
const { freemem, totalmem } = os;
const { memoryUsage, platform } = process;
const availableMemory = (process as Partial<NodeJS.Process>).availableMemory ?? freemem;
let last = { at: -Infinity, hasRoom: false };

/** The workers of a runner whose project has not chosen their number. */
export const workersToFill = (): number | undefined =>
  orders.warm?.fillsCores ? os.availableParallelism() : undefined;

/** A warm run that follows a plain one has no more workers than Jest gives that one by itself. */
export const mostWorkers = (): number =>
  orders.warm === null ? Infinity : (workersToFill() ?? Math.max(1, os.availableParallelism() - 1));

/**
 * Jest leaves one core free, so on two cores its default looks like a project's choice of one worker. While `read`
 * runs in a warm run, the machine seems to have one more.
 */
export async function withASpareCore(read: () => unknown): Promise<unknown> {
  if (orders.warm === null) return read();
  const real = { availableParallelism: os.availableParallelism, cpus: os.cpus };
  Object.assign(os, {
    availableParallelism: () => real.availableParallelism() + 1,
    cpus: () => [...real.cpus(), ...real.cpus().slice(0, 1)],
  });
  try {
    return await read();
  } finally {
    Object.assign(os, real);
  }
}

export function hasRoomForACopy(): boolean {
  if (now() - last.at > LOOK_EVERY_MS) {
    // macOS counts its cache of files as used.
    const free = platform === 'darwin' ? totalmem() / 4 : availableMemory();
    last = { at: now(), hasRoom: free > SIZES_FOR_A_COPY * memoryUsage.rss() };
  }
  return last.hasRoom;
}
