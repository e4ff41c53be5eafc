import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { BIN, connect, warning } from './support/client.mjs';
import { repository } from './support/repository.mjs';

const server = await connect();
after(server.close);

function project(files) {
  const repo = repository({ base: { 'package.json': {}, ...files } });
  const save = (name, ...flags) =>
    execFileSync(process.execPath, [BIN, 'inventory', '--output', name, ...flags], {
      cwd: repo.root,
      stdio: 'pipe',
    });
  const args = { cwd: repo.root, before: 'saved/before.json', after: 'saved/after.json' };
  return { ...repo, save, args, diff: () => server.call('diff_inventories', args) };
}

const described = ({ changes }) =>
  changes.map(
    ({ kinds, before, after }) => `${kinds} ${before?.title ?? ''}>${after?.title ?? ''}`,
  );

test('a diff names what happened to each test, and ignores formatting', async () => {
  const repo = project({
    'a.test.jsx': `it('stays', () => { expect(<b id='x'>one two</b>).toBe('x'); });
      it('old name', () => one());
      it('moves', () => two());
      it('edited', () => three());
      it('paused', () => four());
      it.skip('resumed', () => five());
      it('dropped', () => {});`,
  });
  repo.save(repo.args.before);
  repo.write({
    'a.test.jsx': `// Reformatted.
      it("stays", () => {
        expect(
          <b id="x">
            one
            two
          </b>,
        ).toBe("x")
      })
      it('new name', () => one());
      it('edited', () => three(3));
      it.skip('paused', () => four());
      it('resumed', () => five());
      it('fresh', () => {});`,
    'b.test.js': "it('moves', () => two());",
  });
  repo.save(repo.args.after);
  const answer = await repo.diff();
  assert.deepEqual(described(answer), [
    'renamed old name>new name',
    'bodyChanged edited>edited',
    'newlySkipped paused>paused',
    'reEnabled resumed>resumed',
    'added >fresh',
    'moved moves>moves',
    'removed dropped>',
  ]);
  assert.deepEqual(
    [answer.summary.newlySkippedCount, answer.hashesComparable, answer.warnings],
    [1, true, []],
  );
});

test('an inventory saved in format 1 opens whole', async () => {
  const repo = project({
    'cart.test.js':
      "describe('cart', () => { it('adds', () => expect(1).toBe(1)); it.skip('removes', () => {}); });",
  });
  const saved = JSON.parse(fs.readFileSync(new URL('fixtures/inventory-v1.json', import.meta.url)));
  repo.write({
    [repo.args.before]:
      `\uFEFF${JSON.stringify({ ...saved, tool: { ...saved.tool, version: '0.0.0' } })}`,
  });
  repo.save(repo.args.after);
  const answer = await repo.diff();
  assert.deepEqual(described(answer), ['newlySkipped removes>removes']);
  assert.deepEqual(answer.changes[0].before, saved.tests[1]);
  assert.equal(answer.hashesComparable, false);
});

test('scans that are incomplete or unlike are warned of', async () => {
  const repo = project({ 'a.test.js': 'it(' });
  repo.save(repo.args.before);
  repo.save(repo.args.after, '--expand-cases');
  const answer = await repo.diff();
  assert.ok(warning(answer, 'INVENTORY_INCOMPLETE') && warning(answer, 'INVENTORIES_DIFFER'));
});

test('a file that is no whole inventory is refused by name', async () => {
  const repo = project({});
  repo.save(repo.args.before);
  const tool = { name: 'x', version: '1' };
  const cases = [
    [undefined, 'NOT_FOUND', /after\.json cannot be read/],
    ['{"schemaVersion": 1', 'INVALID_INPUT', /after\.json is not a whole/],
    [{ schemaVersion: 1, tool, tests: [{ id: 'a' }] }, 'INVALID_INPUT', /no `relativeFilePath`/],
    [{ schemaVersion: 2, tool, tests: [] }, 'INVALID_INPUT', /schemaVersion 2/],
  ];
  for (const [content, code, pattern] of cases) {
    if (content) repo.write({ [repo.args.after]: content });
    const error = await server.error('diff_inventories', repo.args);
    assert.equal(error.code, code);
    assert.match(error.message, pattern);
  }
});
