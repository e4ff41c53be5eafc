// Whether a second run of the same tests could get in the way of this one. If so, the engine starts none.
import { adapter } from '../adapters/index.js';
import { tell } from '../events.js';
import { wrap } from '../wrap.js';

/** The addons that only compile code, and SQLite, whose files the guard sees. */
const KNOWN_ADDONS = /swc|rollup|rolldown|oxc|lightningcss|resolver|sqlite/i;
let isTold = false;

export function noteShared(): void {
  if (!isTold) tell({ event: 'exclusive' });
  isTold = true;
}

/** Outside a test file, it is the runner that writes a cache or starts a tool. */
export function noteSharedByTests(): void {
  if (adapter.place().file) noteShared();
}

/** The guard cannot see what an addon talks to. */
export function watchAddons(): void {
  wrap(process, 'dlopen', (proceed, args) => {
    if (!KNOWN_ADDONS.test(String(args[1]))) noteSharedByTests();
    return proceed(...args);
  });
}
