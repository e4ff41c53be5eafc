// init and doctor.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { cli } from './support/client.mjs';
import { installed, RUNNERS } from './support/programs.mjs';
import { lcov, REPORT, shop } from './support/shop.mjs';

const read = (repo, file) => fs.readFileSync(path.join(repo.root, file), 'utf8');

test('init writes a config from which a client starts the server', async () => {
  const repo = shop();
  assert.match(cli(repo.root, 'init').stderr, /--client/);
  assert.equal(cli(repo.root, 'init', 'claude', '--dry-run').status, 0);
  assert.equal(repo.git('status', '--porcelain'), '');
  cli(repo.root, 'init', 'claude');
  const { mcpServers } = JSON.parse(read(repo, '.mcp.json'));
  assert.ok(mcpServers.playwright.args.includes('--caps=testing'));
  const client = new Client({ name: 'tests', version: '1.0.0' });
  await client.connect(
    new StdioClientTransport({ ...mcpServers['automation-coverage'], cwd: repo.root }),
  );
  assert.equal(client.getServerVersion().name, 'automation-coverage');
  await client.close();
});

test('init keeps every byte that is there, and adds nothing twice', () => {
  const head = '\uFEFF// Ours, é\r\n{\r\n\t"inputs": [], /* "servers": {} */\r\n\t"servers": {';
  const tail =
    '\r\n\t\t"browser": { "args": ["@playwright/mcp@0.0.1"] }, // pinned\r\n\t},\r\n}\r\n';
  const repo = shop({
    base: { '.vscode/mcp.json': head + tail, '.cursor/mcp.json': '{"other":1}' },
  });
  assert.equal(cli(repo.root, 'init').status, 0);
  const text = read(repo, '.vscode/mcp.json');
  assert.ok(text.startsWith(head) && text.endsWith(tail), text);
  // The new entry has the file's own line ends, indentation and trailing commas.
  const added = text.slice(head.length, -tail.length);
  assert.match(added, /^\r\n\t\t"automation-coverage": \{(\r\n\t\t\t.*,)+\r\n\t\t\},$/);
  const cursor = JSON.parse(read(repo, '.cursor/mcp.json'));
  assert.deepEqual([cursor.other, Object.keys(cursor.mcpServers).length], [1, 2]);
  assert.match(cli(repo.root, 'init').stdout, /already/);
  assert.equal(read(repo, '.vscode/mcp.json'), text);
});

const INSTALLED = 'node_modules/automation-coverage-mcp/dist/bin.js';

test("init keeps an entry of the user's own, and says so", () => {
  const own = [
    { command: 'node', args: ['/fork/dist/bin.js'] },
    { command: 'docker', args: ['run', 'image', 'node', `/app/${INSTALLED}`] },
    { url: 'http://localhost/mcp' },
    null,
  ];
  const repo = shop();
  for (const entry of own) {
    const text = JSON.stringify({ mcpServers: { 'automation-coverage': entry, playwright: {} } });
    repo.write({ [INSTALLED]: '', '.mcp.json': text });
    assert.match(cli(repo.root, 'init').stdout, /in another way, which is kept/);
    assert.equal(read(repo, '.mcp.json'), text);
  }
});

test('init leaves a config that it cannot read as it is', () => {
  const deep = '['.repeat(100_000);
  for (const broken of ['{ "mcpServers": ', '[]', '{ "mcpServers": [] }', '{ a: 1 }', deep]) {
    const repo = shop({ base: { '.mcp.json': broken } });
    const { status, stderr } = cli(repo.root, 'init');
    assert.deepEqual(
      [status, /^CONFIG_INVALID: \.mcp\.json/.test(stderr), read(repo, '.mcp.json')],
      [2, true, broken],
    );
  }
});

test('doctor shows what is found, and what to mend', () => {
  const states = ({ stdout }) =>
    JSON.parse(stdout).checks.map(({ name, status }) => `${name} ${status}`);
  const sound = installed({ ...RUNNERS.jest, base: { 'a.js': 'a();\n' } });
  sound.write({ 'coverage/lcov.info': lcov('a.js', { 1: 1 }) });
  assert.deepEqual(states(cli(sound.root, 'doctor', '--json')), [
    'Root ok',
    'Config ok',
    'Base ok',
    'Reports ok',
    'Runner ok',
  ]);

  const repo = shop();
  assert.match(cli(repo.cwd, 'doctor').stdout, /! Reports .*--coverage.*\n! Runner .*yarn install/);
  repo.write({ [REPORT]: 'junk' });
  const faulty = cli(repo.cwd, 'doctor', '--base', 'nope', '--json');
  assert.deepEqual(
    [faulty.status, states(faulty).slice(2, 4)],
    [1, ['Base fault', 'Reports fault']],
  );
  repo.write({ '.automation-coverage.yaml': 'layers: 3' });
  assert.match(cli(repo.cwd, 'doctor').stdout, /✗ Project .*line 1/);
});

test('doctor notices that backstage-cli has lost its built-in commands', () => {
  const devDependencies = { '@backstage/cli': '*', 'automation-coverage-mcp': '*' };
  const { status, stdout } = cli(installed({ manifest: { devDependencies } }).root, 'doctor');
  assert.deepEqual([status, /add -D @backstage\/cli-defaults/.test(stdout)], [1, true]);
});
