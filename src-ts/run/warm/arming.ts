// Once a warm process has run a fault, nothing that the test file does is trusted again. That holds for its
// timers and promises too, which may outlive the file.
import { AsyncLocalStorage } from 'node:async_hooks';

export interface Arming {
  isArmed: boolean;
}

const ofCallback = new AsyncLocalStorage<Arming>();
let current: Arming | undefined;

export function isArmed(): boolean {
  return current?.isArmed === true || ofCallback.getStore()?.isArmed === true;
}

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
