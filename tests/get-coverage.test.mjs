import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect } from './support/client.mjs';
import { repository } from './support/repository.mjs';
import { BACKEND, CART, FEE, FEE_BEFORE, lcov, REPORT, SHOP, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);

const STORE = `${BACKEND}/src/store.ts`;
const ORPHAN = `${CART}/src/orphan.ts`;
const names = ({ files }) => files.map(({ relPath, status }) => `${relPath} ${status}`);

function measured() {
  const repo = shop({
    base: {
      [STORE]: FEE_BEFORE,
      [ORPHAN]: FEE_BEFORE,
      [`${CART}/src/types.ts`]: 'export type A = 1;\n',
    },
  });
  repo.write({
    [REPORT]:
      lcov(undefined, { 2: 4, 3: 0, 5: 4 }) + lcov('plugins/cart-backend/src/store.ts', { 2: 1 }),
  });
  return { ...repo, query: (args) => server.call('get_coverage', { cwd: repo.cwd, ...args }) };
}

test('one file has four views', async () => {
  const { query } = measured();
  const view = async (view) => (await query({ path: 'plugins/cart/src/fee.ts', view })).files;
  const summary = { relPath: FEE, pct: 66.66, covered: 2, uncovered: 1, status: 'ok' };
  assert.deepEqual(await view('summary'), [summary]);
  assert.deepEqual(await view(undefined), [{ ...summary, uncoveredLines: [3] }]);
  assert.deepEqual(await view('raw'), [{ ...summary, raw: [null, 4, 0, null, 4, null] }]);
  assert.deepEqual((await view('detailed'))[0].lines[1], { line: 3, hits: 0, covered: false });
});

test('all files come sorted either way, narrowed, or as a table', async () => {
  const { query, cwd } = measured();
  const answer = await query();
  assert.deepEqual(
    [names(answer), answer.source, answer.fileCount],
    [[`${FEE} ok`, `${STORE} ok`], REPORT, 2],
  );
  assert.deepEqual(names(await query({ sortOrder: 'descending' })), [`${STORE} ok`, `${FEE} ok`]);
  assert.deepEqual(names(await query({ packagePath: 'plugins/cart-backend' })), [`${STORE} ok`]);
  assert.match(
    await server.text('get_coverage', { cwd, view: 'table' }),
    /^3 of 4 lines ran \(75%\)[^]*\n +66\.66 +2 +1 +ok +workspaces\S+fee\.ts\n +100\.00 /,
  );
});

test('tracked globs show the files that no test loads', async () => {
  const { query } = measured();
  const answer = await query({ trackedGlobs: 'plugins/*/src/*.{ts,tsx}, none/**' });
  assert.deepEqual(answer.files[0], {
    relPath: ORPHAN,
    pct: 0,
    covered: 0,
    uncovered: 2,
    status: 'missing',
  });
  assert.deepEqual(answer.counts, { total: 3, ok: 2, stale: 1 });
  assert.deepEqual(names(await query({ path: ORPHAN })), [`${ORPHAN} missing`]);
});

test('each file has a status, which can be made an error', async () => {
  const repo = measured();
  repo.write({
    [`${SHOP}/coverage/old.info`]:
      lcov('plugins/cart/src/gone.ts', { 1: 0 }) + lcov('plugins/cart/src/orphan.ts', { 9: 1 }),
  });
  repo.write({ [STORE]: FEE_BEFORE.replace('2', '3') });
  repo.setTime(STORE, 5);
  assert.deepEqual(names(await repo.query()), [
    `${CART}/src/gone.ts missing`,
    `${FEE} ok`,
    `${STORE} newer`,
    `${ORPHAN} length-mismatch`,
  ]);

  const error = await server.error('get_coverage', { cwd: repo.cwd, stale: 'error' });
  assert.match(
    `${error.message} ${error.hint}`,
    /stale for 3 files.*store\.ts \(newer\).*--coverage/,
  );
  assert.equal((await repo.query({ stale: 'error', path: FEE })).fileCount, 1);
  assert.equal(
    (await server.error('get_coverage', { cwd: repo.cwd, path: 'nope.ts' })).code,
    'NOT_FOUND',
  );
});

test('without a report, the answer lists where it looked', async () => {
  const { error, searched, files } = await server.call('get_coverage', { cwd: shop().cwd });
  assert.match(error, /--coverage/);
  assert.ok(searched.includes(REPORT));
  assert.deepEqual(files, []);
});

test("simplecov-mcp's names and spellings work, unlisted", async () => {
  const repo = repository({ base: { 'lib/a.rb': 'def a\n  1\nend\n', 'lib/b.rb': 'b = 1\n' } });
  repo.write({
    'coverage/.resultset.json': {
      RSpec: { coverage: { '/ci/app/lib/a.rb': { lines: [1, 0, null] } } },
    },
  });
  const common = { root: repo.root, resultset: 'coverage', error_mode: 'trace' };
  const one = async (tool) => (await server.call(tool, { ...common, path: 'lib/a.rb' })).files[0];
  assert.deepEqual(await one('coverage_summary_tool'), {
    relPath: 'lib/a.rb',
    pct: 50,
    covered: 1,
    uncovered: 1,
    status: 'ok',
  });
  assert.deepEqual((await one('uncovered_lines_tool')).uncoveredLines, [2]);
  assert.equal((await one('coverage_detailed_tool')).lines.length, 2);
  assert.deepEqual((await one('coverage_raw_tool')).raw, [1, 0, null]);
  const all = await server.call('all_files_coverage_tool', {
    root: repo.root,
    sort_order: 'descending',
    tracked_globs: ['lib/**/*.rb'],
  });
  assert.deepEqual(names(all), ['lib/a.rb ok', 'lib/b.rb missing']);
  assert.match(await server.text('coverage_table_tool', common), /50\.00 .* lib\/a\.rb/);
  assert.equal(
    (await server.call('version_tool')).version,
    (await server.call('help_tool', { query: 'raw' })).version,
  );
  assert.ok((await server.client.listTools()).tools.every(({ name }) => !name.endsWith('_tool')));
});
