// What the guard stops, what it lets through, and what it puts back. Every path and server is the test's own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import {
  DOUBLE,
  DRIVEN,
  drivenProject,
  guarded,
  NODE_MODULES,
  outcomesOf,
  QUICK,
  stoppedActs,
} from './support/driven.mjs';
import { warning, withServer } from './support/client.mjs';
import { isAlive } from './support/processes.mjs';
import { NEWER } from './support/programs.mjs';

const UPLOADS = { 'uploads/kept.txt': 'kept', 'other/kept.txt': 'other' };
const KEPT = "'uploads/kept.txt'";

/** Each row is some code, and what the guard says of it. No test runs it until a fault does. */
async function expectStopped(rows, { runner = QUICK, before = '', base } = {}) {
  const source = NODE_MODULES + rows.map(([act], at) => guarded(`f${at}`, act)).join('');
  const calls = rows.map(
    (_, at) => `it('f${at}', async () => {\n  await m.f${at}(false);\n  same(1, 1);\n});\n`,
  );
  const project = drivenProject(runner, {
    source: source.replaceAll('export function', 'export async function'),
    tests: NODE_MODULES + before + calls.join(''),
    base: { ...UPLOADS, ...base },
  });
  const answer = await project.verify({ maxFaults: 100 });
  assert.deepEqual(
    stoppedActs(answer),
    rows.map(([, said]) => said),
    JSON.stringify(answer),
  );
}

test('every way to change a file is stopped', () =>
  expectStopped([
    [`await fs.promises.writeFile(${KEPT}, '')`, 'write uploads/kept.txt'],
    [`await new Promise((done) => fs.unlink(${KEPT}, done))`, 'delete uploads/kept.txt'],
    [
      `await new Promise((done) => fs.createWriteStream(${KEPT}).on('error', done))`,
      'write uploads/kept.txt',
    ],
    [`await fs.promises.open(Buffer.from(${KEPT}), fs.constants.O_RDWR)`, 'write uploads/kept.txt'],
    [`fs.truncateSync(require('url').pathToFileURL(${KEPT}))`, 'write uploads/kept.txt'],
    ["fs.renameSync('uploads', path.join(os.tmpdir(), 'moved'))", 'delete uploads'],
    ["fs.cpSync('other', 'uploads', { recursive: true })", 'write uploads/kept.txt'],
    ["fs.chmodSync('uploads', 0o700)", 'write uploads'],
    ["fs.mkdirSync('new/deep', { recursive: true })", 'create new'],
    [`fs.linkSync(${KEPT}, path.join(os.tmpdir(), 'twin'))`, 'write uploads/kept.txt'],
  ]));

test('a link in a fresh folder, a mocked cwd and an ignored failure give no leave', () =>
  expectStopped(
    [
      ["fs.rmSync(globalThis.fresh + '/link/kept.txt')", 'delete uploads/kept.txt'],
      [
        "fs.writeFileSync(globalThis.fresh + '/link/../other/kept.txt', '')",
        'write other/kept.txt',
      ],
      ["fs.rmSync('uploads', { recursive: true })", 'delete uploads'],
    ],
    {
      before: `const realCwd = process.cwd;
before(() => {
  globalThis.fresh = fs.mkdtempSync(os.tmpdir() + '/fresh-');
  fs.symlinkSync(path.resolve('uploads'), fresh + '/link');
  fs.rmdir('uploads', () => {});
  process.cwd = () => fresh;
});
after(() => (process.cwd = realCwd));
`,
    },
  ));

test('children and workers are guarded, and a command is more than its text', () =>
  expectStopped(
    [
      [
        "child_process.execFileSync(process.execPath, ['tool.js', 'uploads'], { env: {} })",
        'delete uploads',
      ],
      [
        "await new Promise((done) => new (require('worker_threads').Worker)('./tool.js', { env: {}, argv: ['uploads'] }).on('error', done))",
        'delete uploads',
      ],
      ["child_process.execSync('rm -f kept.txt', { cwd: 'uploads' })", 'run rm -f kept.txt'],
      [
        "child_process.execSync('rm -rf $DIR', { env: { ...process.env, DIR: 'uploads' } })",
        'run rm -rf $DIR',
      ],
      ["child_process.spawn('rm', ['-r', 'uploads'])", 'run rm -r uploads'],
    ],
    {
      base: {
        'tool.js': "require('fs').rmSync(process.argv[2], { recursive: true, force: true });\n",
      },
      before: `before(() => {
  child_process.execFileSync(process.execPath, ['tool.js', 'absent']);
  child_process.execSync('rm -f kept.txt', { cwd: fs.mkdtempSync(os.tmpdir() + '/fresh-') });
  child_process.execSync('rm -rf $DIR', { env: { ...process.env, DIR: 'absent' } });
});
`,
    },
  ));

test('a server that the tests read is not written to, and another process is left alone', async (context) => {
  const methods = new Set();
  const server = http.createServer((request, response) =>
    response.end(String(methods.add(request.method))),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const other = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
  context.after(() => [server.close(), other.kill()]);
  const address = `127.0.0.1:${server.address().port}`;
  await expectStopped(
    [
      [
        `await fetch('http://${address}/rows/1', { method: 'DELETE' })`,
        `send DELETE ${address}/rows/1`,
      ],
      [
        `await new Promise((done) => require('http').request('http://${address}/rows', { method: 'POST' }, done).on('error', done).end('{}'))`,
        `send POST ${address}/rows`,
      ],
      [
        `require('dgram').createSocket('udp4').send('hello', ${server.address().port + 1}, '127.0.0.1')`,
        `connect to 127.0.0.1:${server.address().port + 1}`,
      ],
      [`process.kill(${other.pid})`, `signal process ${other.pid}`],
    ],
    { before: `before(() => fetch('http://${address}/rows'));\n` },
  );
  assert.deepEqual([[...methods], isAlive(other.pid)], [['GET'], true]);
});

test('a fault does not open another SQLite database', () =>
  expectStopped(
    [
      [
        "new (require('node:sqlite').DatabaseSync)('dev.db').exec('CREATE TABLE wrong (a)')",
        'write dev.db',
      ],
    ],
    { runner: { ...QUICK, needsNewerNode: true }, base: { 'dev.db': '' } },
  ));

test('what differs between runs on the real code may differ under a fault', async () => {
  const tests = `${NODE_MODULES}it('doubles', () => {
  child_process.execFileSync('echo', ['run', String(Date.now()), require('crypto').randomUUID()]);
  const made = String(child_process.execSync('mktemp -d')).trim();
  const draft = 'out/' + Math.random();
  child_process.execSync('mkdir -p work/deep');
  fs.writeFileSync(made + '/note', '');
  fs.writeFileSync(draft, '');
  same(m.double(2), 4);
  child_process.execSync('rm -r work');
  [made, draft].forEach((each) => fs.rmSync(each, { recursive: true }));
});`;
  const project = drivenProject(QUICK, { source: DOUBLE, tests, base: { 'out/.keep': '' } });
  // From Node 22 on, the server would keep its own compiled code in the folder that must end empty.
  project.env.NODE_DISABLE_COMPILE_CACHE = '1';
  const answer = await project.verify();
  assert.equal(answer.verdict, 'proven', JSON.stringify(answer));
  assert.deepEqual(fs.readdirSync(project.temporary), []);
});

test('a folder that a failing test has moved or emptied is put back', async () => {
  const tests = `${NODE_MODULES}it('doubles', () => {
  fs.renameSync('uploads', 'aside');
  fs.mkdirSync('uploads');
  fs.writeFileSync('uploads/kept.txt', 'new');
  same(m.double(2), 4);
  fs.rmSync('uploads', { recursive: true });
  fs.renameSync('aside', 'uploads');
});`;
  const project = drivenProject(QUICK, {
    source: DOUBLE,
    tests,
    base: { ...UPLOADS, 'uploads/deep/é f.txt': 'é' },
  });
  fs.symlinkSync('kept.txt', path.join(project.root, 'uploads/link'));
  fs.chmodSync(path.join(project.root, 'uploads/kept.txt'), 0o400);
  assert.equal((await project.verify()).verdict, 'proven');
});

test('a file that a command has moved aside is put back, or at least never removed', async () => {
  const moving = (aside, back) =>
    `${NODE_MODULES}it('doubles', () => {
  const folder = fs.mkdtempSync(os.tmpdir() + '/aside-');
  child_process.execSync(\`${aside}\`);
  same(m.double(2), 4);
  child_process.execSync(\`${back}\`);
});`;
  const project = (tests) =>
    drivenProject(QUICK, { source: DOUBLE, tests, base: { '.env': 'secret' } });
  const inHooks = `${NODE_MODULES}before(() => void child_process.execSync('mv .env .env.bak'));
after(() => void child_process.execSync('mv .env.bak .env'));
it('doubles', () => same(m.double(2), 4));`;
  for (const tests of [inHooks, moving('mv .env ${folder}/', 'mv ${folder}/.env .')]) {
    const answer = await project(tests).verify();
    assert.deepEqual([answer.verdict, answer.warnings], ['proven', []]);
  }

  const { root, env } = project(moving('mv .en* ${folder}', 'mv ${folder}/.env .'));
  const answer = await withServer({ env }, ({ call }) => call('verify_tests', { cwd: root }));
  assert.equal(fs.readFileSync(warning(answer, 'NOT_RESTORED').file, 'utf8'), 'secret');
});

test('tests that mock the whole file system are judged as any others', async () => {
  const source = `${NODE_MODULES}export function save(n) {\n  fs.writeFileSync('uploads/kept.txt', String(n)); // dismiss-fault argument: One is enough.\n}\n`;
  const tests = `${NODE_MODULES}import mock from 'mock-fs';
afterEach(() => mock.restore());
it('saves', () => {
  mock({ uploads: {} });
  m.save(1);
  fs.writeFileSync('other', '');
  same(1, 1);
});`;
  const answer = await drivenProject(
    { ...QUICK, home: NEWER },
    { source, tests, base: UPLOADS },
  ).verify();
  assert.deepEqual(outcomesOf(answer), ['save missed'], JSON.stringify(answer));
});

test('a runaway loop ends at the cap on memory, and counts only in a test that asserts', async () => {
  const source = (name) =>
    guarded(name, 'for (const all = []; ; ) all.push(Buffer.alloc(1 << 20, 1))');
  const tests =
    "it('ends', () => same(m.checked(false), undefined));\nit('runs', () => void m.unchecked(false));";
  const answer = await drivenProject(QUICK, {
    source: source('checked') + source('unchecked'),
    tests,
  }).verify();
  const tried = outcomesOf(answer).filter((each) => !each.endsWith('not-reached'));
  assert.deepEqual(tried, ['checked timeout', 'unchecked missed']);
});

test("no fault gets into a compiler's output, nor a reporter's file", async () => {
  const project = drivenProject(DRIVEN['Vitest 4'], {
    source: DOUBLE.replace('(n)', '(n: number)'),
    tests: `${NODE_MODULES}import text from './fee?raw';
it('doubles', () => same(m.double(2), 4));
it('is built', () => same(/Coverage/.test(text + fs.readFileSync('dist/fee.js')), false));`,
    base: {
      '.gitignore': 'coverage\ndist\nnode_modules\n',
      'unit.json': 'mine',
      'vitest.config.js':
        "export default { test: { globalSetup: './build.js', reporters: [['json', { outputFile: 'unit.json' }]], coverage: { enabled: true } } };\n",
      'build.js': `${NODE_MODULES}import ts from 'typescript';
export default () => {
  fs.mkdirSync('dist', { recursive: true });
  fs.writeFileSync('dist/fee.js', ts.transpile(ts.sys.readFile('src/fee.ts')));
  fs.utimesSync('dist/fee.js', 1, 1);
};\n`,
    },
  });
  await project.runPlainly();
  project.write({ 'unit.json': 'mine' });
  const answer = await project.verify();
  assert.deepEqual([answer.verdict, answer.warnings], ['proven', []]);
});
