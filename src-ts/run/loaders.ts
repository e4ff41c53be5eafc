// Sees which of the project's files Node's module loaders read.
import fs from 'node:fs';
import Module from 'node:module';
import { isOfProject, pathIn } from './plain.js';
import { callers, wrap } from './wrap.js';

/**
 * Node's loaders read through `fs`, below any hook that compiles the text. A hook for CommonJS may read the
 * file itself, so every read counts between the start of its load and its compilation.
 * `onLoad` may give another file, which the loader then reads in its place. `other` matches the frame of a further loader.
 */
export function watchLoaders(onLoad: (file: string) => string | undefined, other?: RegExp): void {
  let loading: string | undefined;
  wrap(Module.prototype, 'load', (proceed, args) => {
    loading = String(args[0]);
    try {
      return proceed(...args);
    } finally {
      loading = undefined;
    }
  });
  wrap(Module.prototype, '_compile', (proceed, args) => {
    loading = undefined;
    return proceed(...args);
  });

  const isLoader = (): boolean => {
    const caller = callers(2).find((frame) => !frame.endsWith(' node:fs')) ?? '';
    return caller.includes(' node:internal/modules/') || other?.test(caller) === true;
  };
  const readers = [
    [fs, 'readFileSync'],
    [fs, 'openSync'],
    [fs.promises, 'readFile'],
  ] as const;
  for (const [owner, name] of readers)
    wrap(owner, name, (proceed, [given, ...rest]) => {
      const file = pathIn(given);
      const mayMatter = file !== undefined && isOfProject(file);
      if (!mayMatter || !(file === loading || isLoader())) return proceed(given, ...rest);
      return proceed(onLoad(file) ?? given, ...rest);
    });
}
