// Knows a test runner when a process turns out to be one.
import path from 'node:path';
import { isOfProject } from '../run/plain.js';
import { onRequire, wrap, type Call, type Exports } from '../run/wrap.js';
import { hold, holdAside, type Start } from './hold.js';
import type { Orders } from './orders.js';
import type { Program } from './program.js';

/** These runners cannot be driven. A word is the command that runs tests, where the program has others. */
const UNDRIVEN: Record<string, string | undefined> = {
  ...{
    ava: '',
    tap: '',
    tape: '',
    uvu: '',
    jasmine: '',
    qunit: '',
    '@hapi/lab': '',
    karma: 'start',
  },
  ...{ '@playwright/test': 'test', playwright: 'test', cypress: 'run', '@wdio/cli': '' },
  ...{ '@web/test-runner': '', '@cucumber/cucumber': '' },
};
const NO_RUN = ['--version', '--help', 'init', 'list', 'bench', 'typecheck'];

function startOf(orders: Orders, program: Program): Start | undefined {
  const { file, package: name = '', version, args } = program;
  const { env, execArgv } = process;
  const ofNode = { runner: 'node', name: 'node:test' } as const;
  if (execArgv.includes('--test')) return { ...ofNode, arguments: process.argv.slice(1) };
  if (env.NODE_TEST_CONTEXT) return { ...ofNode, arguments: [file], isOneOfMany: true };
  if (orders.given.tests.includes(file)) return { ...ofNode, arguments: [file] };
  if (NO_RUN.includes(args[0] ?? '')) return undefined;
  if (
    orders.given.wantsSpecs &&
    /^(@playwright\/test|playwright)$/.test(name) &&
    args[0] === 'test'
  )
    return { runner: 'playwright', name, version };
  if (name === 'borp') return { runner: 'node', name };
  if (name === 'mocha' || (name === 'vitest' && /^(vitest|cli.*)$/.test(program.name)))
    return { runner: name, name, version };
  // Before version 24 Jest has no core of its own to be held in.
  if (/^jest(-cli)?$/.test(name) && parseInt(version ?? '') < 24)
    return { runner: 'jest', name, version };
  // This is a worker, and nothing above it was a runner.
  if (env.VITEST && ['vitest', 'tinypool'].includes(name))
    return { name: "a program that calls Vitest's own API" };
  return ['', args[0] ?? ''].includes(UNDRIVEN[name] ?? '-') ? { name } : undefined;
}

/** Jest is taken over as a function, so that any program which calls it runs only once. */
function withHeldJest(orders: Orders, core: Exports, parent: string): Exports {
  const runCLI = async (options: Exports, projects: string[]): Promise<unknown> => {
    if (options.clearCache ?? options.showConfig ?? options.listTests)
      return (core.runCLI as Call)(options, projects);
    const config = typeof options.config === 'string' ? options.config : '{';
    const isOwnFile = !config.startsWith('{') && isOfProject(path.resolve(config));
    if (!orders.given.wantsSpecs)
      await holdAside(orders, {
        runner: 'jest',
        name: 'jest',
        version: (core.getVersion as Call<string>)(),
        call: { options, projects, parent, argv: process.argv },
        // Nx starts Jest in the root, with the config of a project.
        ...(isOwnFile &&
          process.env.NX_TASK_TARGET_PROJECT && { folder: path.resolve(config, '..') }),
      });
    return { results: { success: true, testResults: [] }, globalConfig: {} };
  };
  return { ...core, __esModule: true, runCLI };
}

export function takeOverRunner(orders: Orders, program: Program): void {
  const start = startOf(orders, program);
  if (start && orders.given.wantsSpecs && start.runner !== 'playwright') process.exit(0);
  if (start) hold(orders, start);
  onRequire((request, exported, parent) => {
    if (request === 'mocha' && typeof exported.prototype === 'object')
      wrap(exported.prototype as object, 'run', () =>
        hold(orders, { name: "a program that calls Mocha's own API" }),
      );
    return request === '@jest/core' ? withHeldJest(orders, exported, parent) : undefined;
  });
}
