// Our list of tests against each real runner's own, and our commands against what they run.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { findTests } from 'automation-coverage-mcp';
import { NEWER, PROJECT } from './support/programs.mjs';
import { repository } from './support/repository.mjs';

const FIELDS = [
  'relativeFilePath',
  'suitePath',
  'title',
  'state',
  'hasDynamicTitle',
  'framework',
  'tags',
  'projects',
];

function project(files, home = PROJECT) {
  const { root } = repository({ base: { '.gitignore': 'node_modules\nout.json\n', ...files } });
  fs.symlinkSync(path.join(home, 'node_modules'), path.join(root, 'node_modules'));
  return root;
}

/** Runs a command that writes out.json, and gives what it wrote. */
function report(root, command) {
  const env = {
    ...process.env,
    NODE_TEST_CONTEXT: undefined,
    PLAYWRIGHT_JSON_OUTPUT_NAME: 'out.json',
  };
  const { stdout, stderr } = spawnSync(command, { cwd: root, shell: true, encoding: 'utf8', env });
  const file = path.join(root, 'out.json');
  assert.ok(
    fs.existsSync(file),
    `${command} wrote no report; is its runner installed?\n${stdout}${stderr}`,
  );
  const written = JSON.parse(fs.readFileSync(file, 'utf8'));
  fs.rmSync(file);
  return written;
}

/** `list` turns the runner's report into the rows that `row` makes of our records. */
async function compare({ framework, files, command, flags, list, row, changed, reached, home }) {
  const cwd = project(files, home);
  const { tests, scanErrors } = await findTests(
    { cwd, expandCases: true, fields: FIELDS, limit: 1000 },
    { maxAnswerChars: 1e7 },
  );
  assert.equal(scanErrors, 0);
  assert.deepEqual(
    tests.filter((each) => each.hasDynamicTitle || each.framework !== framework),
    [],
  );
  const theirs = list(report(cwd, `${command} ${flags}`), cwd).sort();
  assert.ok(theirs.length > 5);
  assert.deepEqual(tests.flatMap(row).sort(), theirs);

  const { commands } = await findTests({ cwd, related: [changed] });
  assert.deepEqual(
    commands.map((each) => [each.cwd, each.files]),
    [['.', [reached]]],
  );
  const expected = tests.filter((each) => each.relativeFilePath === reached).flatMap(row);
  const withReport =
    framework === 'node'
      ? commands[0].command.replace('--test', `--test ${flags}`)
      : `${commands[0].command} ${flags}`;
  assert.deepEqual(list(report(cwd, withReport), cwd).sort(), expected.sort());
}

const OFF = { skip: 'off', fixme: 'off', todo: 'todo' };
const name = ({ suitePath, title }) => [...suitePath, title];
const jestRow = (each) =>
  `${each.relativeFilePath}: ${name(each).join(' > ')}: ${OFF[each.state] ?? 'on'}`;

function jestList({ testResults }, root) {
  const state = { pending: 'off', skipped: 'off', todo: 'todo' };
  return testResults.flatMap((file) =>
    file.assertionResults.map(
      (each) =>
        `${path.relative(root, file.name)}: ${[...each.ancestorTitles, each.title].join(' > ')}: ${state[each.status] ?? 'on'}`,
    ),
  );
}

/** Loops and helpers, which read alike under every runner. */
const LOOPS = `
const ok = () => {};
describe('loops', () => {
  for (const size of SIZES) it(\`fits \${size.toUpperCase()}\`, ok);
  for (let n = 3; n > 0; n--) { if (n === 2) continue; it('counts ' + n, ok); }
  Object.entries({ b: 1, a: 2, 1: 3 }).forEach(([key, value], index) => it(\`\${index}: \${key}=\${value * 2}\`, ok));
  const rows = [];
  SIZES.filter((size) => size !== 's').map((size) => rows.push({ size, price: size.length }));
  for (const { size, price = 0, tax = 0.5 } of [...rows, { size: 'xxl' }]) it([size, price, tax].join('/'), ok);
  function behaves(kind) { describe(kind, () => { it('works', ok); }); }
  behaves('cart');
  try { throw new Error('caught'); } catch {}
  behaves('order');
  if (SIZES.length > 9) it('is never declared', ok);
});
`;

const TABLES = `
it.each([[1, 'a'], [2.5, 'b']])('row %# has %s and %s', ok);
it.each(SIZES)('size %s', ok);
it.each([[1.9, 2, 3.5]])('%i %d %f', ok);
it.each([[{ b: [1], a: null }], ['x'], [undefined]])('json %j', ok);
it.each([{ name: 'tea', box: { n: 2 } }, { name: '', box: { n: -1 } }])('$name in $box.n of $box', ok);
it.each\`
  a    | b
  \${1} | \${'x'}
  \${2} | \${true}
\`('template $a $b', ok);
describe.each([['a', 1], ['b', 2]])('group %s', (letter, n) => it(\`has \${letter}\${n}\`, ok));
describe.skip('skipped', () => it('inside', ok));
it.skip('skipped alone', ok);
it.todo('later');
it('twice', ok);
it('twice', ok);
`;

test('Jest', () =>
  compare({
    framework: 'jest',
    command: 'npx jest',
    flags: '--json --outputFile=out.json',
    list: jestList,
    row: jestRow,
    changed: 'src/tax.js',
    reached: 'src/__tests__/tax.js',
    files: {
      'package.json': { scripts: { test: 'jest' } },
      'jest.config.js': `const base = { testPathIgnorePatterns: ['/legacy/'] };
        module.exports = { ...base, roots: ['<rootDir>/src'], moduleNameMapper: { '^@/(.*)$': '<rootDir>/src/$1' } };`,
      'src/sizes.js': "exports.SIZES = Object.freeze(['s', 'm', 'xl']);",
      'src/tax.js': '',
      'src/cart.test.js': `const { SIZES } = require('@/sizes'); ${LOOPS} ${TABLES}
        it.each([['a"b', [1, { z: 1 }], { b: 1, a: {} }]])('pretty %p %p %p', ok);
        it.each([[{ a: 1, b: { c: 2 } }, [1, 'x']]])('inspect %s %s %s', ok);
        it.each([[1]])('number %$, 100%%', ok);
        class Cart {}
        describe(Cart, () => { xit('crossed', ok); it.failing('fails', () => { throw new Error(); }); });`,
      'src/__tests__/tax.js':
        "const { test: check } = require('@jest/globals'); require('@/tax'); check('renamed', () => {});",
      'src/legacy/old.test.js': "it('ignored', () => {});",
      'other/outside.test.js': "it('outside the roots', () => {});",
    },
  }));

test('Vitest', () =>
  compare({
    framework: 'vitest',
    command: 'npx vitest run',
    flags: '--reporter=json --outputFile=out.json',
    list: jestList,
    row: jestRow,
    changed: 'src/tax.ts',
    reached: 'test/tax.check.ts',
    files: {
      'package.json': { type: 'module', scripts: { test: 'vitest' } },
      'vitest.config.ts': `import { fileURLToPath } from 'node:url';
        import { configDefaults, defineConfig } from 'vitest/config';
        export default defineConfig(() => ({
          resolve: { alias: { '~': fileURLToPath(new URL('./src', import.meta.url)) } },
          test: { include: ['test/**/*.check.ts'], exclude: [...configDefaults.exclude, 'test/slow'] },
        }));`,
      'src/index.ts': "export * from './types'; export * from './sizes.js';",
      'src/types.ts': 'export type Size = string;',
      'src/sizes.ts':
        "enum Size { S = 's', M = 'm' } export const SIZES = [...Object.values(Size), 'xl'] as const;",
      'src/tax.ts': '',
      'test/fixture.ts':
        "import { test } from 'vitest'; export const cartTest = test.extend({ cart: 1 });",
      'test/cart.check.ts': `import { describe, it } from 'vitest'; import { SIZES } from '~/index'; ${LOOPS} ${TABLES}
        it.each([[1, 2], 3])('mixed %s', ok);
        it.for([[1, 'a']])('for %i $1', ok);
        it.skipIf(SIZES.length > 1)('skipped if', ok);
        it.runIf(true)('run if', ok);
        it('by option', { skip: true }, ok);
        it('without a body');`,
      'test/tax.check.ts':
        "import '~/tax'; import { cartTest } from './fixture'; cartTest('extended', ({ cart }) => {});",
      'test/slow/old.check.ts': "import { it } from 'vitest'; it('excluded', () => {});",
    },
  }));

function playwrightList({ suites }) {
  const rows = (suite, titles) => [
    ...suite.specs.flatMap((spec) =>
      spec.tests.map(
        (each) =>
          `${spec.file}: ${[...titles, spec.title].join(' > ')}: ${each.projectName} [${spec.tags}] ${each.expectedStatus === 'skipped' ? 'off' : 'on'}`,
      ),
    ),
    ...(suite.suites ?? []).flatMap((inner) =>
      rows(inner, [...titles, inner.title].filter(Boolean)),
    ),
  ];
  return suites.flatMap((file) => rows(file, []));
}

test('Playwright', () =>
  compare({
    framework: 'playwright',
    command: 'npx playwright test',
    flags: '--list --reporter=json',
    list: playwrightList,
    row: (each) =>
      each.projects.map(
        (project) =>
          `${path.relative('e2e', each.relativeFilePath)}: ${name(each).join(' > ')}: ${project} [${each.tags.map((tag) => tag.slice(1))}] ${OFF[each.state] ?? 'on'}`,
      ),
    changed: 'e2e/pages/admin.ts',
    reached: 'e2e/admin (new).spec.ts',
    files: {
      'package.json': {},
      'tsconfig.json':
        '{ /* paths */ "compilerOptions": { "baseUrl": ".", "paths": { "@e2e/*": ["e2e/*"] }, } }',
      'playwright.config.ts': `import { defineConfig, devices } from '@playwright/test';
        export default defineConfig({ testDir: './e2e', projects: [
          ...['en', 'fr'].map((name) => ({ name, use: { ...devices['Desktop Chrome'] }, testIgnore: /admin/ })),
          { name: 'admin', testMatch: 'admin*.spec.ts' },
          { name: 'smoke', grep: /@smoke/ },
        ] });`,
      'e2e/pages/admin.ts': 'export const TITLE = "Admin";',
      'e2e/fixtures.ts': `import { mergeTests, test as base } from '@playwright/test';
        export const it = mergeTests(base.extend({ cart: 1 }), base);
        export const SIZES = ['s', 'm', 'xl'];`,
      'e2e/cart.spec.ts': `import { it, SIZES } from '@e2e/fixtures'; const { describe } = it; ${LOOPS}
        it.describe('pay @smoke', { tag: '@slow' }, () => {
          it('by card @card', { tag: ['@a', '@b'] }, ok);
          it.skip('by cheque', ok);
          it.describe(() => { it('anonymous', ok); it.fixme(); });
        });
        it.describe.serial('steps', () => { it.skip(SIZES.length === 0, 'never'); it.fail('fails', ok); });`,
      'e2e/admin (new).spec.ts':
        "import * as playwright from '@playwright/test'; import { TITLE } from './pages/admin'; playwright.test(TITLE, () => {});",
    },
  }));

const flatRow = (each) => `${name(each).join(' ')}: ${OFF[each.state] ?? 'on'}`;

test('Mocha', () =>
  compare({
    framework: 'mocha',
    command: 'npm test --',
    flags: '--reporter json --reporter-option output=out.json',
    list: ({ passes, pending }) => [
      ...passes.map((each) => `${each.fullTitle}: on`),
      ...pending.map((each) => `${each.fullTitle}: off`),
    ],
    row: flatRow,
    changed: 'lib/tax.js',
    reached: 'checks/deep/tax.js',
    files: {
      'package.json': { scripts: { test: 'mocha checks' } },
      '.mocharc.yml': 'recursive: true\nignore: [checks/old.js]\n',
      'lib/sizes.json': '["s", "m", "xl"]',
      'lib/tax.js': '',
      'checks/cart.js': `const SIZES = require('../lib/sizes.json'); ${LOOPS}
        context('states', function () {
          specify('pending');
          it('skips itself', function () { this.skip(); });
          describe('by hook', function () { before(function () { this.skip(); }); it('inside', ok); });
          xdescribe('crossed', () => it('inside', ok));
        });`,
      'checks/deep/tax.js': "require('../../lib/tax'); it('taxes', () => {});",
      'checks/old.js': "it('ignored', () => {});",
    },
  }));

test('Jasmine', () =>
  compare({
    framework: 'jasmine',
    command: 'npx jasmine',
    flags: '',
    list: (specs) => specs,
    row: flatRow,
    changed: 'lib/tax.js',
    reached: 'spec/taxSpec.js',
    files: {
      'package.json': {},
      'spec/support/jasmine.json': {
        spec_dir: 'spec',
        spec_files: ['**/*[sS]pec.js', '!**/old*'],
        helpers: ['helpers/*.js'],
      },
      'spec/helpers/report.js': `const specs = [];
        jasmine.getEnv().addReporter({
          specDone: ({ fullName, status }) => specs.push(\`\${fullName}: \${status === 'pending' ? 'off' : 'on'}\`),
          jasmineDone: () => require('fs').writeFileSync('out.json', JSON.stringify(specs)),
        });`,
      'lib/sizes.js': "module.exports = ['s', 'm', 'xl'];",
      'lib/tax.js': '',
      'spec/cart.spec.js': `const SIZES = require('../lib/sizes'); ${LOOPS}
        describe('states', () => { xit('crossed', ok); it('bodiless'); it('waits', () => { pending('soon'); }); });`,
      'spec/taxSpec.js': "require('../lib/tax'); describe('tax', () => { it('adds', () => {}); });",
      'spec/old.spec.js': "it('excluded', () => {});",
    },
  }));

/** Each of these prints TAP, whose lines `names` finds. */
const throughTap = (names) =>
  `| node -e "fs.writeFileSync('out.json', JSON.stringify(fs.readFileSync(0, 'utf8').match(${names})))"`;

test('AVA', () =>
  compare({
    framework: 'ava',
    home: NEWER,
    command: 'npx ava',
    flags: `--tap ${throughTap('/(?<=^ok \\d+ - ).*/gm')}`,
    list: (lines) => lines.map((line) => line.split(' › ').at(-1)),
    row: ({ title, state }) => title + (state === 'active' ? '' : ` # ${state.toUpperCase()}`),
    changed: 'lib/tax.mjs',
    reached: 'test/tax.mjs',
    files: {
      'package.json': { scripts: { test: 'ava' } },
      'lib/tax.mjs': '',
      'test/tax.mjs':
        "import '../lib/tax.mjs'; import test from 'ava'; test('taxes', (t) => t.pass());",
      'test.js': `const test = require('ava'); const ok = (t) => t.pass();
        test.before(() => {});
        for (const size of ['s', 'm', 'l', 'xl']) test.serial(\`ships \${size}\`, ok);
        test('by a macro', test.macro((t, n) => t.is(n, 1)), 1);
        test.skip('crossed', ok);`,
      'test/_shared.js': "require('ava')('of a helper', (t) => t.pass());",
      'test/helpers/server.js': "require('ava')('of a folder of helpers', (t) => t.pass());",
    },
  }));

test('tape', () =>
  compare({
    framework: 'tape',
    home: NEWER,
    command: "npx tape 'checks/*.js'",
    flags: throughTap('/(?<=^# )(?!tests|pass|ok).*/gm'),
    list: (lines) => lines,
    row: ({ title }) => title,
    changed: 'lib/tax.js',
    reached: 'checks/tax.js',
    files: {
      'package.json': { scripts: { test: "tape 'checks/*.js'" } },
      'lib/tax.js': '',
      'checks/tax.js':
        "require('../lib/tax'); const test = require('tape'); test('taxes', (t) => t.end());",
      'checks/cart.js': `const test = require('tape');
        test('parent', async (t) => { for (const size of ['s', 'm', 'l', 'xl']) t.test(size, async () => {}); });`,
    },
  }));

test('node:test', () =>
  compare({
    framework: 'node',
    command: 'node --test',
    flags: '--test-reporter=./reporter.mjs --test-reporter-destination=out.json',
    list: (rows) => rows,
    row: flatRow,
    changed: 'lib/tax.mjs',
    reached: 'test/tax.mjs',
    files: {
      'package.json': { scripts: { test: 'node --test' }, imports: { '#lib/*': './lib/*.mjs' } },
      'reporter.mjs': `export default async function* (events) {
        const [open, rows] = [[], []];
        for await (const { type, data } of events) {
          if (type === 'test:start') open.splice(data.nesting, Infinity, data.name);
          if (type !== 'test:pass' || data.details.type === 'suite') continue;
          rows.push(\`\${open.slice(0, data.nesting + 1).join(' ')}: \${data.skip ? 'off' : data.todo ? 'todo' : 'on'}\`);
        }
        yield JSON.stringify(rows);
      }`,
      'lib/sizes.mjs': "export default ['s', 'm', 'xl'];",
      'lib/tax.mjs': '',
      'cart.test.mjs': `import test, { describe, it } from 'node:test'; import SIZES from '#lib/sizes'; ${LOOPS}
        test('parent', async (t) => { for (const size of SIZES) await t.test(size, ok); await t.test('child', (t) => t.skip('no')); });
        test('by option', { skip: 'why' }, ok);
        test.todo('later');
        test(function named() {});`,
      'test/tax.mjs':
        "import '#lib/tax'; import { test } from 'node:test'; test('taxes', () => {});",
    },
  }));
