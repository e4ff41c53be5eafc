// Every runner that verify drives, and projects that are written once for all of them.
import assert from 'node:assert/strict';
import { exec } from 'node:child_process';
import net from 'node:net';
import path from 'node:path';
import { promisify } from 'node:util';
import { withServer } from './client.mjs';
import { processesIn, treeOf } from './processes.mjs';
import { installed, NEWER, newerNode, OLDER, PROJECT, RUNNERS } from './programs.mjs';
import { scratch } from './repository.mjs';

const EXPECT = 'const same = (got, wanted) => expect(got).toEqual(wanted);\n';
const ASSERT = "import assert from 'node:assert';\nconst same = assert.deepStrictEqual;\n";
const JEST = { header: EXPECT };
const VITEST = {
  header: `import { beforeAll, describe, expect, it } from 'vitest';\n${EXPECT}`,
  manifest: { type: 'module', scripts: { test: 'vitest' } },
};
const MOCHA = { header: `${ASSERT}const beforeAll = before;\n` };
const NODE = {
  header: `import { before, describe, it } from 'node:test';\n${ASSERT}const beforeAll = before;\n`,
};
const script = (test, more) => ({ scripts: { test }, ...more });
const LIMIT_LAST = (title, body, ms) => `it('${title}', ${body}, ${ms});`;
const ES_MODULE = { type: 'module' };

/**
 * To test a new runner, add it here. `header` gives its tests `describe`, `it`, `beforeAll` and `same`.
 * `limited` writes a test with a time limit, for one runner of each way to keep such a limit.
 */
export const DRIVEN = {
  'Jest 30 with SWC': { ...RUNNERS.jest, ...JEST, extension: 'ts', limited: LIMIT_LAST },
  'Jest 30 with ES modules': {
    ...JEST,
    manifest: script('NODE_OPTIONS=--experimental-vm-modules jest', {
      ...ES_MODULE,
      jest: { transform: {} },
    }),
  },
  'Jest 29 with ts-jest': {
    ...JEST,
    home: OLDER,
    extension: 'ts',
    manifest: script('jest', { jest: { preset: 'ts-jest' } }),
    base: {
      'tsconfig.json': {
        compilerOptions: {
          esModuleInterop: true,
          isolatedModules: true,
          target: 'es2022',
          module: 'commonjs',
        },
      },
    },
  },
  'backstage-cli': { ...RUNNERS['backstage-cli'], ...JEST, extension: 'ts' },
  'Vitest 3': { ...VITEST, home: OLDER },
  'Vitest 4': { ...VITEST, limited: LIMIT_LAST, extension: 'ts' },
  'Vitest 5': { ...VITEST, limited: LIMIT_LAST, home: NEWER, needsNewerNode: true },
  'Mocha 11 with CommonJS': {
    ...MOCHA,
    limited: (title, body, ms) => `it('${title}', ${body}).timeout(${ms});`,
    manifest: script("mocha 'src/**/*.test.js'"),
    isCommonJs: true,
  },
  'Mocha 12 with ES modules': {
    ...MOCHA,
    home: NEWER,
    needsNewerNode: true,
    manifest: script("mocha 'src/**/*.test.js'", ES_MODULE),
  },
  'node:test with CommonJS': {
    ...NODE,
    limited: (title, body, ms) => `it('${title}', { timeout: ${ms} }, ${body});`,
    manifest: script('node --test'),
    isCommonJs: true,
  },
  'node:test with ES modules': {
    ...NODE,
    manifest: script('node --test', ES_MODULE),
    needsNewerNode: true,
  },
  'node:test with tsx': {
    ...NODE,
    home: NEWER,
    extension: 'ts',
    needsNewerNode: true,
    manifest: script("tsx --test 'src/**/*.test.ts'", ES_MODULE),
  },
};
/** The quickest, for what does not depend on the runner. */
export const QUICK = DRIVEN['Mocha 11 with CommonJS'];

export function asCommonJs(text) {
  const names = [...text.matchAll(/^export (?:async )?(?:function|const) (\w+)/gm)].map(
    (match) => match[1],
  );
  const body = text
    .replaceAll(/^import (?:\* as )?(.+) from (.+);$/gm, 'const $1 = require($2);')
    .replaceAll(/^export /gm, '');
  return names.length > 0 ? `${body}\nmodule.exports = { ${names.join(', ')} };\n` : body;
}

/**
 * A branch that adds `source` as src/fee and `tests` beside it, both written as ES modules. The tests have
 * the source as `m`. With `before`, the base has that text in its place.
 * `temporary` is the project's own temporary folder.
 */
export function drivenProject(runner, { before, source, tests, base, others = {}, manifest }) {
  const { extension = 'js', home = PROJECT } = runner;
  const written = runner.isCommonJs ? asCommonJs : (text) => text;
  const testFile = (body, from) =>
    written(
      `${runner.header}import * as m from '${from}${extension === 'js' ? '.js' : ''}';\n${body}\n`,
    );
  const change = {
    [`src/fee.${extension}`]: written(source),
    [`src/fee.test.${extension}`]: testFile(tests, './fee'),
  };
  for (const [folder, body] of Object.entries(others))
    change[`${folder}/fee.test.${extension}`] = testFile(
      body,
      path.posix.relative(folder, 'src/fee'),
    );
  const repo = installed({
    home,
    manifest: { ...runner.manifest, ...manifest },
    base: { ...runner.base, ...base, ...(before && { [`src/fee.${extension}`]: written(before) }) },
    change,
  });
  const temporary = scratch();
  const folders = [runner.needsNewerNode && path.dirname(newerNode()), process.env.PATH];
  const env = { TMPDIR: temporary, PATH: folders.filter(Boolean).join(path.delimiter) };
  const test = `src/fee.test.${extension}`;

  async function runPlainly() {
    const options = {
      cwd: repo.root,
      env: { ...process.env, ...env, CI: 'true', NODE_TEST_CONTEXT: undefined },
    };
    await promisify(exec)('npm test', options).catch((error) =>
      assert.fail(error.stdout + error.stderr),
    );
  }

  /** Calls `work` with a server, and then holds the project to what it was. */
  async function harmless(work) {
    const before = treeOf(repo.root);
    const result = await withServer({ env }, work);
    assert.deepEqual(treeOf(repo.root), before);
    assert.deepEqual(processesIn(repo.root), []);
    return result;
  }
  const verify = (args) =>
    harmless(({ call }) => call('verify_tests', { cwd: repo.root, timeoutMs: 600_000, ...args }));
  return { ...repo, temporary, env, test, runPlainly, harmless, verify };
}

/** `symbol outcome` for each fault, in the order of the lines. */
export const outcomesOf = ({ faults }) =>
  faults.toSorted((a, b) => a.line - b.line).map(({ symbol, outcome }) => `${symbol} ${outcome}`);

/** What the guard stopped, in the order of the lines. */
export const stoppedActs = ({ faults }) =>
  faults
    .toSorted((a, b) => a.line - b.line)
    .flatMap(({ hint }) => /^The guard stopped.*?`(.*?)`/.exec(hint)?.[1] ?? []);

/** Leaves a line only its wrong value, since each further fault costs runs and shows nothing new. */
export const ONE_FAULT = '// dismiss-fault arithmetic, number: One is enough.';
export const DOUBLE = `export function double(n) {\n  return n * 2; ${ONE_FAULT}\n}\n`;
export const NODE_MODULES = ['fs', 'net', 'os', 'path', 'child_process']
  .map((name) => `import ${name} from 'node:${name}';\n`)
  .join('');

/** A function that does `act` only when it is asked to, or when a fault takes that condition away. */
export const guarded = (name, act) =>
  `export function ${name}(isAsked) {\n  if (isAsked) {\n    ${act};\n  }\n}\n`;

/** A server that is none of the tests' business. */
export async function bystander(context) {
  const seen = [];
  const server = net.createServer((socket) => seen.push(socket.destroy()));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  context.after(() => server.close());
  return { seen, port: server.address().port };
}

/** Where a server is disposable, no run may be ended halfway, so each file starts with a run that has no guard. */
export const PLAIN_RUN_FIRST = { '.automation-coverage.yaml': 'disposable: ["localhost:1"]\n' };
