// Installs packed tarballs in a new project, and uses them as a user would: `check` before and after a test is
// mended, then `init` and a start of the server from a subfolder. It needs only Node, npm and git.
// usage: try-package.mjs TARBALL...      the main package, and this platform's if the main one has no addon
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';

const TIME_LIMIT_MS = 300_000;
const GIT = 'git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false';

const tarballs = process.argv.slice(2).map((file) => `"${path.resolve(file)}"`);
if (tarballs.length === 0) {
  console.error('Name the tarballs to try: node scripts/try-package.mjs TARBALL...');
  process.exit(2);
}

// The space shows a path that is not quoted.
const root = fs.mkdtempSync(path.join(os.tmpdir(), 'try package-'));
process.on('exit', () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

function run(line, expectedStatus = 0) {
  const options = { cwd: root, shell: true, encoding: 'utf8', timeout: TIME_LIMIT_MS };
  const { status, stdout, stderr } = spawnSync(line, options);
  assert.equal(status, expectedStatus, `${line} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

function write(name, text) {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
  fs.writeFileSync(path.join(root, name), text);
}

function writeTest(assertion) {
  write(
    'src/fee.test.js',
    `const assert = require('node:assert');
const { test } = require('node:test');
const { fee } = require('./fee.js');
test('charges', () => ${assertion});
`,
  );
}

function expectCheck(verdict, expectedStatus) {
  const before = run('git status --porcelain') + run('git diff');
  const [summary] = run(
    'npx --offline automation-coverage-mcp check --base main',
    expectedStatus,
  ).split('\n');
  assert.ok(summary.startsWith(verdict), summary);
  assert.equal(
    run('git status --porcelain') + run('git diff'),
    before,
    'check changed the project',
  );
  console.log(summary);
}

async function expectServer() {
  const { mcpServers } = JSON.parse(fs.readFileSync(path.join(root, '.mcp.json'), 'utf8'));
  const { command, args } = mcpServers['automation-coverage'];
  const server = spawn(command, args, {
    cwd: path.join(root, 'src'),
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: TIME_LIMIT_MS,
  });
  const closed = once(server, 'close');
  const clientInfo = { name: 'try-package', version: '1.0.0' };
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo };
  server.stdin.write(
    `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`,
  );
  const lines = readline.createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const { value: answer } = await lines.next();
  server.stdin.end();
  await closed;
  assert.ok(answer, 'The server ended without an answer.');
  console.log(`The server of version ${JSON.parse(answer).result.serverInfo.version} answers.`);
}

write('package.json', JSON.stringify({ name: 'sample', scripts: { test: 'node --test' } }));
write('.gitignore', 'node_modules\n');
write('src/fee.js', 'exports.fee = (cents) => {\n  return cents;\n};\n');
// Offline, so that no published package can stand in for one that is being tried.
run(`npm install --save-dev --offline --no-audit ${tarballs.join(' ')}`);
for (const words of ['init', 'checkout -b main', 'add --all', 'commit -m Base', 'checkout -b fee'])
  run(`${GIT} ${words}`);

write('src/fee.js', 'exports.fee = (cents) => {\n  return cents * 2 + 30;\n};\n');
writeTest('assert.notStrictEqual(fee(100), undefined)');
expectCheck('Weak', 1);
writeTest('assert.strictEqual(fee(100), 230)');
expectCheck('Proven', 0);

run('npx --offline automation-coverage-mcp init claude');
await expectServer();
