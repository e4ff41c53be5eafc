// Hands the served text to a dev server: that of Vite, Rspack or webpack. A build gets none, since it would leave
// that text on the disk.
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { orders } from '../orders.js';
import { isOfProject, pathIn, realPath, statOf } from '../plain.js';
import { noteRead } from '../reads.js';
import { servedText } from '../serving.js';
import { callers, onRequire, wrap, type Exports } from '../wrap.js';
import { fitForAWorker } from './page.js';
import { PASSES_FOLDER } from './playwright/roles.js';

export interface Bundler {
  /** It ends once a page would get the present text of these files, and at once where there are none. */
  refresh(files: string[]): Promise<void>;
}

interface Hook<Argument> {
  tap(name: string, work: (argument: Argument) => void): void;
  taps?: unknown[];
}

interface Compiler {
  rspack?: object;
  options: { module: { rules: object[] }; cache?: unknown; experiments?: { cache?: unknown } };
  hooks: {
    watchRun: Hook<Compiler>;
    assetEmitted: Hook<unknown>;
    failed: Hook<unknown>;
    done: Hook<{ compilation: { fileDependencies: Iterable<string> } }>;
  };
  outputFileSystem?: object;
}

interface LoaderContext {
  resourcePath: string;
  resourceQuery: string;
  addDependency(file: string): void;
}

/** Vite tells its plugins of a change before it drops the module, and says to nobody when it is done. */
const VITE_CHANGE_MS = 50;
const LOOK_EVERY_MS = 20;
/** The engine finds out by itself where a text has not arrived. */
const LONGEST_REBUILD_MS = 120_000;

/** Vite's optimizer writes here through another program, which sees no private copy. It gets no served text. */
export const isOfVite = (file: string): boolean =>
  /[\\/]\.vite(-temp)?([\\/]|$)|\.timestamp-\d+[-\w]*\.mjs$/.test(file);

export function textForAPage(file: string): string | undefined {
  const text = servedText(file);
  return text && fitForAWorker(text, file);
}

function watchVite(onServing: (bundler: Bundler) => void): void {
  const watchers = new Set<EventEmitter>();
  const bundler = {
    async refresh(files: string[]): Promise<void> {
      for (const watcher of watchers) files.forEach((file) => watcher.emit('change', file));
      if (files.length > 0) await setTimeout(VITE_CHANGE_MS);
    },
  };
  wrap(EventEmitter.prototype, 'on', (proceed, args, self) => {
    const isOfAWatcher = args[0] === 'change' && 'getWatched' in Object(self);
    if (isOfAWatcher && /[\\/](rolldown-)?vite[\\/]/.test(callers(1).join()))
      watchers.add(self as EventEmitter);
    return proceed(...args);
  });
  wrap(fs.promises, 'readFile', (proceed, args) => {
    const file = pathIn(args[0]);
    const isLoading = file && isOfProject(file) && callers(1)[0]?.startsWith('loadAndTransform ');
    if (!isLoading) return proceed(...args);
    onServing(bundler);
    const text = textForAPage(file);
    return text === undefined ? proceed(...args) : Promise.resolve(text);
  });
}

/** A loader depends on this file, which is written to have the source built again. */
const bellOf = (file: string): string =>
  path.join(PASSES_FOLDER, `bell-${process.pid}-${Object.keys(orders.served).indexOf(file)}`);
/** The served files that a loader has been asked for, and those of them that wait to be built again. */
const [bundled, stale] = [new Set<string>(), new Set<string>()];
let isInMemory = false;

/** Rspack and webpack call it as a loader. */
export function bundlerLoader(this: LoaderContext, source: string): string {
  const file = realPath(this.resourcePath) ?? this.resourcePath;
  if (!isInMemory || this.resourceQuery.includes('raw')) return source;
  bundled.add(file);
  stale.delete(file);
  this.addDependency(bellOf(file));
  return textForAPage(file) ?? source;
}

function takeHold(compiler: Compiler, onServing: (bundler: Bundler) => void): void {
  const { options, hooks } = compiler;
  const loader = path.join(__dirname, 'bundler-loader.cjs');
  const include = (file: string): boolean => file in orders.served;
  // Of the loaders that come before all others, the last runs first.
  options.module.rules.push({ enforce: 'pre', include, loader });
  Object.keys(orders.served).forEach((file) => writeLongAgo(bellOf(file)));
  // Rspack's cache on the disk would keep the served text. That of webpack tells modules apart by their loaders.
  for (const owner of compiler.rspack ? [options, options.experiments ?? {}] : [])
    if (typeof owner.cache === 'object') owner.cache = false;
  let isBuilding = true;
  const bundler = {
    async refresh(files: string[]): Promise<void> {
      const end = Date.now() + LONGEST_REBUILD_MS;
      for (const file of files.filter((each) => bundled.has(each))) {
        stale.add(file);
        fs.writeFileSync(bellOf(file), String(end));
      }
      while (isBuilding || (stale.size > 0 && Date.now() < end)) await setTimeout(LOOK_EVERY_MS);
    },
  };
  hooks.watchRun.tap('automation-coverage', () => {
    const alsoWrites = Boolean(hooks.assetEmitted.taps?.length);
    isInMemory = '__vol' in (compiler.outputFileSystem ?? {}) && !alsoWrites;
    isBuilding = true;
    if (isInMemory) onServing(bundler);
  });
  hooks.failed.tap('automation-coverage', () => (isBuilding = false));
  hooks.done.tap('automation-coverage', ({ compilation }) => {
    for (const file of compilation.fileDependencies)
      if (statOf(file)?.isFile()) noteRead(file, 'content');
    isBuilding = false;
  });
}

function watchCompilers(onServing: (bundler: Bundler) => void): void {
  const taken = new WeakSet<object>();
  const take = (exported: Exports): void => {
    const { prototype } = Object(exported.Compiler) as { prototype?: object };
    if (!prototype || taken.has(prototype)) return;
    taken.add(prototype);
    wrap(prototype, 'watch', (proceed, args, self) => {
      takeHold(self as Compiler, onServing);
      return proceed(...args);
    });
  };
  onRequire((request, exported, parent) => {
    const isWebpack = /(^|[\\/])webpack([\\/]lib[\\/]index\.js)?$/.test(request);
    const isRspack = /@rspack[\\/]core([\\/]dist[\\/]index\.js)?$/.test(request);
    if (isRspack || (isWebpack && !/[\\/]webpack[\\/]lib[\\/]/.test(parent))) take(exported);
    // From version 2 on Rspack is an ES module, and only its addon is required.
    if (request === '@rspack/binding')
      import(pathToFileURL(path.join(parent, '../index.js')).href).then(take, () => undefined);
    return undefined;
  });
}

/** A watcher takes a new file for one that has changed since the build began. */
function writeLongAgo(file: string): void {
  fs.writeFileSync(file, '');
  fs.utimesSync(file, 0, 1);
}

/** `onServing` is called, again and again, once a bundler is known to serve the project from memory. */
export function watchBundlers(onServing: (bundler: Bundler) => void): void {
  watchVite(onServing);
  watchCompilers(onServing);
}
