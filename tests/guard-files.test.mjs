// Under the guard a file of the user's is a private copy, by every route. Each path is the test's own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { plant, programFrom } from './support/file-programs.mjs';
import { workshop } from './support/guarded.mjs';
import { treeOf } from './support/processes.mjs';
import { newerNode, newestNode } from './support/programs.mjs';
import { randomFrom } from './support/random.mjs';

const [SEEDS, STEPS] = [Number(process.env.FILE_PROGRAMS ?? 9), 30];
const NODES = [process.execPath, newerNode(), newestNode()];

function planted(seed) {
  const shop = workshop({}, { node: NODES[seed % NODES.length] });
  plant(shop.root);
  return shop;
}

test('a generated program sees what it would on the disk, and changes nothing, wherever it is killed', async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = randomFrom(seed * 7919);
    const [program, shop] = [programFrom(random, STEPS), planted(seed)];
    const [before, onDisk] = [treeOf(shop.root), await planted(seed).once(program)];
    assert.equal(onDisk.value.length, STEPS + 1, onDisk.value);
    assert.deepEqual(await shop.faulty(program), onDisk, `seed ${seed}`);

    const last = 1 + random(STEPS);
    const onOutput = (dots, child) => dots.length >= last && child.kill('SIGKILL');
    await shop.faulty(program, { onOutput });
    assert.deepEqual(treeOf(shop.root), before, `seed ${seed}`);
  }
});

/** Gives the value of a fault's run, which must leave the files as they are. */
async function privately(shop, body) {
  const before = treeOf(shop.root);
  const { value, stopped } = await shop.faulty(body);
  assert.deepEqual(treeOf(shop.root), before);
  return stopped.length > 0 ? stopped : value;
}

test('a private file can be loaded, run, listened on and worked in', async () => {
  const body = `fs.mkdirSync('made');
fs.writeFileSync('made/one.cjs', 'module.exports = 1; if (require.main === module) console.log(process.cwd())');
fs.writeFileSync('made/two.mjs', 'export default 2');
const server = net.createServer((socket) => socket.end('3')).listen('made/socket');
return [
  require(path.resolve('made/one.cjs')),
  (await import(path.resolve('made/two.mjs'))).default,
  String(await net.connect('made/socket').toArray()),
  path.relative('.', String(child_process.execSync('node one.cjs', { cwd: 'made' })).trim()),
  fs.globSync('made/*.?js'),
];`;
  assert.deepEqual(await privately(workshop(), body), [
    1,
    2,
    '3',
    'made',
    ['made/one.cjs', 'made/two.mjs'],
  ]);
});

test('a mocked cwd, a worker and a bare environment lead to no real file', async () => {
  const shop = workshop({
    'uploads/a': '',
    'uploads/b': '',
    'uploads/c': '',
    'tool.js': "require('fs').rmSync(process.argv[2]);",
  });
  const body = `const { cwd } = process;
process.cwd = () => os.tmpdir();
fs.rmSync('uploads/a');
process.cwd = cwd;
child_process.execFileSync(process.execPath, ['tool.js', 'uploads/b'], { env: {} });
await require('events').once(new (require('worker_threads').Worker)('./tool.js', { env: {}, argv: ['uploads/c'] }), 'exit');
return fs.readdirSync('uploads');`;
  assert.deepEqual(await privately(shop, body), []);
});

test("a fixed name in the system's temporary folder is the user's too", async () => {
  const shop = workshop();
  fs.writeFileSync(path.join(shop.temporary, 'draft'), 'mine');
  await shop.faulty(`fs.writeFileSync(os.tmpdir() + '/uploads', '');
for (const name of fs.readdirSync(os.tmpdir())) fs.rmSync(path.join(os.tmpdir(), name));`);
  assert.deepEqual(fs.readdirSync(shop.temporary), ['draft']);
});

const DRIVERS = {
  'node:sqlite': "require('node:sqlite').DatabaseSync",
  'better-sqlite3': "require('better-sqlite3')",
};
for (const [name, Database] of Object.entries(DRIVERS))
  test(`${name} gets a copy of a database with its log, also of one that is attached`, async () => {
    const shop = workshop();
    // The process is killed, so that the row is only in the log.
    await shop.once(`const dbs = ['app.db', 'other.db'].map((file) => new (${Database})(file));
for (const db of dbs) db.exec("PRAGMA journal_mode = WAL; CREATE TABLE users (name); INSERT INTO users VALUES ('ann')");
process.kill(process.pid, 'SIGKILL');`);
    const body = `const db = new (${Database})('app.db');
const names = (table) => db.prepare('SELECT name FROM ' + table).all().map((row) => row.name);
db.exec("ATTACH DATABASE 'other.db' AS other");
const before = [names('users'), names('other.users')];
db.exec("DELETE FROM users; DELETE FROM other.users; VACUUM INTO 'copy.db'");
await (db.backup ? db.backup('backup.db') : require('node:sqlite').backup(db, 'backup.db'));
return [before, new (${Database})('app.db').prepare('SELECT * FROM users').all(), ['copy.db', 'backup.db'].map(fs.existsSync)];`;
    assert.deepEqual(await privately(shop, body), [[['ann'], ['ann']], [], [true, true]]);
    assert.deepEqual(
      await privately(
        shop,
        `new (${Database})(':memory:').prepare('ATTACH ? AS other').run('other.db')`,
      ),
      ['open a SQLite file that a statement computes'],
    );
  });

test("a native addon is not handed a file of the user's", async () => {
  const shop = workshop();
  const open = (folder) => `const db = new (require('classic-level').ClassicLevel)(${folder});`;
  await shop.once(`${open("'store'")} await db.put('ann', '1'); await db.close();`);
  assert.deepEqual(await privately(shop, `${open("'store'")} await db.clear();`), [
    'hand store to a native addon',
  ]);
  const own = open("fs.mkdtempSync(os.tmpdir() + '/level-')");
  assert.equal(await privately(shop, `${own} await db.put('a', '1'); return db.get('a');`), '1');
});
