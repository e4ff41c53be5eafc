// A check on several machines. Each machine is a clone of its own, in another folder and with other times.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { checkChanges } from 'automation-coverage-mcp';
import { idsOf, nodeProject, scaled, tests } from './support/checked.mjs';
import { scratch, write } from './support/repository.mjs';

const NAMES = ['a', 'b', 'c', 'd'];
const exact = (name) => tests(`./${name}.js`, "assert.equal(m.scale(3), 3 * require('rate'))");
const weak = (name) => tests(`./${name}.js`, 'assert.ok(m.scale(3))');
const each = (make) => Object.fromEntries(NAMES.flatMap(make));

/** The branch changes four sources, so that one fault spans them all. Its second test is weak. */
function branch(change = {}, base = {}) {
  const repo = nodeProject(
    {
      ...each((name) => [
        [`src/${name}.js`, scaled(2)],
        [`src/${name}.test.js`, exact(name)],
      ]),
      'src/b.test.js': weak('b'),
      ...change,
    },
    { '.gitignore': 'node_modules\n', ...each((name) => [[`src/${name}.js`, scaled(5)]]), ...base },
  );
  return (files = {}) => {
    const root = path.join(scratch(), 'clone');
    repo.git('clone', '-q', '.', root);
    write(root, { 'node_modules/rate/index.js': 'module.exports = 2;\n', ...files });
    const check = (args) =>
      checkChanges({ cwd: root, base: 'origin/main', timeoutMs: 600_000, ...args });
    return { root, check };
  };
}

const shares = (machine, results) =>
  Promise.all([1, 2].map((number) => machine().check({ shard: `${number}/2`, results })));
const summed = (answers, key) => answers.reduce((sum, { counts }) => sum + counts[key], 0);

test('two shards at once and their merge say what one machine says, and the merge runs nothing', async () => {
  const [machine, results] = [branch(), scratch()];
  const [whole, parts] = [await machine().check(), await shares(machine, results)];
  assert.deepEqual(parts.flatMap(idsOf), ['unit:src/b.js']);
  for (const key of ['caught', 'missed']) assert.equal(summed(parts, key), whole.counts[key]);
  assert.ok(parts.every(({ counts }) => counts.caught > 0));
  assert.match(parts[1].summary, /as shard 2\/2/);
  const merged = await machine().check({ results });
  assert.deepEqual(
    [merged.workItems, merged.counts, merged.testFiles.run],
    [whole.workItems, whole.counts, 0],
  );
});

test('a later check repeats what is damaged, edited or installed anew, and nothing else', async () => {
  const [machine, results] = [branch({ 'src/b.test.js': exact('b') }), scratch()];
  const runs = async (files) => {
    const { verdict, testFiles } = await machine(files).check({ results });
    return `${verdict} ${testFiles.run}`;
  };
  assert.deepEqual([await runs(), await runs()], ['proven 4', 'proven 0']);
  const files = fs.readdirSync(results).map((name) => path.join(results, name));
  assert.equal(files.length, NAMES.length);
  fs.truncateSync(
    files.find((file) => fs.readFileSync(file, 'utf8').includes('"file":"src/d.test')),
    90,
  );
  assert.equal(await runs(), 'proven 1');
  assert.equal(await runs({ 'src/c.test.js': weak('c') }), 'weak 1');
  assert.equal(await runs({ 'node_modules/rate/index.js': 'module.exports = 3;\n' }), 'failing 4');
  assert.equal(await runs(), 'proven 0');
});

test('one shard sees each test that must pass, and each loss, and the merge starts no base', async () => {
  const base = {
    'lib/tax.js': scaled(7),
    'lib/tax.test.js': tests('./tax.js', 'assert.equal(m.scale(1), 7)'),
  };
  const change = {
    'lib/tax.test.js': weak('tax'),
    'lib/broken.test.js': tests('node:os', 'assert.fail()'),
  };
  const [machine, results] = [branch(change, base), scratch()];
  const parts = await shares(machine, results);
  assert.deepEqual(
    parts.flatMap(({ blocked }) => blocked.flatMap((it) => it.testFiles)),
    ['lib/broken.test.js'],
  );
  const [steps, { root }] = [[], machine()];
  const merged = await checkChanges(
    { cwd: root, base: 'origin/main', results },
    { onProgress: (step) => steps.push(step) },
  );
  assert.deepEqual([merged.verdict, merged.testFiles.run], ['failing', 1]);
  assert.ok(merged.counts.lost > 0 && merged.counts.lost === summed(parts, 'lost'));
  assert.ok(!steps.some((step) => step.includes('base')), steps.join('\n'));
});

test("what rests on a server's answer serves the merge, and no later check", async (context) => {
  const server = http.createServer((_, response) => response.end('6')).listen(0, '127.0.0.1');
  context.after(() => server.close());
  await new Promise((resolve) => server.on('listening', resolve));
  const asks = `assert.equal(m.scale(3), await (await fetch('http://127.0.0.1:${server.address().port}')).json())`;
  const [machine, results] = [branch({ 'src/a.test.js': tests('./a.js', asks) }), scratch()];
  await shares(machine, results);
  const runs = async () => (await machine().check({ results })).testFiles.run;
  assert.deepEqual([await runs(), await runs()], [0, 1]);
});

test('a folder of results inside the project is no part of the change, and its other files stay', async () => {
  const { root, check } = branch()({ 'out/notes.txt': 'mine' });
  const [first, second] = [await check({ results: 'out' }), await check({ results: 'out' })];
  assert.deepEqual([second.summary, second.testFiles.run], [first.summary, 0]);
  assert.equal(fs.readFileSync(path.join(root, 'out/notes.txt'), 'utf8'), 'mine');
  await assert.rejects(check({ results: 'out/notes.txt' }), /cannot be written/);
  await assert.rejects(check({ shard: '3/2' }), /no K\/N/);
});
