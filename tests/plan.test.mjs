import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import path from 'node:path';
import { after, test } from 'node:test';
import { connect, warning } from './support/client.mjs';
import { repository, scratch } from './support/repository.mjs';
import {
  BACKEND,
  CART,
  COMPONENT,
  FEE,
  FEE_AFTER,
  FEE_BEFORE,
  lcov,
  plugin,
  REPORT,
  ROUTER,
  SHOP,
  shop,
} from './support/shop.mjs';

const server = await connect();
after(server.close);

const plan = (repo, args) =>
  server.call('generate_test_plan', { cwd: repo.cwd ?? repo.root, ...args });
const ids = async (...args) => (await plan(...args)).workItems.map(({ id }) => id);
const codes = ({ skipped }) =>
  Object.fromEntries(skipped.map(({ file, code }) => [path.basename(file), code]));
const unitTest = (name) => `import { ${name} } from './${name}';\nit('works', () => ${name}());\n`;
const PAGE = `${CART}/src/components/CartPage.tsx`;
const PLAYWRIGHT = { [`${SHOP}/playwright.config.ts`]: 'export default {};\n' };

test('a work item says what to test, where, and how to run it', async () => {
  const repo = shop({ base: { [`${CART}/src/fee.test.ts`]: unitTest('fee') } });
  repo.write({ [REPORT]: lcov() });
  const answer = await plan(repo);
  const [{ brief, faults, ...item }] = answer.workItems;
  const failure =
    '`fee`, line 3: when `weight < 1` it returns `0`. The test must fail if that is any other value.';
  assert.deepEqual(item, {
    id: `unit:${FEE}`,
    layerId: 'unit',
    layerTitle: 'Unit',
    ladder: 'L1',
    cost: 'ms',
    playwrightMcp: false,
    packageId: `plugins:${CART}`,
    packageName: '@shop/cart',
    packagePath: path.join(repo.root, CART),
    sourceFile: FEE,
    evidence: 'measured',
    uncoveredChangedLines: [3],
    partialChangedLines: [],
    filePct: 66.66,
    symbols: ['fee'],
    failureToCatch: failure,
    action: 'extend',
    outputReason: 'it is named for the source',
    outputPath: `${CART}/src/fee.test.ts`,
    template: `${CART}/src/fee.test.ts`,
    runCommand: 'yarn test --watchAll=false --runTestsByPath src/fee.test.ts',
    runCwd: CART,
    relatedTests: [`${CART}/src/fee.test.ts`],
    reasons: [
      'file kind unit-logic',
      'path glob',
      'no cheaper layer runs this kind of code',
      'measured: 1 line did not run, or not in full',
    ],
  });
  assert.deepEqual(faults, [
    {
      id: faults[0].id,
      line: 3,
      symbol: 'fee',
      when: '`weight < 1`',
      description: failure,
      kind: 'value',
      edit: { line: 3, original: '0', replacement: '1' },
    },
  ]);
  assert.ok(
    brief.includes(failure) &&
      brief.includes(item.runCommand) &&
      brief.includes('> 3 |     return 0;'),
  );
  assert.deepEqual([answer.mode, answer.coverageSource, answer.warnings], ['diff', REPORT, []]);

  const { items } = await server.call('recommend_automation', { cwd: repo.cwd });
  assert.deepEqual(
    [items[0].id, items[0].outputPath, items[0].brief],
    [item.id, item.outputPath, undefined],
  );
});

test('each kind of file goes to the cheapest layer that claims it', async () => {
  const RUN = 'run();\n';
  const cases = [
    [`${CART}/src/user.ts`, RUN, 'unit-logic', 'unit'],
    [`${CART}/src/legacy.js`, RUN, 'unit-logic', 'unit'],
    [
      `${CART}/src/state.ts`,
      'export const useCart = () => useState(1);\n',
      'frontend-hook',
      'unit',
    ],
    [`${CART}/src/hooks/format.ts`, RUN, 'unit-logic', 'unit'],
    [`${CART}/src/api/client.ts`, RUN, 'frontend-api', 'unit'],
    [`${CART}/src/load.ts`, "export const load = () => fetch('/carts');\n", 'frontend-api', 'unit'],
    [`${CART}/src/docs/Viewer.tsx`, COMPONENT, 'react-component', 'component'],
    [`${CART}/src/providers/PageSizeProvider.tsx`, COMPONENT, 'react-component', 'component'],
    [`${CART}/src/components/columns.tsx`, RUN, 'unit-logic', 'unit'],
    [`${CART}/src/components/Router.tsx`, COMPONENT, 'react-page', 'component'],
    [`${CART}/src/Home.tsx`, 'export const Home = () => <Page />;\n', 'react-page', 'component'],
    [`${CART}/src/limits.ts`, 'export const MOST = 3;\n', 'constants'],
    [`${CART}/src/sizes.ts`, 'export type Size = 1 | 2;\n', 'types'],
    [`${CART}/src/extensions.ts`, 'export const page = PageBlueprint.make({});\n', 'plugin-wiring'],
    [`${BACKEND}/src/store.ts`, RUN, 'backend-service', 'unit'],
    [`${BACKEND}/src/service/router.ts`, RUN, 'backend-router', 'integration'],
    [`${BACKEND}/src/endpoints.ts`, ROUTER, 'backend-router', 'integration'],
    [`${BACKEND}/src/plugin.ts`, RUN, 'backend-plugin', 'integration'],
    [
      `${BACKEND}/src/extra.ts`,
      'export default createBackendModule({});\n',
      'backend-plugin',
      'integration',
    ],
    [`${BACKEND}/src/schema.json`, '{}', 'other'],
    [`${BACKEND}/.eslintrc.js`, RUN, 'config'],
  ];
  const expected = Object.fromEntries(cases.map(([file, , ...outcome]) => [file, outcome]));
  const repo = shop({ change: Object.fromEntries(cases) });
  const { files } = await server.call('analyze_changes', { cwd: repo.cwd });
  const { items } = await server.call('recommend_automation', { cwd: repo.cwd });
  const layersOf = (file) =>
    items.filter((item) => item.sourceFile === file).map((item) => item.layerId);
  assert.deepEqual(
    Object.fromEntries(
      files.map((file) => [file.relPath, [file.fileKind, ...layersOf(file.relPath)]]),
    ),
    expected,
  );
});

test('every changed file is in a work item or skipped with its reason', async () => {
  const source = (name) => `${CART}/src/${name}`;
  const repo = shop({
    base: {
      [source('gone.ts')]: 'gone();\n',
      [source('old.ts')]: 'moved();\n',
      [source('less.ts')]: 'one();\ntwo();\n',
      [source('less.test.ts')]: unitTest('less'),
    },
    change: {
      [FEE]: FEE_AFTER,
      [source('gone.ts')]: null,
      [source('old.ts')]: null,
      [source('renamed.ts')]: 'moved();\n',
      [source('less.ts')]: 'one();\n',
      [source('types.ts')]: '// Sizes.\nexport type Size = 1 | 2;\n',
      [source('index.ts')]: 'register();\n',
      [source('hidden.ts')]: '/* istanbul ignore file */\nhidden();\n',
      [source('client.ts')]: '// @generated\ncall();\n',
      [`${CART}/tool.py`]: 'print(1)\n',
      [`${SHOP}/README.md`]: '# Shop\n',
    },
  });
  repo.write({ [REPORT]: lcov(undefined, { 2: 2, 3: 1, 5: 1 }) });
  const answer = await plan(repo);
  assert.deepEqual(codes(answer), {
    'fee.ts': 'covered',
    'gone.ts': 'deleted',
    'renamed.ts': 'moved',
    'less.ts': 'deletion-only',
    'types.ts': 'no-code-change',
    'index.ts': 'ignored',
    'hidden.ts': 'ignored',
    'client.ts': 'generated',
    'tool.py': 'no-layer',
    'README.md': 'non-source',
  });
  assert.match(
    answer.summary,
    /^0 work items for 10 changed files .* 10 skipped \(1 no-layer, .*1 covered/,
  );
  assert.match(warning(answer, 'CODE_REMOVED').message, /less\.test\.ts.*call check_changes/);
});

test('regrouping code is not taken for a change to comments', async () => {
  const guarded = 'try {\n  open();\n} catch {\n  close();\n}\n';
  const answer = await plan(
    shop({ base: { [FEE]: guarded }, change: { [FEE]: guarded.replace('catch', 'finally') } }),
  );
  assert.deepEqual(codes(answer), { 'fee.ts': 'deletion-only' });
});

test('a change to layout, types or import order alone gets no item', async () => {
  const before =
    "import a from 'a';\nimport b from 'b';\nexport const sum = (x) => { return a(x, 'k') + b({ x }) };\n";
  const after = `import b from "b";
import a from "a";
/** Adds. */
export const sum = (x: number): number => {
  return (
    a(x, "k") +
    b({
      x,
    })
  );
};
`;
  const planOf = (text) => plan(shop({ base: { [FEE]: before }, change: { [FEE]: text } }));
  assert.deepEqual(codes(await planOf(after)), { 'fee.ts': 'no-code-change' });
  for (const [was, is] of [
    ['+', '-'],
    ['"k"', '"K"'],
    ['      x,', '      x: 1,'],
  ])
    assert.equal((await planOf(after.replace(was, is))).total, 1, is);
});

test('a function that moves to another file is no change, unless it is edited too', async () => {
  const [keep, tax] = ['export const keep = () => one();\n', `${CART}/src/tax.ts`];
  const planOf = (text) =>
    plan(
      shop({
        base: { [FEE]: keep + FEE_AFTER, [tax]: 'two();\n' },
        change: { [FEE]: keep, [tax]: `two();\n${text}` },
      }),
    );
  assert.deepEqual(codes(await planOf(FEE_AFTER)), { 'fee.ts': 'moved', 'tax.ts': 'moved' });
  assert.equal((await planOf(FEE_AFTER.replace('< 1', '< 2'))).workItems[0].sourceFile, tax);
});

test('uncommented code is changed code', async () => {
  const repo = shop({
    base: { [FEE]: 'one();\n/*\ntwo();\n*/\n' },
    change: { [FEE]: 'one();\ntwo();\n' },
  });
  assert.deepEqual((await plan(repo)).workItems[0].uncoveredChangedLines, [2]);
});

test("a new test goes where the runner's config runs it", async () => {
  const cases = [
    [
      { testMatch: ['<rootDir>/tests/**/*.spec.js'] },
      'app/docs/page.js',
      'tests/app/docs/page.spec.js',
    ],
    [{ rootDir: 'src', testRegex: '\\.spec\\.ts$' }, 'src/a.ts', 'src/a.spec.ts'],
    [{ roots: ['test'] }, 'src/a.js', 'test/a.test.js'],
  ];
  for (const [jest, source, expected] of cases) {
    const repo = repository({
      base: { 'package.json': { scripts: { test: 'jest' }, jest } },
      change: { [source]: 'run();\n' },
    });
    assert.equal((await plan(repo)).workItems[0].outputPath, expected);
  }
});

test('lines that never ran outrank a half-taken branch, and routers outrank helpers', async () => {
  const [router, half] = [`${BACKEND}/src/router.ts`, `${CART}/src/a.ts`];
  const repo = shop({
    change: { [FEE]: FEE_AFTER, [router]: ROUTER, [half]: 'export const n = x ? 1 : 2;\n' },
  });
  repo.write({
    [REPORT]: `${lcov()}${lcov('plugins/cart-backend/src/router.ts', { 2: 0 })}SF:plugins/cart/src/a.ts\nDA:1,1\nBRDA:1,0,0,1\nBRDA:1,0,1,0\nend_of_record\n`,
  });
  assert.deepEqual(await ids(repo), [`integration:${router}`, `unit:${FEE}`, `unit:${half}`]);
});

test('a new test follows its neighbours, and mirrors one of its own layer', async () => {
  const tests = `${CART}/src/components/__tests__`;
  const repo = shop({
    base: {
      [`${tests}/List.test.tsx`]:
        "import { render } from '@testing-library/react';\nit('lists', () => {});\n",
      [`${tests}/useList.test.tsx`]:
        "import { renderHook } from '@testing-library/react';\nit('loads', () => {});\n",
      [`${tests}/helpers.tsx`]: COMPONENT,
    },
    change: { [`${CART}/src/components/Badge.tsx`]: COMPONENT },
  });
  const [{ action, outputPath, template }] = (await plan(repo)).workItems;
  assert.deepEqual(
    [action, outputPath, template],
    ['create', `${tests}/Badge.test.tsx`, `${tests}/List.test.tsx`],
  );

  const { inventory } = await server.call('inventory_tests', {
    cwd: repo.cwd,
    packagePath: 'plugins/cart',
  });
  const found = inventory
    .flatMap((group) => group.tests)
    .map(({ file, layerId, titles }) => [path.basename(file), layerId, titles]);
  assert.deepEqual(found, [
    ['useList.test.tsx', 'unit', [{ kind: 'test', title: 'loads' }]],
    ['List.test.tsx', 'component', [{ kind: 'test', title: 'lists' }]],
  ]);
});

test('a page also gets a browser spec where there is Playwright, and a helper never does', async () => {
  const change = { [PAGE]: COMPONENT, [FEE]: FEE_AFTER };
  const without = shop({ change });
  assert.deepEqual(await ids(without), [`component:${PAGE}`, `unit:${FEE}`]);
  assert.match(
    JSON.parse(await server.text('generate_playwright_brief', { cwd: without.cwd })).note,
    /Playwright config/,
  );

  const repo = shop({ base: PLAYWRIGHT, change });
  const { workItems } = await plan(repo);
  assert.deepEqual(
    workItems.map(({ layerId }) => layerId),
    ['component', 'ui', 'unit'],
  );
  const { outputPath, runCommand, runCwd, playwrightMcp, playwrightPrompt } = workItems[1];
  assert.deepEqual(
    [outputPath, runCommand, runCwd, playwrightMcp],
    [
      `${SHOP}/e2e-tests/cart.CartPage.test.ts`,
      'npx playwright test e2e-tests/cart.CartPage.test.ts',
      SHOP,
      true,
    ],
  );
  assert.match(
    playwrightPrompt,
    /browser_navigate[^]*browser_snapshot[^]*browser_generate_locator[^]*Write the/,
  );
  assert.ok(
    (await server.text('generate_playwright_brief', { cwd: repo.cwd })).includes(playwrightPrompt),
  );
});

test('the overlay and RHDH layers fire in their repositories', async () => {
  const forest = scratch();
  const overlays = repository({
    root: path.join(forest, 'rhdh-plugin-export-overlays'),
    base: {
      'smoke-tests-native/package.json': {},
      'workspaces/shop/e2e-tests/playwright.config.ts': '',
    },
    change: { 'workspaces/shop/metadata/cart.yaml': 'spec:\n  version: 2\n' },
  });
  const rhdh = repository({
    root: path.join(forest, 'rhdh'),
    base: {
      'packages/app/package.json': plugin('app', 'frontend'),
      'e2e-tests/playwright.config.ts': '',
    },
    change: {
      'packages/app/src/HomePage.tsx': COMPONENT,
      'helm/values.yaml': 'replicas: 2\n',
      '.ci/package.json': {},
      '.ci/deploy.sh': 'helm upgrade rhdh\n',
    },
  });
  const places = async (repo) =>
    (await plan(repo)).workItems.map((item) => `${item.layerId} ${item.outputPath}`);
  assert.deepEqual(await places(overlays), [
    'smoke smoke-tests-native/shop.yaml',
    'overlay-e2e workspaces/shop/e2e-tests/tests/specs/cart.spec.ts',
  ]);
  assert.deepEqual(await places(rhdh), [
    'component packages/app/src/HomePage.test.tsx',
    'cluster-free-e2e e2e-tests/playwright/HomePage.spec.ts',
    'cluster-e2e e2e-tests/playwright/e2e/deploy.spec.ts',
    'cluster-e2e e2e-tests/playwright/e2e/values.spec.ts',
  ]);
});

test('outside Backstage, src/index is code like any other', async () => {
  const repo = repository({
    base: {
      'package.json': { name: 'tool', scripts: { test: 'vitest' } },
      'test/other.spec.js': unitTest('other'),
    },
    change: { 'src/index.js': 'export const double = (n) => n * 2;\n' },
  });
  const [{ outputPath, runCommand, runCwd }] = (await plan(repo)).workItems;
  assert.deepEqual(
    [outputPath, runCommand, runCwd],
    ['test/index.spec.js', 'npx vitest run test/index.spec.js', '.'],
  );
});

test('only an untouched branch turns into a scan, and says so', async () => {
  const base = {
    [`${CART}/src/tax.ts`]: FEE_BEFORE,
    [`${CART}/src/tax.test.ts`]: unitTest('tax'),
    'workspaces/other/package.json': {},
  };
  const repo = shop({ base, change: {} });
  const scan = await plan(repo);
  assert.deepEqual(
    [scan.mode, scan.workItems[0].id, codes(scan)],
    ['workspace', `unit:${FEE}`, { 'tax.ts': 'has-test' }],
  );
  assert.match(scan.summary, /scanned as a workspace because nothing has changed/);
  assert.deepEqual(await ids(repo, { mode: 'diff' }), []);

  repo.write({ [REPORT]: lcov('plugins/cart/src/tax.ts', { 2: 0 }) });
  assert.ok(
    (await ids(repo)).includes(`unit:${CART}/src/tax.ts`),
    'a measured gap is not excused by a neighbour',
  );

  repo.write({ 'workspaces/other/note.js': 'note();\n' });
  assert.match(
    (await plan(repo)).summary,
    /0 changed files in workspaces\/shop against main .* \(1 outside this scope\)/,
  );
});

test('cwd and workspace narrow the scope', async () => {
  const [router, other] = [`${BACKEND}/src/router.ts`, 'workspaces/other/plugins/x/src/x.ts'];
  const repo = shop({
    change: {
      [FEE]: FEE_AFTER,
      [router]: ROUTER,
      [other]: 'x();\n',
      'workspaces/other/plugins/x/package.json': {},
    },
  });
  const files = async (dir, args) =>
    (await plan(repo, { cwd: path.join(repo.root, dir), ...args })).workItems
      .map((item) => item.sourceFile)
      .sort();
  assert.deepEqual(await files(''), [other, router, FEE]);
  assert.deepEqual(await files('', { workspace: 'other' }), [other]);
  assert.deepEqual(await files(SHOP), [router, FEE]);
  assert.deepEqual(await files(`${CART}/src`, { workspace: 'shop' }), [FEE]);
});

test("users' text stays text in a brief and a command", async () => {
  const file = `${CART}/src/it's $(x) {plugin}.ts`;
  const repo = shop({ change: { [file]: 'run(`${a}\n\\`\\`\\``, "```", "{{ 7 * 7 }}");\n' } });
  const [{ brief, runCommand }] = (await plan(repo)).workItems;
  const words = execSync(`printf '%s\\n' ${runCommand}`, { encoding: 'utf8' }).trim().split('\n');
  assert.equal(words.at(-1), "src/it's $(x) {plugin}.test.ts");
  assert.match(brief, /\n````ts\n[^]*\{\{ 7 \* 7 \}\}[^]*\n````\n/);
});

test('a file that does not parse is planned, with a warning', async () => {
  const answer = await plan(shop({ change: { [FEE]: `${FEE_BEFORE}<<<<<<< HEAD\nbroken(\n` } }));
  assert.deepEqual(answer.workItems[0].uncoveredChangedLines, [4, 5]);
  assert.equal(warning(answer, 'SOURCE_NOT_PARSED').file, FEE);
});

test('a layer brief is Markdown that stands alone', async () => {
  const { cwd } = shop({
    change: { [FEE]: FEE_AFTER, [`${CART}/src/b.ts`]: 'b();\n', [`${CART}/src/c.ts`]: 'c();\n' },
  });
  const text = await server.text('generate_layer_brief', { cwd, layerId: 'unit', limit: 2 });
  assert.match(
    text,
    /^3 unit briefs [^]*Warning NO_REPORT[^]*## Unit test[^]*\n---\n[^]*## Unit test[^]*`cursor` set to `2-/,
  );
  const none = JSON.parse(await server.text('generate_layer_brief', { cwd, layerId: 'component' }));
  assert.deepEqual([none.layerId, none.items], ['component', []]);
  assert.match(none.note, /3 work items/);
});
