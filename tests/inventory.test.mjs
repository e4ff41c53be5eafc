import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { connect, withServer } from './support/client.mjs';
import { repository } from './support/repository.mjs';
import { BACKEND, CART, SHOP, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);

const project = (files) => repository({ base: { 'package.json': {}, ...files } }).root;
const find = async (cwd, args) => (await server.call('find_tests', { cwd, ...args })).tests;
const rows = async (cwd, fields, args) =>
  (await find(cwd, { fields, ...args })).map((each) => fields.map((field) => each[field]));
const codes = async (cwd, args) =>
  (await server.call('scan_diagnostics', { cwd, ...args })).diagnostics.map(
    (each) => `${each.level} ${each.code} ${each.relativeFilePath}`,
  );

const LOGIN = `import { test as it, expect as check } from '@acme/e2e-utils/test';
it.describe('login @auth', () => {
  it.describe.configure({ mode: 'serial', retries: 2 });
  it.beforeAll(() => it.info().annotations.push({ type: 'team', description: 'core' }));
  it('asks for a one-time code on a new device', async ({ page, user }) => {
    await it.step('open', () => check(page).toHaveTitle('Login'));
    check.soft(user).toEqual(check.any(String));
  });
  it('remembers', { tag: '@slow' }, async ({ browserName }) => {
    it.skip(browserName === 'webkit', 'No cookies');
  });
  it.describe('sso', () => {
    if (process.env.CI) it.fixme();
    it.only('redirects', async () => {});
    it.skip('expires', async () => {});
  });
});
`;
const login = () =>
  project({
    'playwright.config.ts': "export default { projects: [{ name: 'web' }] };",
    'tests/login.spec.ts': LOGIN,
  });

test('a test from a package of fixtures has its whole record, under the stable id', async () => {
  const { tests, notFound } = await server.call('get_tests', {
    cwd: login(),
    ids: ['dbb8916ae393be67', 'nope'],
  });
  const {
    framework,
    fullName,
    lineStart,
    columnStart,
    tags,
    annotations,
    projects,
    isSerial,
    retries,
    hooks,
    fixtures,
    steps,
    expectCount,
  } = tests[0];
  assert.deepEqual(
    {
      framework,
      fullName,
      lineStart,
      columnStart,
      tags,
      annotations,
      projects,
      isSerial,
      retries,
      hooks,
      fixtures,
      steps,
      expectCount,
    },
    {
      framework: 'playwright',
      fullName: 'login @auth > asks for a one-time code on a new device',
      lineStart: 5,
      columnStart: 3,
      tags: ['@auth'],
      annotations: [{ type: 'team', description: 'core' }],
      projects: ['web'],
      isSerial: true,
      retries: 2,
      hooks: ['beforeAll'],
      fixtures: ['page', 'user'],
      steps: ['open'],
      expectCount: 2,
    },
  );
  assert.deepEqual(notFound, ['nope']);
});

test('a state has its condition, reason and source, and a sure one wins', async () => {
  assert.deepEqual(
    (await rows(login(), ['state', 'condition', 'reason', 'stateSource', 'stateLine'])).slice(1),
    [
      ['skip', "browserName === 'webkit'", 'No cookies', 'test', 10],
      ['fixme', 'process.env.CI', null, 'suite', 13],
      ['skip', null, null, 'test', 15],
    ],
  );
  const cwd = project({
    'a.test.js':
      "const maybe = process.env.DB ? describe : describe.skip;\nmaybe('db', () => it('saves', () => {}));",
  });
  assert.deepEqual(await rows(cwd, ['state', 'condition']), [['skip', '!process.env.DB']]);
});

test('filters intersect, and the summary counts what they keep', async () => {
  const cwd = login();
  const titles = async (args) => (await rows(cwd, ['title'], args)).flat();
  assert.deepEqual(await titles({ states: ['skip'], tags: 'slow' }), ['remembers']);
  assert.deepEqual(await titles({ grep: 'SSO > (?!exp)' }), ['redirects']);
  assert.deepEqual(await titles({ only: true }), ['redirects']);
  assert.deepEqual(await titles({ withoutReason: true }), ['redirects', 'expires']);
  assert.deepEqual(await titles({ projects: ['mobile'] }), []);

  const { summary, groups, configs, framework } = await server.call('test_summary', {
    cwd,
    groupBy: 'tag',
  });
  assert.deepEqual(
    [
      summary.testCount,
      summary.suiteCount,
      summary.conditionalCount,
      summary.annotationCounts,
      framework,
    ],
    [4, 2, 2, { team: 4 }, 'playwright'],
  );
  assert.deepEqual(
    groups.map(({ key, testCount, skipCount }) => [key, testCount, skipCount]),
    [
      ['@auth', 4, 2],
      ['@slow', 1, 1],
    ],
  );
  assert.deepEqual(configs, [
    { relativeFilePath: 'playwright.config.ts', framework: 'playwright', projects: ['web'] },
  ]);
});

test('cases fold into one record until they are expanded, and unknown ones are never invented', async () => {
  const cwd = project({
    'a.test.js': `it.each([1, 2])('adds %i', () => {});
      for (const n of ['a', 'b', 'c']) it(\`has \${n}\`, () => {});
      it.each(readCases())('reads %s', () => {});
      const names = ['x'];
      if (process.env.MORE) names.push('y');
      names.forEach((name) => it(\`names \${name}\`, () => {}));
      it(\`runs on \${process.platform}\`, () => {});`,
  });
  const fields = ['title', 'hasDynamicTitle', 'caseCount'];
  const unknown = [
    ['reads %s', true, null],
    ['names ${name}', true, null],
    ['runs on ${process.platform}', true, 1],
  ];
  assert.deepEqual(await rows(cwd, fields), [
    ['adds %i', true, 2],
    ['has ${n}', true, 3],
    ...unknown,
  ]);
  const expanded = ['adds 1', 'adds 2', 'has a', 'has b', 'has c'].map((title) => [
    title,
    false,
    1,
  ]);
  assert.deepEqual(await rows(cwd, fields, { expandCases: true }), [...expanded, ...unknown]);
  assert.deepEqual(
    await codes(cwd),
    ['unresolved-cases', 'unresolved-cases', 'dynamic-title'].map(
      (code) => `warning ${code} a.test.js`,
    ),
  );
});

test('Cypress, WebdriverIO and Bun are read from their configs, side by side', async () => {
  const spec =
    "describe('cart', () => { it('adds', { tags: '@fast' }, () => { cy.get('a').should('exist'); }); });";
  const cwd = project({
    'web/cypress.config.ts':
      "import { defineConfig } from 'cypress'; export default defineConfig({ e2e: { excludeSpecPattern: '**/old*' }, component: {} });",
    'web/cypress/e2e/cart.cy.ts': spec,
    'web/cypress/e2e/old.cy.ts': '',
    'web/src/Cart.cy.tsx': spec,
    'mobile/wdio.conf.js':
      "exports.config = { specs: [['./specs/**/*.js']], exclude: ['./specs/old.js'] };",
    'mobile/specs/cart.js': spec,
    'mobile/specs/old.js': spec,
    'api/bunfig.toml': '[test]\nroot = "src"\npreload = ["./setup.ts"]\n',
    'api/setup.ts': '',
    'api/src/cart_test.ts':
      "import { test } from 'bun:test'; test.todoIf(process.env.CI)('adds', () => {}); test.if(false)('never', () => {});",
  });
  assert.deepEqual(
    await rows(cwd, ['relativeFilePath', 'framework', 'projects', 'state', 'expectCount']),
    [
      ['api/src/cart_test.ts', 'bun', [], 'todo', 0],
      ['api/src/cart_test.ts', 'bun', [], 'skip', 0],
      ['mobile/specs/cart.js', 'webdriverio', [], 'active', 1],
      ['web/cypress/e2e/cart.cy.ts', 'cypress', ['e2e'], 'active', 1],
      ['web/src/Cart.cy.tsx', 'cypress', ['component'], 'active', 1],
    ],
  );
  const { commands } = await server.call('find_tests', {
    cwd,
    related: ['api/setup.ts', 'mobile/wdio.conf.js', 'web/src/Cart.cy.tsx'],
  });
  assert.deepEqual(commands.map((each) => `${each.cwd}$ ${each.command}`).sort(), [
    'api$ bun test ./src/cart_test.ts',
    'mobile$ npx wdio run wdio.conf.js --spec specs/cart.js',
    'web$ npx cypress run --component --spec src/Cart.cy.tsx',
  ]);

  const count = async (args) => (await find(cwd, args)).length;
  assert.deepEqual(
    [
      await count({ framework: 'cypress' }),
      await count({ directory: 'web', patterns: ['src/**'] }),
    ],
    [2, 1],
  );
  assert.equal(
    await withServer(
      { cwd, args: ['--framework', 'cypress', '**/e2e/**'] },
      async ({ call }) => (await call('find_tests')).total,
    ),
    1,
  );
});

test("backstage-cli's implied Jest config and generated Playwright projects are understood", async () => {
  const unit = "it('works', () => {});";
  const { cwd } = shop({
    base: {
      [`${SHOP}/playwright.config.ts`]:
        "import { generateProjects } from '@backstage/e2e-test-utils/playwright'; export default { projects: generateProjects() };",
      [`${CART}/e2e-tests/app.test.ts`]: `import { test as it } from '@playwright/test'; ${unit}`,
      [`${CART}/src/fee.test.ts`]: unit,
      [`${CART}/src/fee.spec.ts`]: unit,
      [`${BACKEND}/src/plugin.test.ts`]: `import { boot } from './__fixtures__/boot'; ${unit}`,
      [`${BACKEND}/src/__fixtures__/boot.ts`]:
        "import { startTestBackend } from '@backstage/backend-test-utils';",
    },
  });
  assert.deepEqual(await rows(cwd, ['fileName', 'framework', 'projects']), [
    ['plugin.test.ts', 'jest', ['@shop/cart-backend']],
    ['app.test.ts', 'playwright', ['@shop/cart']],
    ['fee.test.ts', 'jest', ['@shop/cart']],
  ]);
  assert.deepEqual(await codes(cwd), [`warning file-not-run ${CART}/src/fee.spec.ts`]);

  const { inventory } = await server.call('inventory_tests', {
    cwd,
    packageId: `plugins:${BACKEND}`,
  });
  const layers = inventory.flatMap(({ layerId, tests }) =>
    tests.map(({ file }) => `${layerId} ${path.basename(file)}`),
  );
  assert.deepEqual(layers, ['integration plugin.test.ts', 'ui app.test.ts']);
});

test('a file that does not parse, or that its runner refuses, is an error beside the rest', async () => {
  const cwd = project({
    'broken.test.ts': "it('a', () => {\n  let = = 1;",
    'async.test.ts': "describe('a', async () => { it('b', () => {}); });",
    'twice.spec.ts':
      "import { test } from '@playwright/test'; test('a', () => {}); test('a', () => {});",
    'utf16.test.ts': Buffer.from("\uFEFFit('café', () => {});\r\n", 'utf16le'),
  });
  assert.deepEqual(await rows(cwd, ['title', 'state']), [
    ['b', 'notLoaded'],
    ['a', 'notLoaded'],
    ['a', 'notLoaded'],
    ['café', 'active'],
  ]);
  assert.deepEqual(await codes(cwd), [
    'error async-describe async.test.ts',
    'error parse-error broken.test.ts',
    'error duplicate-title twice.spec.ts',
  ]);
  assert.deepEqual(
    await codes(cwd, { codes: ['parse-error', 'async-describe'], path: 'broken.test.ts' }),
    ['error parse-error broken.test.ts'],
  );
  const { scanErrors, hint } = await server.call('test_summary', { cwd });
  assert.equal(scanErrors, 3);
  assert.match(hint, /scan_diagnostics/);
});

test('cycles, endless loops and huge tables are bounded', async () => {
  const cwd = project({
    'a.js': "export * from './b'; export { NAME } from './b';",
    'b.js': "export * from './a'; export { NAME } from './a';",
    'cycle.test.js': "import { NAME, OTHER } from './a'; it(NAME, () => {}); it(OTHER, () => {});",
    'huge.test.js': "it.each(Array.from({ length: 1e9 }))('row %#', () => {});",
    'endless.test.js':
      "let text = 'x'; while (true) text += text; function f() { f(); f(); } f(); it('late', () => {});",
    'nested.test.js':
      'const n = [...Array(900).keys()]; for (const a of n) for (const b of n) it(`${a} ${b}`, () => {});',
  });
  const found = await rows(cwd, ['fileName', 'hasDynamicTitle'], {
    patterns: ['{cycle,huge}*'],
    expandCases: true,
  });
  assert.deepEqual(found, [
    ['cycle.test.js', true],
    ['cycle.test.js', true],
    ['huge.test.js', true],
  ]);
  assert.deepEqual(await codes(cwd, { levels: ['error'] }), [
    'error limit-exceeded endless.test.js',
    'error limit-exceeded nested.test.js',
  ]);
});

test('what lies outside the project, or is malformed, is refused', async () => {
  const cwd = login();
  const cases = [
    [{ directory: '..' }, 'INVALID_PATH'],
    [{ directory: 'nope' }, 'INVALID_PATH'],
    [{ patterns: ['{a,..}/*.ts'] }, 'INVALID_PATH'],
    [{ patterns: ['/etc/*'] }, 'INVALID_PATH'],
    [{ related: ['../x.ts'] }, 'INVALID_PATH'],
    [{ grep: '(' }, 'INVALID_INPUT'],
    [{ fields: ['name'] }, 'INVALID_INPUT'],
  ];
  for (const [args, code] of cases)
    assert.equal(
      (await server.error('find_tests', { cwd, ...args })).code,
      code,
      JSON.stringify(args),
    );
  assert.equal((await server.error('get_tests', { cwd, ids: [] })).code, 'INVALID_INPUT');
  assert.equal((await server.error('save_inventory', { cwd })).code, 'INVALID_INPUT');
});

test('get_tests leaves what does not fit in remaining', async () => {
  const cwd = login();
  const ids = (await find(cwd)).map(({ id }) => id);
  const { tests, remaining } = await withServer(
    { args: ['--max-answer-chars', '4000'] },
    ({ call }) => call('get_tests', { cwd, ids }),
  );
  assert.ok(remaining.length > 0);
  assert.deepEqual([...tests.map(({ id }) => id), ...remaining], ids);
});
