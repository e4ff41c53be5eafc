// Once a warm process has run a fault, nothing that the test file does is trusted again. That holds for its
// timers and promises too, which may outlive the file.
import { AsyncLocalStorage } from 'node:async_hooks';

export interface Arming {
  isArmed: boolean;
  /** The pass that is under way, or else the last one. */
  pass?: { reloads: boolean };
}

const ofCallback = new AsyncLocalStorage<Arming>();
let current: Arming | undefined;

/** A timer that an earlier file has left belongs to that file. */
export function currentArming(): Arming | undefined {
  const started = ofCallback.getStore();
  if (started?.isArmed) return started;
  return current?.isArmed ? current : undefined;
}

export const isArmed = (): boolean => currentArming() !== undefined;

/** These are called as a loaded file is about to make its first pass. */
export const beforeFirstPass: (() => void)[] = [];

/** For a process that ends with its test file. */
export function armWith(arming: Arming): void {
  current = arming;
}

/** For a process that goes on to other test files. */
export async function armDuring<Result>(
  arming: Arming,
  work: () => Promise<Result>,
): Promise<Result> {
  current = arming;
  try {
    return await ofCallback.run(arming, work);
  } finally {
    current = undefined;
  }
}
