import Module from 'node:module';
import { loadBeside } from '../home.js';

/** Node 22 added both functions. */
interface CompileCache {
  enableCompileCache?: () => unknown;
  flushCompileCache?: () => void;
}

/** By then a client has listed the tools, so the code for that is compiled and gets saved too. */
const SAVE_AFTER_MS = 1000;

/** Loads a bundle through Node's compile cache, where Node has one. */
export function loadCached(id: string): unknown {
  const { enableCompileCache, flushCompileCache } = Module as CompileCache;
  enableCompileCache?.();
  // Node saves the cache at exit, but a client may end its server with a signal.
  if (flushCompileCache) setTimeout(flushCompileCache, SAVE_AFTER_MS).unref();
  return loadBeside(id);
}
