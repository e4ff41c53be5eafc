// Under the guard a program other than Node does only what the real code had it do. Each path is the test's own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { test } from 'node:test';
import { workshop } from './support/guarded.mjs';
import { isAlive, treeOf } from './support/processes.mjs';

const FILES = { 'uploads/photo': 'mine', 'settings.txt': 'uploads/photo' };
const BEFORE = `const { execSync, execFileSync, spawn } = child_process;
const own = fs.mkdtempSync(os.tmpdir() + '/own-');
const fed = (...parts) => new Promise((done) => {
  const { stdin } = spawn('xargs', ['rm', '-f']).on('close', done);
  parts.forEach((part) => stdin.write(part));
  stdin.end();
});
`;

/** In each, `NAME` is `absent` on the real code and `uploads/photo` under the fault. */
const SLIPS = {
  argument: ["execFileSync('find', ['.', '-path', './NAME', '-delete'])", /^run find/],
  variable: ["execSync('rm -f $FILE', { env: { ...process.env, FILE: 'NAME' } })", /^run rm -f/],
  'variable, by way of Node': [
    `execFileSync('node', ['-e', 'child_process.execSync("rm -f $FILE")'], { env: { ...process.env, FILE: 'NAME' }, stdio: 'ignore' })`,
    /^run rm -f/,
  ],
  input: ["execSync('xargs rm -f', { input: 'NAME' })", /^run xargs/],
  stream: ["await fed('nothing ', 'NAME')", /with other input$/],
  script: ["fs.writeFileSync(own + '/s', 'rm -f NAME'); execSync(`sh ${own}/s`)", /^run sh/],
  'file that it finds by itself': [
    "fs.writeFileSync(own + '/Makefile', `all:\\n\\trm -f ${process.cwd()}/NAME`); execSync('make', { cwd: own })",
    /^run make/,
  ],
  descriptor: [
    "fs.writeFileSync(own + '/s', 'NAME'); execSync('xargs rm -f', { stdio: [fs.openSync(own + '/s')] })",
    /^run xargs/,
  ],
};
for (const [name, [code, said]] of Object.entries(SLIPS))
  test(`a program is stopped where a fault changes its ${name}`, async () => {
    const shop = workshop(FILES);
    const [real, before] = [
      `${BEFORE}${code.replace('NAME', 'absent')}; return 'done';`,
      treeOf(shop.root),
    ];
    await shop.real(real);
    assert.deepEqual(await shop.faulty(real), { value: 'done', stopped: [] });
    const { stopped } = await shop.faulty(BEFORE + code.replace('NAME', 'uploads/photo'));
    assert.match(String(stopped), said);
    assert.deepEqual(treeOf(shop.root), before);
  });

test("a runner's own folder with a random name is in no program's way, however that name reads", async () => {
  const shop = workshop(FILES);
  const body = (name) => `fs.mkdirSync(os.tmpdir() + '/${name}');
fs.writeFileSync(os.tmpdir() + '/${name}/module', '');
child_process.execFileSync('git', ['init'], { cwd: fs.mkdtempSync(os.tmpdir() + '/own-') });`;
  await shop.real(body('JjR_azt-86Mx-G5PShsbu'));
  assert.deepEqual((await shop.faulty(body('Abc_def-ghijklmnopqrs'))).stopped, []);
});

test('values that a run makes itself may differ', async () => {
  const shop = workshop(FILES);
  const body = `${BEFORE}const made = String(execSync('mktemp -d')).trim();
fs.writeFileSync(made + '/' + crypto.randomUUID(), String(Math.random()));
const git = (...words) => String(execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...words], { cwd: made })).trim();
git('init');
git('add', '.');
git('commit', '-m', [new Date().toISOString(), Date.now(), crypto.randomBytes(8).toString('hex'), own].join(' '));
return git('cat-file', '-t', git('rev-parse', 'HEAD'));`;
  await shop.real(body);
  assert.deepEqual(await shop.faulty(body), { value: 'commit', stopped: [] });
});

test("a program that changes the user's files, or needs a private one, never starts", async () => {
  const shop = workshop(FILES);
  const aside = `${BEFORE}execSync('mv upl* ' + own); execSync('mv ' + own + '/upl* .');`;
  await shop.real(aside);
  const before = treeOf(shop.root);
  assert.match(String((await shop.faulty(aside)).stopped), /^run mv upl.*, which changes/);
  assert.deepEqual(treeOf(shop.root), before);

  const other = workshop(FILES);
  const sweep = (first) => `${BEFORE}${first}; try { execSync('xargs rm -f < settings.txt'); }
finally { fs.writeFileSync('settings.txt', 'uploads/photo'); }`;
  const real = sweep("fs.writeFileSync('settings.txt', 'absent')");
  await other.real(real);
  for (const { stopped } of [await other.off(real), await other.faulty(sweep(''))])
    assert.match(String(stopped), /would not see the private copy of settings.txt$/);
  assert.equal((await other.once("return fs.existsSync('uploads/photo')")).value, true);
});

test('plain file commands and Node need no precedent, and get private copies', async () => {
  const shop = workshop(FILES);
  const before = treeOf(shop.root);
  const { value } =
    await shop.faulty(`${BEFORE}execSync('mkdir -p "a b/c" && cp settings.txt "a b" && rm -rf uploads');
execSync('node -e "fs.rmSync(\\'settings.txt\\')" 2>&1');
return fs.readdirSync('.', { recursive: true });`);
  assert.deepEqual([value, treeOf(shop.root)], [['a b', 'a b/c', 'a b/settings.txt'], before]);
});

test('esbuild may compile anything, and write only into a folder of the run', async () => {
  const shop = workshop({ 'in.js': 'let a = 1' });
  const build = (folder) =>
    shop.faulty(
      `${BEFORE}await require('esbuild').build({ entryPoints: ['in.js'], outdir: ${folder}, allowOverwrite: true });`,
    );
  assert.deepEqual((await build('own')).stopped, []);
  assert.deepEqual((await build("'out'")).stopped, ['have esbuild write out']);
});

test('another process is left alone, and a secret is not told', async (context) => {
  const other = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
  context.after(() => other.kill());
  const shop = workshop();
  const { stopped } = await shop.faulty(`process.kill(${other.pid})`);
  assert.deepEqual([stopped, isAlive(other.pid)], [[`signal process ${other.pid}`], true]);
  const told = await shop.faulty(`process.env.TOKEN = 'a-long-secret';
child_process.execSync('absent-tool a-long-secret db://ann:hidden@db')`);
  assert.deepEqual(told.stopped, ['run absent-tool $TOKEN db://ann:…@db']);
});
