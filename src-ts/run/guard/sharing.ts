// Whether a second run of the same tests could get in the way of this one. If so, the engine starts none.
import { adapter } from '../adapters/index.js';
import { tell } from '../events.js';

let isTold = false;

export function noteShared(): void {
  if (!isTold) tell({ event: 'exclusive' });
  isTold = true;
}

/** Outside a test file, it is the runner that writes a cache or starts a tool. */
export function noteSharedByTests(): void {
  if (adapter.place().file) noteShared();
}
