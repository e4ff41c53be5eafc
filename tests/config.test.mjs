import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import path from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { connect, warning, withServer } from './support/client.mjs';
import { scratch, write } from './support/repository.mjs';
import {
  BACKEND,
  CART,
  COMPONENT,
  FEE,
  FEE_AFTER,
  lcov,
  ROUTER,
  SHOP,
  shop,
} from './support/shop.mjs';

const server = await connect();
after(server.close);

const CONFIG = '.automation-coverage.yaml';
const planWith = (config, change, base) =>
  server.call('generate_test_plan', {
    cwd: shop({ base: { [CONFIG]: config, ...base }, change }).cwd,
  });

function folderWith(config) {
  const cwd = scratch();
  write(cwd, { [CONFIG]: config });
  return { cwd };
}

test('the first config in the search order wins', async () => {
  const [home, top] = [scratch(), scratch()];
  const cwd = path.join(top, 'a/b');
  const naming = (serverName) => `playwrightMcp: { serverName: ${serverName} }`;
  write(home, {
    '.config/automation-coverage/config.yaml': naming('home'),
    'named.yaml': naming('variable'),
  });
  write(cwd, { keep: '' });
  const winner = (env) =>
    withServer(
      { cwd, env: { HOME: home, ...env } },
      async ({ call }) => (await call('list_layers')).playwrightMcp.serverName,
    );
  assert.equal(await winner(), 'home');
  write(top, { [CONFIG]: naming('above') });
  assert.equal(await winner(), 'above');
  write(cwd, { 'automation-coverage.yaml': naming('plain') });
  assert.equal(await winner(), 'plain');
  write(cwd, { [CONFIG]: naming('dotted') });
  assert.equal(await winner(), 'dotted');
  assert.equal(await winner({ AUTOMATION_COVERAGE_CONFIG: '~/named.yaml' }), 'variable');
});

test('an empty file, or an empty key, changes nothing', async () => {
  for (const config of ['', '# Nothing yet.\n', 'layers:\ncoverage:\n  ignore:\n']) {
    const { layers, warnings } = await server.call('list_layers', folderWith(config));
    assert.deepEqual([layers.length, warnings], [8, []]);
  }
});

test('a config reads alike however it was saved, merge keys too', async () => {
  const text =
    'layers:\r\n  - &first { id: é, cost: min }\r\n  - { <<: *first, id: b }\r\ndisabledLayers: [unit]\r\n';
  for (const config of [
    `\uFEFF${text}`,
    Buffer.from(`\uFEFF${text}`, 'utf16le'),
    Buffer.from(text, 'latin1'),
  ]) {
    const { layers } = await server.call('list_layers', folderWith(config));
    assert.deepEqual(
      layers.slice(7).map(({ id, cost }) => `${id} ${cost}`),
      ['é min', 'b min'],
    );
  }
});

test('an unknown key or layer is a warning that names the nearest', async () => {
  const { warnings } = await server.call(
    'list_layers',
    folderWith('disabledLayers: [smok]\nlayers:\n  - { id: a, fileKind: [] }\n'),
  );
  assert.match(warnings[0].message, /`layers\[0\]\.fileKind`.*`fileKinds`/);
  assert.match(warnings[1].message, /`smok`.*`smoke`/);
});

test('a broken config is an error with its file and line', async () => {
  const cases = [
    ['disabledLayers: []\nlayers:\n\t- id: a\n', 3],
    ['layers:\n  - id: a\n    cost: hours\n', 3],
    ['coverage:\n  ignore:\n    - !**/*.test.ts\n', 3],
    ['coverage:\n  ignore: ["a/{b"]\n', 2],
    ['\nlayers:\n  - title: Nameless\n', 2],
  ];
  for (const [config, line] of cases) {
    const { code, message } = await server.error('list_layers', folderWith(config));
    assert.equal(code, 'CONFIG_INVALID');
    assert.ok(message.includes(`${CONFIG}, line ${line}:`), message);
  }
});

test('reusing a built-in id changes only the keys given', async () => {
  const config =
    "layers:\n  - id: unit\n    runCommand: make test FILE={file}\n    locate: { naming: '{basename}.spec.ts' }\n";
  const [{ ladder, cost, outputPath, runCommand }] = (await planWith(config)).workItems;
  assert.deepEqual(
    [ladder, cost, outputPath, runCommand],
    ['L1', 'ms', `${CART}/src/fee.spec.ts`, 'make test FILE=src/fee.spec.ts'],
  );
});

test('a custom layer is planned for every file that it matches', async () => {
  const config = `layers:
  - id: contract
    fileKinds: [backend-router]
    testGlobs: ['**/*.contract.test.ts']
    generator: Check the schema.
  - id: migration
    fileGlobs: ['**/*.sql']
    locate: { directory: db-tests, naming: '{workspace}-{basename}.test.ts' }
`;
  const { workItems } = await planWith(config, {
    [`${BACKEND}/src/router.ts`]: ROUTER,
    [`${BACKEND}/add.sql`]: 'DROP TABLE carts;\n',
  });
  assert.deepEqual(
    workItems.map((item) => `${item.layerId} ${item.outputPath}`),
    [
      `integration ${BACKEND}/src/router.integration.test.ts`,
      `contract ${BACKEND}/src/router.contract.test.ts`,
      'migration db-tests/shop-add.test.ts',
    ],
  );
  assert.match(workItems[1].brief, /Check the schema\./);
});

test('the Playwright MCP settings shape the briefs', async () => {
  const args = [
    { [`${CART}/src/CartPage.tsx`]: COMPONENT },
    { [`${SHOP}/playwright.config.ts`]: '' },
  ];
  const off = await planWith('playwrightMcp: { enabled: false }', ...args);
  assert.deepEqual(
    off.workItems.map((item) => [item.layerId, item.playwrightMcp]),
    [
      ['component', false],
      ['ui', false],
    ],
  );
  assert.doesNotMatch(JSON.stringify(off.workItems), /browser_|playwrightPrompt/);

  const plain = await planWith('playwrightMcp: { serverName: web, testingCaps: false }', ...args);
  assert.match(plain.workItems[1].playwrightPrompt, /`web` MCP server/);
  assert.doesNotMatch(
    plain.workItems[1].playwrightPrompt,
    /browser_verify|browser_generate_locator/,
  );
});

test('the coverage keys replace their defaults', async () => {
  const config =
    "coverage: { ignore: ['**/skip.ts'], reportNames: [out/lines.txt], targets: { patch: '95' } }";
  const change = {
    [FEE]: FEE_AFTER,
    [`${CART}/src/skip.ts`]: 'a();\n',
    [`${CART}/src/index.ts`]: 'b();\n',
  };
  const repo = shop({ base: { [CONFIG]: config, '.gitignore': 'out\n' }, change });
  repo.write({ [`${SHOP}/out/lines.txt`]: lcov() });
  const { workItems, skipped } = await server.call('generate_test_plan', { cwd: repo.cwd });
  assert.deepEqual([workItems.length, skipped.map(({ code }) => code)], [2, ['ignored']]);
  assert.match(workItems.find((item) => item.sourceFile === FEE).brief, /66\.66% of the file.*95%/);
});

test('the example config lists the clones under FOREST_ROOT, or leaves them to detection', async () => {
  const repo = shop();
  const env = {
    AUTOMATION_COVERAGE_CONFIG: fileURLToPath(
      new URL('../config/rhdh-forest.example.yaml', import.meta.url),
    ),
  };
  const discover = (more) =>
    withServer({ env: { ...env, ...more } }, ({ call }) =>
      call('discover_packages', { cwd: scratch() }),
    );
  const listed = await discover({ FOREST_ROOT: path.dirname(repo.root) });
  assert.deepEqual([listed.forest.map(({ key }) => key), listed.count], [['plugins'], 2]);
  assert.equal(warning(listed, 'CONFIG_UNKNOWN_KEY'), undefined);

  const detected = await withServer({ env }, ({ call }) =>
    call('discover_packages', { cwd: repo.cwd }),
  );
  assert.equal(detected.forest[0].path, repo.root);
  assert.match(warning(detected, 'CONFIG_ENTRY_DROPPED').message, /FOREST_ROOT is not set/);
});

test('the JSON Schema takes a sound config, and refuses a wrong key or value', () => {
  const validate = new Ajv().compile(
    createRequire(import.meta.url)('automation-coverage-mcp/schema.json'),
  );
  const layer = {
    id: 'contract',
    fileKinds: ['backend-router'],
    testGlobs: ['**/*.ts'],
    locate: { neighbor: true },
  };
  assert.ok(
    validate({
      coverage: { ignore: ['a'], targets: { patch: 90 } },
      layers: [layer],
      forest: [{ path: '..', kind: 'generic' }],
    }),
  );
  for (const wrong of [
    { layer: [] },
    { layers: [{ ...layer, cost: 'hours' }] },
    { layers: [{ title: 'No id' }] },
  ])
    assert.equal(validate(wrong), false);
});
