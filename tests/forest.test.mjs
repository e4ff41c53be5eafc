import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { connect, warning } from './support/client.mjs';
import { repository, scratch, write } from './support/repository.mjs';
import { BACKEND, CART, plugin, SHOP, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);

const discover = (cwd, args) => server.call('discover_packages', { cwd, ...args });
const ids = async (...args) => (await discover(...args)).packages.map(({ id }) => id);
const keys = async (cwd) => (await discover(cwd)).forest.map(({ key, kind }) => `${key} ${kind}`);

test('sibling clones make a forest', async () => {
  const repo = shop();
  const top = path.dirname(repo.root);
  write(top, {
    'community-plugins/workspaces/wiki/plugins/wiki/package.json': plugin(
      'wiki',
      'frontend-plugin',
    ),
    'rhdh/package.json': {},
    'rhdh/packages/app/package.json': plugin('app', 'frontend'),
    'rhdh-plugin-export-overlays/workspaces/shop/e2e-tests/playwright.config.ts': '',
    'rhdh-plugin-export-overlays/smoke-tests-native/package.json': {},
    'lightspeed-playwright-e2e/package.json': {},
    'rhdh-e2e-test-utils/package.json': {},
    'backstage/package.json': {},
    'backstage/plugins/catalog/package.json': {},
  });
  const own = [`plugins:${CART}`, `plugins:${BACKEND}`];
  assert.deepEqual(await ids(top), [
    ...own,
    'community:workspaces/wiki/plugins/wiki',
    'rhdh:packages/app',
    'overlay:smoke-tests-native',
    'overlay:shop/e2e-tests',
    'shared-e2e:.',
    'e2e-utils:.',
    'backstage:plugins/catalog',
  ]);
  assert.equal((await keys(repo.cwd)).length, 7);
  assert.deepEqual(await ids(repo.cwd), own);
  assert.deepEqual(await ids(path.join(repo.root, CART, 'src')), [own[0]]);

  const { packages } = await discover(repo.root, { workspace: 'shop' });
  assert.deepEqual(packages.at(-1), {
    id: 'overlay:shop/e2e-tests',
    name: 'shop-overlay-e2e',
    path: path.join(top, 'rhdh-plugin-export-overlays', SHOP, 'e2e-tests'),
    repoKey: 'overlay',
    repoKind: 'overlay-workspaces',
    workspace: 'shop',
    role: 'unknown',
    hasPlaywright: true,
  });
  const other = await server.call('inventory_tests', {
    cwd: repo.cwd,
    packageId: 'rhdh:packages/app',
  });
  assert.equal(other.package.name, 'app');
  assert.match((await server.error('generate_test_plan', { cwd: top })).hint, /rhdh-plugins/);
});

test('the repository of cwd counts under any name, and as a worktree', async () => {
  const top = scratch();
  write(top, { 'rhdh/package.json': {} });
  const fork = shop({
    root: path.join(top, 'my-fork'),
    base: { 'workspaces/backstage/package.json': {} },
  });
  const forest = ['cwd backstage-workspaces', 'rhdh rhdh-monorepo'];
  assert.deepEqual(await keys(fork.cwd), forest);

  const tree = path.join(scratch(), 'review');
  fork.git('worktree', 'add', '--detach', tree);
  assert.deepEqual(await keys(tree), forest);
  assert.equal(
    (await server.call('generate_test_plan', { cwd: tree })).workItems[0].packageId,
    `cwd:${CART}`,
  );
});

test('any monorepo, or a single package, is found from its manifests', async () => {
  const members = {
    'apps/web/package.json': {},
    'libs/a/b/package.json': {},
    'libs/old/package.json': {},
  };
  const globs = ['apps/*', './libs/**', '!libs/old'];
  const layouts = [
    { 'package.json': { workspaces: globs } },
    { 'package.json': `\uFEFF${JSON.stringify({ workspaces: { packages: globs } })}` },
    {
      'package.json': {},
      'pnpm-workspace.yaml': `packages:\n${globs.map((glob) => `  - '${glob}'\n`).join('')}`,
    },
    { 'package.json': {}, 'lerna.json': { packages: globs } },
  ];
  for (const layout of layouts) {
    const { root } = repository({ base: { ...members, ...layout } });
    assert.deepEqual(await ids(root), ['cwd:apps/web', 'cwd:libs/a/b']);
    assert.deepEqual(await ids(root, { workspace: 'web' }), ['cwd:apps/web']);
  }
  assert.deepEqual(await ids(repository({ base: { 'package.json': {}, 'src/a.js': '' } }).root), [
    'cwd:.',
  ]);
  assert.deepEqual(
    await ids(repository({ base: { 'api/package.json': {}, 'web/package.json': {} } }).root),
    ['cwd:api', 'cwd:web'],
  );
});

test('a folder without packages lists none', async () => {
  const repo = shop({ base: { 'docs/a.md': '' } });
  assert.deepEqual(await ids(path.join(repo.root, 'docs')), []);
});

test('a broken manifest is a warning, and its package is still planned', async () => {
  const answer = await server.call('generate_test_plan', {
    cwd: shop({ base: { [`${CART}/package.json`]: '{' } }).cwd,
  });
  assert.equal(answer.workItems[0].packageName, 'cart');
  assert.equal(warning(answer, 'MANIFEST_UNREADABLE').file, `${CART}/package.json`);
});
