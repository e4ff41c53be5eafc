// Node's module loaders look for a file without `fs`, and so would not find one that exists only in private.
import Module from 'node:module';
import { fileURLToPath } from 'node:url';
import { statOf } from '../../plain.js';
import { quietly, wrap } from '../../wrap.js';
import { View } from './view.js';

type Next = (specifier: string, context: object) => unknown;

/** Node 22.15 and later. */
const { registerHooks } = Module as unknown as {
  registerHooks?: (hooks: {
    resolve: (specifier: string, context: { parentURL?: string }, next: Next) => unknown;
  }) => void;
};
const ENOENT = -2;
let isHooked = false;

/** A hook slows every import, so it is there only once a module may need it. */
export function findPrivateEsModules(file: string): void {
  if (isHooked || /\.(txt|log|md|html|csv|ya?ml|db|sqlite)$/.test(file) || statOf(file)) return;
  isHooked = true;
  registerHooks?.({
    resolve(specifier, context, next) {
      try {
        return next(specifier, context);
      } catch (error) {
        const { code, url = '' } = error as { code?: string; url?: string };
        if (code !== 'ERR_MODULE_NOT_FOUND' || !url.startsWith('file:')) throw error;
        const view = new View();
        if (!view.stat(view.resolve(fileURLToPath(url)))?.isFile()) throw error;
        return { url, shortCircuit: true };
      }
    },
  });
}

export function findPrivateModules(): void {
  quietly(() =>
    wrap(Module, '_stat', (proceed, args) => {
      const view = new View();
      const file = view.hasCopies ? view.resolve(String(args[0])) : undefined;
      if (file === undefined || !view.differsAt(file)) return proceed(...args);
      const stats = view.stat(file);
      return stats ? Number(stats.isDirectory()) : ENOENT;
    }),
  );
}
