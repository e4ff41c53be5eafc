import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { after, test } from 'node:test';
import { BIN, connect, withServer } from './support/client.mjs';
import { PROGRAMS, PROJECT, shell } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';
import { CART, FEE, lcov, REPORT, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);
const { version } = JSON.parse(fs.readFileSync(new URL('../package.json', import.meta.url)));

const WRITING = [
  'check_changes',
  'verify_tests',
  'dismiss_faults',
  'scaffold_test_domain',
  'run_playwright_test',
  'generate_test_report',
];

test('the server and help give the version of the package', async () => {
  assert.deepEqual(server.client.getServerVersion(), { name: 'automation-coverage', version });
  assert.match(server.client.getInstructions(), /generate_test_plan[^]*cheapest layer/);
  const help = await server.call('help', { query: 'playwright brief' });
  assert.deepEqual([help.version, help.tools[0].name], [version, 'generate_playwright_brief']);
});

test('every tool has a flat input schema and accepts its own example', async () => {
  const { tools } = await server.client.listTools();
  assert.equal(tools.length, 27);
  const repo = shop();
  repo.git('update-ref', 'refs/remotes/origin/main', 'main');
  const SAVED = 'saved.json';
  repo.write({
    [REPORT]: lcov(),
    [SAVED]: fs.readFileSync(new URL('fixtures/inventory-v1.json', import.meta.url)),
  });
  for (const { name, inputSchema, outputSchema, annotations } of tools) {
    assert.equal(inputSchema.additionalProperties, false);
    assert.equal(annotations.readOnlyHint, !WRITING.includes(name));
    assert.doesNotMatch(
      JSON.stringify([inputSchema, outputSchema]),
      /"(\$ref|\$schema|oneOf|format)"/,
    );
    // The plan's rows have two forms, and one merged form would make their released keys optional.
    const flat = name === 'generate_test_plan' ? [inputSchema] : [inputSchema, outputSchema];
    assert.doesNotMatch(JSON.stringify(flat), /"anyOf"/, name);
    for (const [argument, { type, description }] of Object.entries(inputSchema.properties)) {
      assert.ok(typeof type === 'string' && description, `${name}.${argument}`);
    }
    // These have their own tests, with the projects that they need.
    if (/verify|dismiss|playwright_(test|config)|quality|failure|project_root|scaffold/.test(name))
      continue;
    const args = {
      ...inputSchema.examples[0],
      ...(inputSchema.properties.cwd && { cwd: repo.cwd }),
    };
    if (args.path) args.path = FEE;
    if (args.before) Object.assign(args, { before: SAVED, after: SAVED });
    assert.equal(Object.keys(await server.call(name, args))[0], 'summary', name);
  }
});

test('the text is the structured answer as compact JSON', async () => {
  const { content, structuredContent } = await server.raw('coverage_gaps', { cwd: shop().cwd });
  assert.equal(content[0].text, JSON.stringify(structuredContent));
});

test('prompts carry their arguments as data', async () => {
  const { prompts } = await server.client.listPrompts();
  assert.deepEqual(
    prompts.map(({ name }) => name),
    [
      'fill_automation_gaps',
      'playwright_from_coverage',
      'unit_from_coverage',
      'playwright_write_test',
      'playwright_run_and_heal',
    ],
  );
  const text = async (name, args) =>
    (await server.client.getPrompt({ name, arguments: args })).messages[0].content.text;
  assert.ok(
    (await text('fill_automation_gaps', { cwd: '/a`\n{{ b }}' })).includes(
      '``{"cwd":"/a`\\n{{ b }}"}``',
    ),
  );
  assert.match(await text('unit_from_coverage'), /\{"layerId":"unit"\}/);
  assert.match(await text('playwright_from_coverage'), /generate_playwright_brief/);
  await assert.rejects(text('unit_from_coverage', { layer: 'x' }), /layerId/);
});

test('resources give the layers and the principles', async () => {
  const read = async (uri) => (await server.client.readResource({ uri })).contents[0].text;
  const { resources } = await server.client.listResources();
  assert.deepEqual(
    resources.map(({ uri }) => uri),
    ['layers://registry', 'coverage://principles'],
  );
  const layers = JSON.parse(await read('layers://registry'));
  assert.deepEqual([layers.length, layers[1].fileKinds[0]], [8, 'backend-router']);
  assert.equal((await read('coverage://principles')).split('\n').length, 4);
  await assert.rejects(read('layers://other'), /no resource/);
});

test('bad input gets its code, and the server stays up', async () => {
  const repo = shop();
  const { cwd } = repo;
  repo.write({ 'cut.json': '{"/a.ts": {"statementMap": {' });
  const cases = [
    ['generate_test_plan', { cwd: scratch() }, 'NOT_A_REPOSITORY', /not inside a git repository/],
    ['generate_test_plan', { cwd: path.join(cwd, 'nope') }, 'INVALID_PATH', /nope/],
    ['generate_test_plan', { cwd: '/' }, 'PROJECT_ROOT_NOT_FOUND', /cwd/],
    ['discover_packages', { cwd: scratch() }, 'PROJECT_ROOT_NOT_FOUND', /cwd/],
    ['coverage_gaps', { cwd, base: 'origin/nope' }, 'BASE_NOT_FOUND', /git fetch origin nope/],
    ['coverage_gaps', { cwd, base: '--output=made' }, 'BASE_NOT_FOUND', /no option/],
    ['coverage_gaps', { cwd, reportPath: 'none.info' }, 'REPORT_NOT_FOUND', /none\.info/],
    [
      'coverage_gaps',
      { cwd, reportPath: '../../cut.json' },
      'REPORT_MALFORMED',
      /cut\.json is truncated/,
    ],
    [
      'coverage_gaps',
      { cwd, reportpath: 'x' },
      'INVALID_INPUT',
      /reportpath.*Did you mean `reportPath`/,
    ],
    ['coverage_gaps', { cwd, mode: 'dif' }, 'INVALID_INPUT', /Did you mean `diff`/],
    ['coverage_gaps', { cwd, limit: 0 }, 'INVALID_INPUT', /limit/],
    ['coverage_gaps', { cwd: [cwd] }, 'INVALID_INPUT', /`cwd` must be a string/],
    ['coverage_gaps', { cwd, workspace: 'shopp' }, 'INVALID_INPUT', /Did you mean `shop`/],
    ['discover_packages', { cwd, workspace: 'shopp' }, 'INVALID_INPUT', /Did you mean `shop`/],
    ['generate_layer_brief', { cwd }, 'INVALID_INPUT', /`layerId` is missing/],
    ['generate_layer_brief', { cwd, layerId: 'units' }, 'INVALID_INPUT', /Did you mean `unit`/],
    [
      'inventory_tests',
      { cwd, packageId: `plugins:${CART}s` },
      'INVALID_INPUT',
      /Did you mean `plugins:workspaces\/shop\/plugins\/cart`/,
    ],
    ['inventory_tests', { cwd }, 'NOT_FOUND', /packageId/],
    ['generate_plan', {}, 'INVALID_INPUT', /Unknown tool/],
  ];
  for (const [tool, args, code, pattern] of cases) {
    const error = await server.error(tool, args);
    assert.equal(error.code, code, error.message);
    assert.match(`${error.message} ${error.hint}`, pattern);
  }
  assert.equal((await server.call('coverage_gaps', { cwd })).total, 1);
});

test('null and empty text mean absent, and quoted values are understood', async () => {
  const repo = shop();
  repo.write({ [`${CART}/src/new.ts`]: 'run();\n' });
  const answer = await server.call('analyze_changes', {
    cwd: repo.cwd,
    base: '',
    mode: null,
    limit: '5',
    includeUntracked: 'false',
  });
  assert.deepEqual(
    answer.files.map((file) => file.relPath),
    [FEE],
  );
});

test('cwd defaults to --root, then CLAUDE_PROJECT_DIR, then the folder of the server', async () => {
  const [a, b, c] = [shop(), shop(), shop()];
  const rootSeenBy = (options) =>
    withServer(options, async ({ call }) => (await call('analyze_changes')).repoRoot);
  const env = { CLAUDE_PROJECT_DIR: b.cwd };
  assert.equal(await rootSeenBy({ cwd: c.cwd, env, args: ['--root', a.cwd] }), a.root);
  assert.equal(await rootSeenBy({ cwd: c.cwd, env }), b.root);
  assert.equal(await rootSeenBy({ cwd: c.cwd }), c.root);
});

test('a server started in a home folder asks for cwd', async () => {
  const home = scratch();
  const error = await withServer({ cwd: home, env: { HOME: home } }, ({ error }) =>
    error('generate_test_plan'),
  );
  assert.equal(error.code, 'PROJECT_ROOT_NOT_FOUND');
});

test('with --root, no path argument leads outside, through a link either', async () => {
  const [inside, outside] = [shop(), shop()];
  outside.write({ [REPORT]: lcov() });
  fs.symlinkSync(outside.cwd, path.join(inside.root, 'link'));
  await withServer({ args: ['--root', inside.root] }, async ({ error }) => {
    const escapes = [
      { cwd: outside.cwd },
      { cwd: 'link' },
      { reportPath: 'link/coverage/lcov.info' },
      { reportPath: '../*/lcov.info' },
      { path: '../x' },
    ];
    for (const args of escapes)
      assert.equal((await error('get_coverage', args)).code, 'INVALID_PATH');
  });
});

test('--toolsets and --read-only narrow what is listed and what can be called', async () => {
  await withServer(
    { args: ['--toolsets', 'verify,playwright', '--read-only'] },
    async ({ client, error }) => {
      const names = (await client.listTools()).tools.map(({ name }) => name);
      assert.deepEqual([names.length, names.filter((name) => WRITING.includes(name))], [5, []]);
      assert.equal((await client.listPrompts()).prompts.length, 2);
      for (const name of ['verify_tests', 'coverage_gaps', 'coverage_raw_tool'])
        assert.match((await error(name)).message, /turned off/);
    },
  );
});

test('the use of an alias is logged, and can be refused', async () => {
  const log = path.join(scratch(), 'log');
  const entries = async (...args) => {
    fs.rmSync(log, { force: true });
    await withServer({ args: ['--log-file', log, ...args] }, ({ call }) =>
      call('help_tool', { query: 'gaps' }),
    );
    return fs.readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
  };
  assert.deepEqual(
    (await entries()).map(({ scope, alias, target }) => [scope, alias, target]),
    [['tools.aliases', 'help_tool', 'help']],
  );
  assert.deepEqual(
    (await entries('--log-level', 'debug')).map(({ level }) => level),
    ['debug', 'warn', 'info'],
  );
  const refused = await withServer({ env: { MCP_DISABLE_TOOL_ALIASES: 'true' } }, ({ error }) =>
    error('help_tool'),
  );
  assert.equal(refused.hint, 'Call `help`.');
});

test('a client of the 1.x line gets answers and errors', async () => {
  const require = createRequire(path.join(PROGRAMS, 'package.json'));
  const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
  const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
  const client = new Client({ name: 'tests', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN] }));
  try {
    assert.equal((await client.listTools()).tools.length, 27);
    const plan = (args) =>
      client.callTool({ name: 'generate_test_plan', arguments: { cwd: shop().cwd, ...args } });
    assert.equal((await plan()).structuredContent.total, 1);
    assert.match((await plan({ base: 'nope' })).content[0].text, /BASE_NOT_FOUND/);
  } finally {
    await client.close();
  }
});

test('the tool linter names what a tool lacks, and fails only in strict mode', async () => {
  const [tool] = (await server.client.listTools()).tools;
  const file = path.join(scratch(), 'tools.json');
  fs.writeFileSync(
    file,
    JSON.stringify([{ ...tool, description: 'Plans.', inputSchema: { anyOf: [] } }]),
  );
  const lint = (MCP_TOOL_LINT_MODE) =>
    shell(`node scripts/lint-tools.mjs "${file}"`, PROJECT, { MCP_TOOL_LINT_MODE });
  assert.match(lint(''), /when it fails[^]*unknown arguments[^]*union/);
  assert.throws(() => lint('strict'), /Faults: \d/);
});
