// Tells the engine which variables the tests read, so that a stored result ends when one changes.
import { adapter } from './adapters/index.js';
import { tell } from './events.js';
import { isUnderFault, runner } from './orders.js';
import { isProjectFrame } from './reads.js';
import type { Environment } from './starts.js';
import { isArmed } from './warm/arming.js';
import { callers, wrap } from './wrap.js';

/** Node looks the last two up for each module that it loads. `NODE_ENV` is among the inputs of every test. */
const NO_INPUT = /^(AUTOMATION_COVERAGE_|NODE_ENV$|NODE_V8_COVERAGE$|WATCH_REPORT_DEPENDENCIES$)/;
/** These ask how to run and what to print. `debug` goes through all names to find its own. */
const OF_THE_RUNNER =
  /[\\/]node_modules[\\/](@?jest|@?vite|mocha|playwright|tinypool|tinyrainbow|std-env|tsx[\\/]|debug[\\/])/;
const DEEPEST_CALLER = 6;
const DEEPEST_LOADER = 24;
const told = new Set<string>();
const readByTheProject = new Set<string>();
const originals = new WeakMap<object, Environment>();

/** The variables themselves, for our own code, whose reads are no input. */
export const unwatched = (env: Environment): Environment => originals.get(env) ?? env;

/** Whether the project's own code has read a variable, and not only a package. */
export const wasRead = (name: string): boolean => readByTheProject.has(name);

/** Jest loads parts of itself into the sandbox, which ask for colours and for the kind of CI. */
const isJestLoadingItself = (): boolean =>
  callers(DEEPEST_LOADER).some((frame) => frame.includes('requireInternalModule'));

function isForTheTests(isList: boolean, isSandbox: boolean): boolean {
  const frames = callers(DEEPEST_CALLER);
  const [nearest = ''] = frames.filter((frame) => !frame.endsWith(' '));
  if (nearest.includes(' node:')) return false;
  if (OF_THE_RUNNER.test(nearest)) return !isList && frames.slice(0, 3).some(isProjectFrame);
  if (frames.some(isProjectFrame)) return true;
  if (isSandbox) return !isJestLoadingItself();
  // Jest's tests have variables of their own, so here it is a compiler that asks.
  if (runner === 'jest') return false;
  return adapter.place().file !== undefined || adapter.isRepeatable?.() === true;
}

/** Without a name, the list of all names was read. */
function note(name: string | undefined, counts: () => boolean): void {
  const { file } = adapter.place();
  const key = `${file ?? ''} ${name ?? ''}`;
  if (told.has(key) || isUnderFault || isArmed() || NO_INPUT.test(name ?? '') || !counts()) return;
  told.add(key);
  tell({ event: 'read', path: name ?? '', aspect: name ? 'variable' : 'variables', file });
}

/** Nobody can see which of its variables a program other than Node reads. */
export function noteUnseenVariables(env: Environment): void {
  const isOfATest = (): boolean => adapter.place().file !== undefined;
  for (const name of [undefined, ...Object.keys(env)]) note(name, isOfATest);
}

/** `owner` is a `process`. Jest gives each test file a copy of it, in a sandbox. */
export function watchVariables(owner: { env: Environment }, isSandbox = false): void {
  if (isUnderFault) return;
  const { env } = owner;
  const noteName = (name: string | symbol): void => {
    if (typeof name !== 'string') return;
    note(name, () => {
      if (callers(1).some(isProjectFrame)) readByTheProject.add(name);
      return isForTheTests(false, isSandbox);
    });
  };
  owner.env = new Proxy(env, {
    get: (_, name) => (noteName(name), Reflect.get(env, name) as unknown),
    has: (_, name) => (noteName(name), Reflect.has(env, name)),
    getOwnPropertyDescriptor: (_, name) => (
      noteName(name),
      Reflect.getOwnPropertyDescriptor(env, name)
    ),
    ownKeys: () => (note(undefined, () => isForTheTests(true, isSandbox)), Reflect.ownKeys(env)),
    set: (_, name, value) => Reflect.set(env, name, value),
  });
  originals.set(owner.env, env);
  // A proxy cannot be cloned.
  if (!isSandbox)
    wrap(globalThis, 'structuredClone', (proceed, [value, ...rest]) =>
      proceed(originals.has(value as object) ? { ...(value as object) } : value, ...rest),
    );
}
