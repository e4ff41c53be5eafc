// Repositories that are not Backstage: where their tests go, how they import, and what their briefs speak of.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { checkChanges } from 'automation-coverage-mcp';
import { connect } from './support/client.mjs';
import { installed } from './support/programs.mjs';
import { repository, scratch, write } from './support/repository.mjs';

const server = await connect();
after(server.close);

const items = async ({ root }, args) =>
  (await server.call('generate_test_plan', { cwd: root, ...args })).workItems;
const related = async ({ root }, file) => {
  const args = { cwd: root, related: [file], fields: ['relativeFilePath'] };
  return (await server.call('find_tests', args)).tests.map((it) => it.relativeFilePath);
};

const RESPONSE = `exports.send = function send(body) {
  return String(body);
};
exports.redirect = function redirect(address) {
  return address;
};
exports.stamp = (n) => n + 1;
`;
const mochaTest = (title, body = '') =>
  `const web = require('..');\nit('${title}', () => {\n  ${body}\n});\n`;
const FEATURES = ['cookie', 'etag', 'json', 'links', 'params', 'query', 'router', 'static', 'vary'];
const WEB = {
  'package.json': { name: 'web', scripts: { test: 'mocha test' } },
  'index.js': "module.exports = require('./lib/response');\n",
  'lib/response.js': RESPONSE,
  'test/res.send.js': mochaTest('sends a body', 'web.send(1);'),
  'test/res.redirect.js': mochaTest('redirects', "web.redirect('/');"),
  ...Object.fromEntries(FEATURES.map((name) => [`test/${name}.js`, mochaTest(name)])),
};
const edited = (from, to) => ({ 'lib/response.js': RESPONSE.replace(from, to) });

test('where tests are named by feature, the one about the changed function is extended', async () => {
  const repo = repository({ base: WEB, change: edited('return address', 'return address.trim()') });
  const [item] = await items(repo);
  assert.deepEqual([item.action, item.outputPath], ['extend', 'test/res.redirect.js']);
  assert.equal(item.relatedTests[0], item.outputPath);
  assert.match(item.outputReason, /named for the changed code/);
  assert.ok(item.brief.includes(item.outputReason));
  assert.deepEqual((await related(repo, 'lib/response.js')).slice(0, 2).sort(), [
    'test/res.redirect.js',
    'test/res.send.js',
  ]);
});

test('history decides where words do not, and a shallow clone still gets an answer', async () => {
  const repo = repository({ base: WEB });
  for (const step of [2, 3])
    repo.commit({ ...edited('+ 1', `+ ${step}`), 'test/vary.js': mochaTest('vary', `// ${step}`) });
  const shallow = { root: path.join(scratch(), 'clone') };
  repo.git('clone', '--depth=1', `file://${repo.root}`, shallow.root);
  const change = async ({ root }) => {
    write(root, edited('+ 1', '* 9'));
    return (await items({ root }, { base: 'HEAD' }))[0];
  };
  const item = await change(repo);
  assert.equal(item.outputPath, 'test/vary.js');
  assert.match(item.outputReason, /changed with the source in 2 commits/);
  assert.equal((await change(shallow)).action, 'extend');
});

test('after a check, the test that runs the changed function is extended', async () => {
  const { 'package.json': manifest, ...files } = WEB;
  const indirectly = "require('node:assert').ok(Object.values(web).at(-1)(1));";
  const repo = installed({
    manifest,
    base: { ...files, 'test/params.js': mochaTest('params', indirectly) },
    change: edited('+ 1', '* 9'),
  });
  const checked = await server.call('check_changes', { cwd: repo.root, timeoutMs: 280_000 });
  assert.equal(checked.verdict, 'weak');
  const [item] = await items(repo);
  assert.equal(item.outputPath, 'test/params.js');
  assert.match(item.outputReason, /runs the changed function/);
});

test('of many tests that load a source, a check runs the likeliest first', async () => {
  const { 'package.json': manifest, ...base } = WEB;
  const repo = installed({ manifest, base, change: edited('String(body)', 'String(body).trim()') });
  const steps = [];
  await checkChanges({ cwd: repo.root }, { onProgress: (step) => steps.push(step) });
  assert.match(
    steps.find((step) => step.includes('Running')),
    /Running res\.send\.js$/,
  );
  const totals = steps.flatMap((step) => /\d+ of (\d+) faults/.exec(step)?.[1] ?? []);
  assert.deepEqual([...new Set(totals)], ['3']);
});

test('a new feature gets a new file, named as the others are', async () => {
  const change = {
    'index.js': `${WEB['index.js']}require('./lib/limiter');\n`,
    'lib/limiter.js': 'exports.limit = (n) => n > 9;\n',
  };
  const all = await items(repository({ base: WEB, change }));
  const item = all.find(({ sourceFile }) => sourceFile === 'lib/limiter.js');
  assert.deepEqual([item.action, item.outputPath], ['create', 'test/limiter.js']);
});

test('related tests follow unbuilt entries, own names and the aliases of frameworks', async () => {
  const testOf = (module) => `import '${module}';\nit('works', () => {});\n`;
  const imports = {
    'tests/by-name.test.js': ['ui', 'packages/ui/src/lib/index.ts'],
    'tests/by-pattern.test.js': ['core/adapters/ws', 'packages/core/src/adapters/ws.ts'],
    'packages/core/test/up.test.js': ['..', 'packages/core/src/index.ts'],
    'packages/core/test/built.test.js': ['../dist/esm/fee.js', 'packages/core/src/fee.ts'],
    'packages/ui/src/lib.test.js': ['$lib/cart.js', 'packages/ui/src/lib/cart.ts'],
    'packages/ui/src/alias.test.js': ['$stores/user', 'packages/ui/src/state/user.ts'],
    'site/test/tilde.test.js': ['~/utils/price', 'site/app/utils/price.ts'],
    'site/test/self.test.js': ['site', 'site/src/main.ts'],
  };
  const files = Object.entries(imports).flatMap(([file, [module, source]]) => [
    [file, testOf(module)],
    [source, ''],
  ]);
  const repo = repository({
    base: {
      'package.json': { workspaces: ['packages/*'], scripts: { test: 'vitest' } },
      'packages/ui/package.json': { name: 'ui', exports: { '.': { svelte: './dist/index.js' } } },
      'packages/ui/svelte.config.js':
        "export default { kit: { alias: { $stores: 'src/state' } } };",
      'packages/core/package.json': {
        name: 'core',
        main: 'dist/index.js',
        exports: { './adapters/*': './dist/esm/adapters/*.mjs' },
      },
      'site/package.json': { name: 'site', main: 'build/main.js' },
      ...Object.fromEntries(files),
    },
  });
  for (const [file, [, source]] of Object.entries(imports))
    assert.deepEqual(await related(repo, source), [file]);
});

test("route handlers are integration items, with a brief in their framework's terms", async () => {
  const body = "{\n  if (!process.env.OPEN) throw new Error('Closed');\n  return 1;\n}";
  const handlers = [
    ['app/cart/route.ts', `export async function GET() ${body}`, 'app/cart/route', /`Request`/],
    [
      'pages/api/cart.ts',
      `export default function handle() ${body}`,
      '__tests__/pages/api/cart',
      /a request and a response/,
    ],
    ['src/routes/+server.ts', `export const GET = () => ${body}`, 'src/routes/server', /`locals`/],
    [
      'server/api/cart.ts',
      `export default defineEventHandler(() => ${body})`,
      'server/api/cart',
      /h3/,
    ],
    [
      'src/cart.controller.ts',
      `import { Controller } from '@nestjs/common';\n@Controller('cart')\nexport class Cart {\n  list() ${body}\n}`,
      'src/cart.controller',
      /createTestingModule/,
    ],
  ];
  const repo = repository({
    base: {
      'package.json': {
        scripts: { test: 'vitest' },
        devDependencies: { next: '*', '@nestjs/testing': '*' },
      },
    },
    change: Object.fromEntries(handlers.map(([file, text]) => [file, text])),
  });
  const all = await items(repo);
  for (const [file, , output, advice] of handlers) {
    const item = all.find(({ sourceFile }) => sourceFile === file);
    assert.deepEqual(
      [item.layerId, item.outputPath],
      ['integration', `${output}.integration.test.ts`],
    );
    assert.match(item.brief, advice);
    assert.doesNotMatch(item.brief, /Backstage|startTestBackend|supertest|renderHook/);
  }
});

test('a call of createApp is no wiring where there is logic beside it', async () => {
  const text = 'export function start(isOn) {\n  return isOn ? createApp({}) : null;\n}\n';
  const repo = repository({ base: { 'package.json': {} }, change: { 'src/start.js': text } });
  assert.deepEqual(
    (await items(repo)).map(({ id }) => id),
    ['unit:src/start.js'],
  );
});
