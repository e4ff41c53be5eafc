// The entries that init writes, under each real package manager: from a subfolder, and after an upgrade.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { NEWER, PROJECT, shell } from './support/programs.mjs';
import { repository, scratch, write } from './support/repository.mjs';

const NAME = 'automation-coverage-mcp';
const CONFIGS = ['.mcp.json', '.cursor/mcp.json', '.vscode/mcp.json'];
const YARN = { add: 'yarn add --dev', exec: 'yarn run' };
const MANAGERS = {
  npm: { add: 'npm install --save-dev --offline --no-audit', exec: 'npx --offline' },
  pnpm: { add: 'pnpm add --save-dev --offline', exec: 'pnpm exec' },
  Yarn: { ...YARN, base: { 'yarn.lock': '', '.yarnrc.yml': 'nodeLinker: node-modules\n' } },
  "Yarn with Plug'n'Play": { ...YARN, base: { 'yarn.lock': '' } },
};
const env = {
  PATH: path.join(NEWER, 'node_modules/.bin') + path.delimiter + process.env.PATH,
  YARN_ENABLE_TELEMETRY: '0',
  YARN_ENABLE_NETWORK: '0',
  YARN_GLOBAL_FOLDER: scratch(),
  npm_config_store_dir: scratch(),
  npm_config_update_notifier: 'false',
};

/** The built package under another version, which its `bin.js` prints as it starts. */
function pack(version) {
  const copy = scratch();
  fs.cpSync(path.join(PROJECT, 'dist'), path.join(copy, 'dist'), { recursive: true });
  const manifest = JSON.parse(fs.readFileSync(path.join(PROJECT, 'package.json')));
  write(copy, { 'package.json': { ...manifest, version, scripts: {} } });
  fs.appendFileSync(path.join(copy, 'dist/bin.js'), `console.error('release ${version}');\n`);
  shell('npm pack', copy);
  return `${NAME}@file:${path.join(copy, `${NAME}-${version}.tgz`)}`;
}

/** Starts the entry as its client does, and gives the release that answered. */
async function releaseStartedBy(root, config, cwd) {
  const text = fs.readFileSync(path.join(root, config), 'utf8');
  const { mcpServers, servers } = JSON.parse(text.replaceAll('${workspaceFolder}', root));
  const entry = (mcpServers ?? servers)['automation-coverage'];
  const transport = new StdioClientTransport({
    command: entry.command,
    args: [...entry.args, '--read-only'],
    env: { ...env, ...entry.env },
    cwd,
    stderr: 'pipe',
  });
  let printed = '';
  transport.stderr.on('data', (chunk) => (printed += chunk));
  const client = new Client({ name: 'tests', version: '1.0.0' });
  await client.connect(transport).catch(() => assert.fail(`${config}: ${printed}`));
  const { tools } = await client.listTools();
  await client.close();
  assert.ok(
    tools.every(({ annotations }) => annotations.readOnlyHint),
    'an option was lost',
  );
  return /release (\S+)/.exec(printed)?.[1];
}

const [older, newer] = [pack('1.0.0'), pack('1.0.1')];

for (const [manager, { add, exec, base }] of Object.entries(MANAGERS))
  test(`under ${manager}, each entry follows an upgrade`, async () => {
    const { root } = repository({
      root: path.join(scratch(), 'my project'),
      base: {
        'package.json': { name: 'sample' },
        'src/deep/a.js': '',
        ...Object.fromEntries(CONFIGS.map((config) => [config, ''])),
        ...base,
      },
    });
    const read = (config) => fs.readFileSync(path.join(root, config), 'utf8');
    shell(`${add} "${older}"`, root, env);
    shell(`${exec} ${NAME} init`, root, env);
    const written = CONFIGS.map(read);
    assert.ok(!written.join().includes(root), written.join());

    shell(`${add} "${newer}"`, root, env);
    const releases = await Promise.all([
      releaseStartedBy(root, '.mcp.json', path.join(root, 'src/deep')),
      releaseStartedBy(root, '.cursor/mcp.json', scratch()),
      releaseStartedBy(root, '.vscode/mcp.json', root),
    ]);
    assert.deepEqual(releases, ['1.0.1', '1.0.1', '1.0.1']);
  });
