import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { connect } from './support/client.mjs';
import { repository } from './support/repository.mjs';
import { BACKEND, CART, FEE, plugin, SHOP, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);

const COMMON = `${SHOP}/plugins/common`;
const testOf = (code) => `${code};\nit('works', () => {});\n`;
const find = (repo, related, args) =>
  server.call('find_tests', {
    cwd: repo.root,
    related,
    fields: ['fileName', 'importChain'],
    ...args,
  });
const reached = async (repo, ...related) =>
  (await find(repo, related)).tests.map(({ fileName }) => fileName.replace('.test.ts', ''));

const repo = shop({
  base: {
    [`${SHOP}/tsconfig.json`]: {
      extends: '@backstage/cli/config/tsconfig.json',
      compilerOptions: { paths: { '@cart/*': ['./plugins/cart/src/*'] } },
    },
    [`${SHOP}/yarn.lock`]: '',
    [`${COMMON}/package.json`]: {
      ...plugin('@shop/common', 'common-library'),
      exports: { '.': './dist/index.js', './alpha': './src/next.ts' },
    },
    [`${COMMON}/src/index.ts`]: "export * from './money';",
    [`${COMMON}/src/money.ts`]: "import rates from './rates.json'; import './index';",
    [`${COMMON}/src/rates.json`]: '[]',
    [`${COMMON}/src/next.ts`]: '',
    [`${CART}/src/setupTests.ts`]: "import './polyfill';",
    [`${CART}/src/polyfill.ts`]: '',
    [`${CART}/src/view.ts`]: "export const load = () => import('./fee.js');",
    [`${CART}/src/locales/fr.ts`]: '',
    [`${CART}/src/a-view.test.ts`]: testOf("import './view'"),
    [`${CART}/src/alias.test.ts`]: testOf("jest.mock('@cart/fee')"),
    [`${CART}/src/fee.test.ts`]: testOf("require('./fee')"),
    [`${CART}/src/types.test.ts`]: testOf("import type { Fee } from './fee'"),
    [`${CART}/src/locale.test.ts`]: testOf('const load = (name) => import(`./locales/${name}`)'),
    [`${BACKEND}/src/main.test.ts`]: testOf("import '@shop/common'"),
    [`${BACKEND}/src/alpha.test.ts`]: testOf("import '@shop/common/alpha'; import './gone'"),
    'workspaces/other/plugins/x/package.json': plugin('x', 'backend-plugin'),
    'workspaces/other/plugins/x/src/published.test.ts': testOf("import '@shop/common'"),
  },
});

test("a file's own test comes first, then the nearest, and a type import selects nothing", async () => {
  assert.deepEqual(await reached(repo, FEE), ['fee', 'alias', 'a-view']);
});

test('related crosses packages by name, with nothing installed or built, and shows its chain', async () => {
  const { tests, commands } = await find(repo, [`${COMMON}/src/rates.json`]);
  assert.deepEqual(
    tests.map(({ importChain }) => importChain.map((file) => path.basename(file))),
    [['main.test.ts', 'index.ts', 'money.ts', 'rates.json']],
  );
  assert.deepEqual(
    commands.map(({ command, cwd }) => [command, cwd]),
    [['yarn test --watchAll=false --runTestsByPath src/main.test.ts', BACKEND]],
  );
  assert.deepEqual(await reached(repo, `${COMMON}/src/next.ts`), ['alpha']);
  const {
    tests: [{ dependencies }],
  } = await find(repo, [`${COMMON}/src/next.ts`], { fields: ['dependencies'] });
  assert.deepEqual(dependencies, [`${BACKEND}/package.json`, `${COMMON}/src/next.ts`]);
});

test('a deleted file, a manual mock, a snapshot and a computed import select their tests', async () => {
  assert.deepEqual(await reached(repo, `${BACKEND}/src/gone/index.tsx`), ['alpha']);
  assert.deepEqual(await reached(repo, `${COMMON}/src/__mocks__/next.ts`), ['alpha']);
  assert.deepEqual(await reached(repo, `${CART}/src/__snapshots__/types.test.ts.snap`), ['types']);
  assert.deepEqual(await reached(repo, `${CART}/src/locales/fr.ts`), ['locale']);
});

test('a setup file, a manifest or a lock file widens to all that it governs', async () => {
  const cart = ['a-view', 'alias', 'fee', 'locale', 'types'];
  assert.deepEqual(await reached(repo, `${CART}/src/polyfill.ts`), cart);
  assert.deepEqual(await reached(repo, `${COMMON}/package.json`), ['alpha', 'main']);
  assert.deepEqual(
    (await reached(repo, `${SHOP}/yarn.lock`)).sort(),
    [...cart, 'alpha', 'main'].sort(),
  );
  assert.deepEqual(await reached(repo, `${SHOP}/README.md`), []);
});

test('a path that may be a slip is pointed out, and one from cwd is understood', async () => {
  assert.match((await find(repo, ['src/fee.ts'])).hint, /do not exist.*src\/fee\.ts/);
  assert.equal((await find(repo, ['plugins/cart/src/fee.ts'], { cwd: repo.cwd })).total, 3);
});

test('commands that outgrow a page come with each page, and miss no file', async () => {
  const names = Array.from(
    { length: 200 },
    (_, n) => `${CART}/src/a-rather-long-name-${n}.test.ts`,
  );
  const many = shop({
    base: Object.fromEntries(names.map((name) => [name, testOf("import './fee'")])),
  });
  const pages = await server.pages('find_tests', { cwd: many.root, related: [FEE] });
  assert.deepEqual(
    pages.flatMap((page) => page.commands.flatMap(({ files }) => files)).sort(),
    names.sort(),
  );
  assert.ok(pages.every((page) => /own tests only/.test(page.hint) && page.warnings.length === 0));
});

test('what a runner loads by its own means selects its tests', async () => {
  const jest = (config, flags = '') => ({ scripts: { test: `jest ${flags}` }, jest: config });
  const cases = [
    [
      jest({ moduleNameMapper: { '^@/(.*)$': ['<rootDir>/none/$1', '<rootDir>/lib/$1'] } }),
      "require('@/x')",
    ],
    [
      { ...jest({}), imports: { '#x': { import: './other.js', require: './lib/x.js' } } },
      "require('#x')",
    ],
    [jest({ transform: { js$: ['<rootDir>/lib/x.js', {}] } }), ''],
    [jest({}, '--setupFilesAfterEnv ./lib/x.js'), ''],
    [jest({}), '/** @jest-environment ./lib/x.js */'],
    [jest({}), "jest.mock('../other')", { '__mocks__/other.js': "require('../lib/x');" }],
    [{ scripts: { test: 'vitest' } }, "import.meta.glob('../lib/*.js')"],
    [{ scripts: { test: 'vitest' } }, "import '/lib/x.js'"],
    [
      { scripts: { test: 'vitest' } },
      "import '~x'",
      {
        'vitest.config.js':
          "export default { resolve: { alias: [{ find: /^~(.*)/, replacement: './lib/$1' }] } };",
      },
    ],
    [
      { scripts: { test: 'vitest' } },
      "const load = createRequire(import.meta.url); load('../lib/x')",
    ],
    [
      { scripts: { test: 'mocha' } },
      '',
      { 'test/hooks.js': "require('../lib/x'); before(() => {});" },
    ],
  ];
  for (const [manifest, code, more] of cases) {
    const base = {
      'package.json': manifest,
      'lib/x.js': '',
      'other.js': '',
      'test/a.test.js': testOf(code),
      ...more,
    };
    assert.equal(
      (await find(repository({ base }), ['lib/x.js'])).total,
      1,
      JSON.stringify([manifest, code]),
    );
  }
});

test('an example gets the sources only where it links to them', async () => {
  for (const [range, expected] of [
    ['^1.0.0', 0],
    ['file:../..', 1],
  ]) {
    const { root: cwd } = repository({
      base: {
        'package.json': { name: 'shop', main: 'index.js' },
        'index.js': '',
        'examples/demo/package.json': { scripts: { test: 'jest' }, dependencies: { shop: range } },
        'examples/demo/demo.test.js': "require('shop');\nit('loads', () => {});\n",
      },
    });
    assert.equal(
      (await server.call('find_tests', { cwd, related: ['index.js'] })).total,
      expected,
      range,
    );
  }
});
