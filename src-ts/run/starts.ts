// The ways in which Node starts a child, and the variables that it gets.
import childProcess from 'node:child_process';
import { wrap, type Call } from './wrap.js';

export type Environment = Record<string, string | undefined>;

export interface StartOptions {
  cwd?: unknown;
  env?: Environment;
  input?: string | NodeJS.ArrayBufferView;
  shell?: unknown;
  stdio?: unknown;
}

/** On Windows the name may be in any case. */
export const pathName = (env: Environment): string =>
  Object.keys(env).find((name) => /^path$/i.test(name)) ?? 'PATH';

export const environmentIn = (pairs: string[] = []): Environment =>
  Object.fromEntries(pairs.map((pair) => pair.split(/(?<!^)=(.*)/s, 2))) as Environment;

export const pairsOf = (env: Environment): string[] =>
  Object.entries(env).map(([name, value]) => `${name}=${value ?? ''}`);

/** Makes the start with some options changed, and perhaps of another command. */
type Start = (changes: StartOptions, instead?: string[]) => unknown;

/** `around` is told of each child that is waited for. */
export function onSynchronousStart(
  around: (words: string[], options: StartOptions, start: Start) => unknown,
): void {
  const execFileSync = childProcess.execFileSync as Call;
  for (const name of ['spawnSync', 'execFileSync', 'execSync'])
    wrap(childProcess, name, (proceed, [first, ...rest]) => {
      const words = [String(first), ...(rest.find(Array.isArray) ?? []).map(String)];
      const isOptions = (each: unknown): boolean => Object(each) === each && !Array.isArray(each);
      const given = (rest.find(isOptions) ?? {}) as StartOptions;
      const start: Start = (changes, instead) => {
        const [[program, ...args], options] = [instead ?? words, { ...given, ...changes }];
        if (!instead)
          return name === 'execSync' ? proceed(program, options) : proceed(program, args, options);
        return (name === 'execSync' ? execFileSync : proceed)(program, args, {
          ...options,
          shell: false,
        });
      };
      return around(words, { ...given, shell: name === 'execSync' || given.shell }, start);
    });
}
