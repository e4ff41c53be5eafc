// The environment that a run starts with.
import path from 'node:path';
import { upFrom } from './plain.js';
import type { Run } from './run.js';

/** As a package manager sets it for a script. Our own Node comes last, for a client that gives a bare `PATH`. */
function scriptPath(cwd: string): string {
  const bins = [...upFrom(cwd)].map((dir) => path.join(dir, 'node_modules', '.bin'));
  return [...bins, process.env.PATH, path.dirname(process.execPath)]
    .filter(Boolean)
    .join(path.delimiter);
}

/** `mark` is what the run's processes are later found by. */
export function environmentOf(
  { program, cwd, env, preload }: Run,
  mark: string,
): NodeJS.ProcessEnv {
  const given = Object.fromEntries(env);
  const all: NodeJS.ProcessEnv = { ...process.env, ...given, AUTOMATION_COVERAGE_RUN: mark };
  if ('script' in program)
    all[Object.keys(all).find((name) => /^path$/i.test(name)) ?? 'PATH'] = scriptPath(cwd);
  if (preload) {
    all.AUTOMATION_COVERAGE_PRELOAD = `--require ${JSON.stringify(preload)}`;
    all.NODE_OPTIONS = `${all.AUTOMATION_COVERAGE_PRELOAD} ${all.NODE_OPTIONS ?? ''}`.trim();
    delete all.AUTOMATION_COVERAGE_PLACE;
  }
  return Object.fromEntries(
    Object.entries(all).filter(([name]) => given[name] !== '' || name === 'NODE_OPTIONS'),
  );
}
