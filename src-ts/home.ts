// Every bundle is CommonJS and lies directly in dist/, beside the addon and the helper scripts.
import { createRequire } from 'node:module';

export const DIST = __dirname;

/** Loads a file that is kept out of the bundle, because it is native or seldom needed. */
export const loadBeside = (id: string): unknown => createRequire(__filename)(id);
