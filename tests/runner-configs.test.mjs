// One table of configs. For each, the files that we list are those that the real runner lists.
import assert from 'node:assert/strict';
import { exec } from 'node:child_process';
import path from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { findTests, generateTestPlan, scanDiagnostics } from 'automation-coverage-mcp';
import { installed, NEWER, newerNode, OLDER, PROGRAMS, PROJECT } from './support/programs.mjs';

const JEST = { script: 'jest', list: '--listTests --json', read: JSON.parse };
const VITEST = {
  script: 'vitest list',
  list: '--filesOnly --json',
  read: (output) => JSON.parse(output).map(({ file }) => file),
};
const RUNNERS = {
  jest29: { ...JEST, home: OLDER },
  jest30: { ...JEST, home: PROJECT },
  backstage: { ...JEST, home: PROGRAMS, script: 'backstage-cli package test' },
  vitest3: { ...VITEST, home: OLDER },
  vitest4: { ...VITEST, home: PROJECT },
  vitest5: { ...VITEST, home: NEWER, needsNewerNode: true },
  playwright: {
    home: PROJECT,
    header: "import { test as it } from '@playwright/test';\n",
    script: 'playwright test',
    list: '--list --reporter=json',
    read(output) {
      const { config, suites } = JSON.parse(output);
      return suites.map(({ file }) => path.resolve(config.rootDir, file));
    },
  },
};

/** Every project has these, each with one test. */
const TESTS = [
  'src/a.test.js',
  'src/b.spec.ts',
  'src/c.unit.js',
  'src/d.test.mjs',
  'src/E.Spec.js',
  'src/f.slow.test.js',
  'src/__tests__/g.js',
  'src/(shop)/h.test.js',
  'src/old/i.test.js',
  'dist/j.test.js',
  'checks/k.js',
  'checks/l.test.js',
  'packages/a/src/m.test.js',
  'packages/a/src/n.unit.js',
  'packages/a/src/old/o.test.js',
  'packages/b/src/p.test.js',
  'packages/b/src/q.unit.js',
];
const PACKAGES = {
  'packages/a/package.json': { name: 'a' },
  'packages/b/package.json': { name: 'b' },
};

const common = (config) => `module.exports = ${JSON.stringify(config)};`;
const modern = (config) => `export default ${JSON.stringify(config)};`;
const jest = (config, files) => ({ 'jest.config.js': common(config), ...files });
const vitest = (test, files) => ({ 'vitest.config.mjs': modern({ test }), ...files });
const playwright = (configs) => ({
  'playwright.config.mjs': `import { defineConfig } from '@playwright/test';
    export default defineConfig(...${JSON.stringify(configs)});`,
});
const VITEST_TOOLS = "import { configDefaults, defineConfig, mergeConfig } from 'vitest/config';";
const UNITS = { include: ['**/*.unit.js'] };

/** What a row shows, the runners that it is tried under, its files, and what its script adds. */
const TABLE = [
  ['the defaults', 'jest29 jest30 vitest3 vitest4 playwright', { 'playwright.config.js': '' }],
  ['a group in a glob', 'jest30', jest({ testMatch: ['**/*.(test|spec).(j|t)s'] })],
  [
    'extglobs',
    'jest29 jest30',
    jest({ testMatch: ['<rootDir>/src/!(old)/+(*.)test.js', '**/src/!(*.slow|a).test.?(m)js'] }),
  ],
  ['escaped brackets', 'jest30', jest({ testMatch: ['<rootDir>/src/\\(shop\\)/*.js'] })],
  [
    'the last glob decides, and a relative one matches nothing',
    'jest29 jest30',
    jest({
      testMatch: ['**/*.test.js', '!**/old/**', '**/o.test.js', 'checks/k.js', '!<rootDir>/dist/*'],
    }),
  ],
  [
    'patterns and endings',
    'jest30',
    jest({ testRegex: ['\\.(spec|unit)\\.', 'checks/'], moduleFileExtensions: ['js'] }),
  ],
  [
    'rootDir starts at the config file',
    'jest30',
    { 'config/jest.json': { rootDir: '../src', testPathIgnorePatterns: ['<rootDir>/old'] } },
    '--config config/jest.json',
  ],
  [
    'options of the script',
    'jest30',
    { 'config/unit.js': common({ testMatch: ['**/*.test.js'] }) },
    "-c config/unit.js --rootDir packages --testMatch '**/*.unit.js'",
  ],
  [
    'a preset of the repository',
    'jest30',
    jest(
      { preset: './config/preset.js', modulePathIgnorePatterns: ['/packages/b/'] },
      { 'config/preset.js': common({ testRegex: 'unit', modulePathIgnorePatterns: ['/a/'] }) },
    ),
  ],
  [
    'projects that name config files',
    'jest29 jest30',
    jest(
      { projects: ['<rootDir>/config/unit.js', 'packages/*/jest.*.json'] },
      {
        'config/unit.js': common({ rootDir: '../checks', testMatch: ['<rootDir>/k.js'] }),
        'packages/a/jest.unit.json': { testRegex: 'n.unit', projects: ['../b'] },
      },
    ),
  ],
  [
    'projects that are folders or inline',
    'jest30',
    jest(
      {
        rootDir: 'packages',
        projects: ['<rootDir>/*', { testMatch: ['<rootDir>/checks/*'] }, { rootDir: 'src/old' }],
      },
      { 'packages/b/package.json': { name: 'b', jest: { testRegex: 'unit' } } },
    ),
  ],
  [
    "the root's jest key",
    'backstage',
    {
      'package.json': {
        workspaces: ['packages/*'],
        scripts: { test: 'backstage-cli repo test' },
        jest: { testPathIgnorePatterns: ['/old/'], testMatch: ['**/*.unit.js'] },
      },
      'packages/a/package.json': {
        name: 'a',
        backstage: { role: 'node-library' },
        scripts: { test: 'backstage-cli package test' },
      },
      'packages/b/package.json': {
        name: 'b',
        backstage: { role: 'node-library' },
        scripts: { test: 'backstage-cli package test' },
        jest: { testMatch: ['**/q.*.js'] },
      },
    },
  ],

  [
    'groups and negations in globs',
    'vitest4',
    vitest({ include: ['src/**/*.(test|spec).[jt]s', '!**/*.slow.*'], exclude: ['src/old'] }),
  ],
  [
    'merged configs and imported defaults',
    'vitest3 vitest4',
    {
      'base.mjs': modern({ test: { include: ['checks/*'], exclude: ['**/old/**'] } }),
      'vitest.config.mjs': `${VITEST_TOOLS} import base from './base.mjs';
        export default defineConfig(() => mergeConfig(base, { test: {
          include: configDefaults.include, exclude: [...configDefaults.exclude, 'packages/**'] } }));`,
    },
  ],
  [
    'a root that counts from where it starts',
    'vitest4',
    { 'config/unit.mjs': modern({ root: 'packages', test: { include: ['*/src/*.unit.js'] } }) },
    '--config config/unit.mjs',
  ],
  ['a folder in the script', 'vitest4', {}, '--dir packages/a'],
  [
    'extends joins lists',
    'vitest3 vitest5',
    vitest({
      include: ['checks/*'],
      exclude: ['packages/a/**'],
      projects: [{ extends: true, test: { ...UNITS, exclude: ['**/k.js'] } }],
    }),
  ],
  [
    'what an inline project inherits unasked',
    'vitest4 vitest5',
    vitest(
      {
        include: ['checks/*'],
        projects: [
          { test: { name: 'a', root: 'packages/a', include: ['src/*.test.js'] } },
          { test: { name: 'old', include: ['src/old/*'] } },
          { extends: './units.mjs', root: 'packages/b' },
        ],
      },
      { 'units.mjs': modern({ test: UNITS }) },
    ),
  ],
  [
    'a workspace file',
    'vitest3 vitest4',
    vitest(
      { include: ['checks/*'] },
      { 'vitest.workspace.mjs': modern(['packages/*', '!packages/b', { test: UNITS }]) },
    ),
  ],
  [
    'projects that name config files',
    'vitest3 vitest4 vitest5',
    vitest(
      {
        projects: ['packages/*/vitest.*.config.mjs', './vitest.config.mjs'],
        include: ['checks/*'],
      },
      {
        'packages/a/vitest.unit.config.mjs': modern({ test: UNITS }),
        'packages/b/vitest.old.config.mjs': modern({
          test: { root: 'src', include: ['*.test.js'] },
        }),
      },
    ),
  ],
  [
    "a project that re-exports the root's config",
    'vitest3 vitest4',
    vitest(
      { projects: ['./packages/*'], ...UNITS },
      { 'packages/a/vitest.config.mjs': "export { default } from '../../vitest.config.mjs';" },
    ),
  ],
  [
    'projects of a project',
    'vitest4 vitest5',
    vitest(
      { projects: ['packages/a'] },
      { 'packages/a/vitest.config.mjs': modern({ test: { projects: [{ test: UNITS }] } }) },
    ),
  ],
  [
    'tests inside the source',
    'vitest4',
    vitest(
      { include: [], includeSource: ['lib/**/*.js'], exclude: ['**/old.js'] },
      {
        'lib/fee.js':
          "if (import.meta.vitest) { const { it } = import.meta.vitest; it('a', () => {}); }",
        'lib/old.js': "if (import.meta.vitest) import.meta.vitest.it('b', () => {});",
        'lib/tax.js': 'export const tax = 1;',
      },
    ),
  ],

  [
    'a patch replaces lists',
    'playwright',
    playwright([
      { testMatch: ['*.spec.ts'], testIgnore: ['**/a/**'] },
      { testMatch: ['*.UNIT.js'], testIgnore: ['**/b/**'] },
    ]),
  ],
  [
    'a patch merges projects by name',
    'playwright',
    playwright([
      {
        projects: [
          { name: 'a', testDir: 'packages' },
          { name: 'b', testDir: 'src/old' },
        ],
      },
      {
        projects: [
          { name: 'a', testMatch: '*.unit.js' },
          { name: 'c', testDir: 'checks' },
        ],
      },
    ]),
  ],
  [
    'brackets are part of a name, and extglobs are not',
    'playwright',
    playwright([{ testMatch: ['(shop)/*', 'src/!(*.slow|m).test.js'] }]),
  ],
];

function project({ home, header = '', script }, files, options = '') {
  const tests = TESTS.map((file) => [file, `${header}it('runs', () => {});\n`]);
  const manifest = { scripts: { test: `${script} ${options}` } };
  return installed({
    home,
    manifest,
    base: { ...Object.fromEntries(tests), ...PACKAGES, ...files },
  });
}

async function listedByUs(cwd) {
  const { tests } = await findTests({ cwd, fields: ['relativeFilePath'] });
  return tests.map((each) => each.relativeFilePath).sort();
}

async function listedBy({ list, read, needsNewerNode }, cwd) {
  const folders = [needsNewerNode && path.dirname(newerNode()), process.env.PATH];
  const PATH = folders.filter(Boolean).join(path.delimiter);
  const env = { ...process.env, PATH, CI: 'true', NODE_TEST_CONTEXT: undefined };
  const { stdout } = await promisify(exec)(`npm test --silent -- ${list}`, { cwd, env });
  return [...new Set(read(stdout).map((file) => path.relative(cwd, file)))].sort();
}

async function doubtsAbout(cwd) {
  const { diagnostics } = await scanDiagnostics({ cwd });
  return diagnostics.filter(({ code }) => code !== 'file-not-run');
}

describe("we list the runner's own files", { concurrency: 2 }, () => {
  for (const [title, names, files, options] of TABLE)
    for (const name of names.split(' '))
      test(`${name}: ${title}`, async () => {
        const { root } = project(RUNNERS[name], files, options);
        const theirs = await listedBy(RUNNERS[name], root);
        assert.ok(theirs.length > 0);
        assert.deepEqual(await listedByUs(root), theirs);
        assert.deepEqual(await doubtsAbout(root), []);
      });
});

// These programs are not among those that the tests install, so their lists are written out.
describe('the config that a program in front of the runner makes', () => {
  const CASES = [
    [
      'react-scripts test',
      jest({ testRegex: 'unit' }),
      '(shop)/h.test.js __tests__/g.js a.test.js b.spec.ts f.slow.test.js old/i.test.js',
    ],
    [
      "borp --ignore '**/old/**' 'src/*.mjs'",
      { '.borp.yaml': "files: ['src/*/*.test.js']" },
      '(shop)/h.test.js d.test.mjs',
      "import { it } from 'node:test';",
    ],
    [
      'jest',
      {
        'jest.config.js': `const withNext = require('next/jest')({ dir: './' });
          module.exports = async () => ({ ...(await withNext({ testRegex: 'c.unit' })()) });`,
      },
      'c.unit.js',
    ],
  ];
  for (const [script, files, expected, header] of CASES)
    test(script, async () => {
      const { root } = project({ script, header }, files);
      assert.deepEqual(
        await listedByUs(root),
        expected.split(' ').map((file) => `src/${file}`),
      );
      assert.deepEqual(await doubtsAbout(root), []);
    });
});

describe("a config that cannot be followed gives a diagnostic and the runner's defaults", () => {
  const fromPackage = "import made from 'a-package';";
  const CASES = [
    ['an unknown function', 'jest30', { 'jest.config.js': "module.exports = require('a')({});" }],
    ['projects that name nothing', 'jest30', jest({ projects: ['apps/*'] })],
    ['a broken pattern', 'jest30', jest({ testRegex: '(' })],
    ['a broken config', 'jest30', { 'jest.config.js': 'module.exports = {' }],
    ['a missing config', 'jest30', {}, '--config gone.js'],
    ['projects that name nothing', 'vitest4', vitest({ projects: ['apps/*'] })],
    [
      'projects that list each other',
      'vitest5',
      vitest(
        { projects: ['src'] },
        { 'src/vitest.config.mjs': modern({ test: { projects: ['..'] } }) },
      ),
    ],
    ['a missing workspace file', 'vitest3', vitest({ workspace: './gone.mjs' })],
    ['a missing base', 'vitest4', vitest({ projects: [{ extends: './gone.mjs' }] })],
    [
      'an unknown base',
      'vitest4',
      {
        'vitest.config.mjs': `${VITEST_TOOLS} ${fromPackage}
          export default mergeConfig(made, { test: { include: ['checks/k.js'] } });`,
      },
    ],
    [
      "a project's unknown value",
      'playwright',
      {
        'playwright.config.mjs': `${fromPackage}
          export default { testMatch: 'k.js', projects: [{ testMatch: made() }] };`,
      },
    ],
  ];
  for (const [title, name, files, options] of CASES)
    test(`${name}: ${title}`, async () => {
      const { root } = project(RUNNERS[name], files, options);
      assert.ok((await listedByUs(root)).includes('src/a.test.js'));
      const codes = (await doubtsAbout(root)).map(({ code }) => code);
      assert.ok(codes.includes('config-value-unknown'), codes.join());
    });
});

test('a source file with tests inside it still gets a work item', async () => {
  const inside = "if (import.meta.vitest) import.meta.vitest.it('runs', () => fee(1));\n";
  const { root: cwd } = installed({
    manifest: { type: 'module', scripts: { test: 'vitest' } },
    base: vitest({ includeSource: ['src/*.js'] }),
    change: { 'src/fee.js': `export function fee(n) {\n  return n * 2;\n}\n${inside}` },
  });
  assert.deepEqual(await listedByUs(cwd), ['src/fee.js']);
  const { workItems } = await generateTestPlan({ cwd });
  assert.deepEqual(
    workItems.map((item) => item.sourceFile),
    ['src/fee.js'],
  );
});
