// Rows of faults, their dismissal in one call, and the faults that a caller proposes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { checkChanges, dismissFaults, verifyTests } from 'automation-coverage-mcp';
import { nodeProject, tests } from './support/checked.mjs';
import { cli } from './support/client.mjs';
import { repository, scratch, write } from './support/repository.mjs';

const CONFIG = '.automation-coverage.yaml';
const NEEDLESS =
  'exports.f = (n) => {\n  if (n === 0 || n === -0) return 0;\n  return n / 10;\n};\n';
const pinned = (module) => tests(module, 'assert.deepEqual([0, 1, 30].map(m.f), [0, 0.1, 3])');
const needless = (base) =>
  nodeProject({ 'src/a.js': NEEDLESS, 'src/a.test.js': pinned('./a.js') }, base);
const configOf = (repo) => fs.readFileSync(path.join(repo.root, CONFIG), 'utf8');
const rowsOf = async (repo) =>
  (await checkChanges({ cwd: repo.root })).workItems.flatMap((it) => it.faults);

test('a needless guard is one row and one entry, and the config keeps its comments', async () => {
  const before = '# Ours.\r\ndisposable: [] # None yet.\r\n';
  const repo = needless({ [CONFIG]: before });
  const [row, ...others] = await rowsOf(repo);
  assert.deepEqual([others, row.ids.length > 2], [[], true]);
  const reason = 'It\'s "0" too: # really';
  const { dismissed } = await dismissFaults({ cwd: repo.root, ids: [row.id], reason });
  assert.deepEqual(dismissed.map(({ id }) => id).sort(), row.ids.toSorted());
  assert.ok(configOf(repo).startsWith(before));
  assert.equal(configOf(repo).match(/reason:/g).length, 1);
  const after = await verifyTests({ cwd: repo.root });
  assert.deepEqual([after.verdict, after.dismissed[0].reason], ['proven', reason]);
  const again = await dismissFaults({ cwd: repo.root, ids: row.ids, reason });
  assert.deepEqual(again.dismissed, []);
});

test('two calls at once both get their entry, and the command does the same', async () => {
  const files = ['a', 'b', 'c'].flatMap((it) => [
    [`src/${it}.js`, NEEDLESS],
    [`src/${it}.test.js`, pinned(`./${it}.js`)],
  ]);
  const repo = nodeProject(Object.fromEntries(files));
  const [first, ...others] = await rowsOf(repo);
  await Promise.all(
    others.map(({ id }) => dismissFaults({ cwd: repo.root, ids: [id], reason: 'Equal' })),
  );
  assert.match(
    cli(repo.root, 'dismiss', first.id, '--reason', 'Equal').stdout,
    /^Dismissed \d+ faults/,
  );
  assert.deepEqual(await rowsOf(repo), []);
});

test('nothing is written without a reason, for an unknown id, or where it would hide a config', async () => {
  const repo = needless();
  const [{ id }] = await rowsOf(repo);
  await assert.rejects(
    dismissFaults({ cwd: repo.root, ids: [id], reason: ' ' }),
    /`reason` is empty/,
  );
  await assert.rejects(
    dismissFaults({ cwd: repo.root, ids: [id, 'f00'], reason: 'Equal' }),
    /has the id `f00`/,
  );
  const above = scratch();
  write(above, { [CONFIG]: 'disposable: []\n' });
  const inner = repository({
    root: path.join(above, 'shop'),
    base: { 'package.json': { name: 'shop' } },
    change: { 'src/a.js': NEEDLESS },
  });
  await assert.rejects(dismissFaults({ cwd: inner.root, ids: [id], reason: 'Equal' }), ({ hint }) =>
    hint.includes(id),
  );
  assert.deepEqual(
    [repo, inner].map(({ root }) => fs.existsSync(path.join(root, CONFIG))),
    [false, false],
  );
});

test("a caller's own slips are listed first, also in a file that has not changed", async () => {
  const repo = nodeProject(
    { 'src/b.js': 'exports.one = () => 1;\n' },
    {
      'src/a.js': 'exports.f = (net, gross) => net + gross / 10;\n',
      'src/a.test.js': tests('./a.js', 'assert.equal(m.f(10, 10), 11)'),
    },
  );
  const slip = (original, replacement) => ({ file: 'src/a.js', original, replacement });
  const tried = (...slips) => verifyTests({ cwd: repo.root, slips });
  const { faults } = await tried(slip('net + gross / 10', 'gross + net / 10'), slip(' / 10', ''));
  assert.deepEqual(
    faults.slice(0, 2).map(({ kind, outcome }) => `${kind} ${outcome}`),
    ['proposed missed', 'proposed caught'],
  );
  await assert.rejects(tried(slip('net', 'gross')), /on lines 1, 1/);
  await assert.rejects(tried(slip('tax', 'net')), /which is not in src\/a\.js/);
  await assert.rejects(tried(slip('/ 10', '/')), /does not parse/);
  await assert.rejects(tried({ ...slip('10', '1'), file: 'src/a.test.js' }), /no source/);
});

test('the summary counts what each filter has left out', async () => {
  const moved = 'function slug(s) {\n  return s.trim();\n}\n';
  const settled = 'function f(a, b) {\n  if (a) return 1;\n  return !a && b ? 2 : 3;\n}\n';
  const repo = nodeProject(
    {
      'src/a.js': "exports.slug = require('./b.js').slug;\n",
      'src/b.js': `${moved}${settled}module.exports = { slug, f };\n`,
      'src/b.test.js': tests('./b.js', 'assert.deepEqual([m.f(1), m.f(0, 1), m.f()], [1, 2, 3])'),
    },
    { 'src/a.js': `${moved}exports.slug = slug;\n` },
  );
  assert.match(
    (await checkChanges({ cwd: repo.root })).summary,
    /filtered out: 1 settled-check, 2 only-moved/,
  );
});
