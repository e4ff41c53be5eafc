// Mocha loads all of its files in one process before any test runs. This tells their loads apart, as far as they are CommonJS.
import Module, { createRequire } from 'node:module';
import { isOfProject } from '../plain.js';
import { wrap } from '../wrap.js';
import { isArmed } from './arming.js';

const { cache } = createRequire(__filename);
/** The project's modules that are being evaluated, with the innermost last. */
const evaluating: NodeJS.Module[] = [];
/** For each switch, the modules whose evaluation got to it. `undefined` stands for any other way there. */
const reachers = new Map<number, Set<string | undefined>>();
/** The modules that the runner itself has loaded. */
const entries: NodeJS.Module[] = [];
/** Any test may use what these have made. */
const makersOfGlobals: NodeJS.Module[] = [];

const countGlobals = (): number => Reflect.ownKeys(globalThis).length;

export function watchLoads(): void {
  let globals = countGlobals();
  function noteNewGlobals(): void {
    const now = countGlobals();
    if (now !== globals) makersOfGlobals.push(...evaluating.slice(-1));
    globals = now;
  }
  wrap(Module.prototype, '_compile', (proceed, args, self) => {
    if (isArmed() || !isOfProject(String(args[1]))) return proceed(...args);
    noteNewGlobals();
    if (evaluating.length === 0) entries.push(self as NodeJS.Module);
    evaluating.push(self as NodeJS.Module);
    try {
      return proceed(...args);
    } finally {
      noteNewGlobals();
      evaluating.pop();
    }
  });
}

export function noteReacher(point: number): void {
  reachers.set(point, (reachers.get(point) ?? new Set()).add(evaluating.at(-1)?.filename));
}

/** The files of these modules, and of all in the project that they have required. */
function filesUnder(modules: (NodeJS.Module | undefined)[]): Set<string | undefined> {
  const all = new Set(modules.filter((it) => it !== undefined));
  for (const { children } of all)
    for (const child of children) if (isOfProject(child.id)) all.add(child);
  return new Set([...all].map(({ filename }) => filename));
}

/** For a test file, finds the switches that were reached only by the evaluation of modules which it does not need, and others do. */
export function switchesOfOthers(testFiles: string[]): (file: string) => number[] {
  const setUps = entries.filter(({ filename }) => !testFiles.includes(filename));
  const shared = filesUnder([...setUps, ...makersOfGlobals]);
  const ofTests = filesUnder(testFiles.map((each) => cache[each]));
  return (file) => {
    if (!cache[file]) return [];
    const own = filesUnder([cache[file]]);
    const isOfOthers = (module: string | undefined): boolean =>
      ofTests.has(module) && !shared.has(module) && !own.has(module);
    return [...reachers].filter(([, by]) => [...by].every(isOfOthers)).map(([point]) => point);
  };
}
