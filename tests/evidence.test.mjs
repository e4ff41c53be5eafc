import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, warning } from './support/client.mjs';
import { scratch, write } from './support/repository.mjs';
import {
  BACKEND,
  CART,
  FEE,
  FEE_AFTER,
  FEE_BEFORE,
  lcov,
  REPORT,
  SHOP,
  shop,
} from './support/shop.mjs';

const server = await connect();
after(server.close);

const gaps = (repo, args) => server.call('coverage_gaps', { cwd: repo.cwd, ...args });
/** File times advance in ticks of a few milliseconds. */
const nextTick = () => sleep(25);
const COVERED = lcov(undefined, { 2: 2, 3: 1, 5: 1 });

async function state(repo, args) {
  const gap = (await gaps(repo, args)).gaps.find(({ file }) => file === FEE);
  return `${gap.evidence} ${gap.uncoveredChangedLines}`.trim();
}

test('the patch counts unmeasured lines apart, and never as covered', async () => {
  const repo = shop();
  repo.write({ [`${CART}/src/new.ts`]: 'one();\ntwo();\n', [REPORT]: lcov() });
  const answer = await gaps(repo);
  assert.deepEqual(answer.patch, { covered: 1, partial: 0, uncovered: 1, unmeasured: 2, pct: 25 });
  assert.deepEqual(
    answer.gaps.map(({ evidence, filePct }) => [evidence, filePct]),
    [
      ['measured', 66.66],
      ['not-in-report', null],
    ],
  );
  assert.equal(
    (await gaps(shop({ change: { [FEE]: `// Fees.\n${FEE_BEFORE}` } }))).patch.pct,
    null,
  );
});

test('without a report, the answer says where it looked and how to make one', async () => {
  const answer = await gaps(shop());
  assert.deepEqual([answer.coverageSource, answer.gaps[0].evidence], [null, 'no-report']);
  assert.match(
    warning(answer, 'NO_REPORT').message,
    /coverage\/lcov\.info.*`workspaces\/shop`.*`yarn test --watchAll=false --coverage`/,
  );
});

test("a sibling workspace's report is no evidence, even from the root", async () => {
  const twin = FEE.replace('shop', 'other');
  const repo = shop({
    change: {
      [FEE]: FEE_AFTER,
      [twin]: FEE_AFTER,
      'workspaces/other/plugins/cart/package.json': {},
    },
  });
  repo.write({ 'workspaces/other/coverage/lcov.info': COVERED });
  assert.equal(await state(repo), 'no-report 2,3');
  assert.equal(await state(repo, { cwd: repo.root }), 'no-report 2,3');
});

test('a package finds the report of its workspace', async () => {
  const repo = shop();
  repo.write({ [REPORT]: lcov() });
  assert.equal(await state(repo, { cwd: path.join(repo.root, CART) }), 'measured 3');
});

test('shards are found and merged, by search, folder or glob', async () => {
  const repo = shop();
  repo.write({
    [`${SHOP}/coverage/shard-1/lcov.info`]: lcov(),
    [`${SHOP}/coverage/shard-2/lcov.info`]: lcov(undefined, { 2: 1, 3: 1, 5: 0 }),
    [`${SHOP}/coverage/coverage-summary.json`]: { total: { lines: {} } },
  });
  for (const reportPath of [undefined, 'coverage', 'coverage/shard-*/lcov.info']) {
    const {
      gaps: [gap],
      warnings,
    } = await gaps(repo, { reportPath });
    assert.deepEqual([gap.coveredChangedLines, gap.filePct, warnings], [[2, 3], 100, []]);
  }
  assert.equal(await state(repo, { reportPath: 'coverage/shard-1' }), 'measured 3');
});

test('a report from outside the repository is matched from cwd', async () => {
  const [repo, download] = [shop(), scratch()];
  write(download, {
    'lcov.info': lcov(),
    'win.info': Buffer.from(`\uFEFF${lcov('C:\\ci\\plugins\\cart\\src\\fee.ts')}`, 'utf16le'),
  });
  for (const name of ['lcov.info', 'win.info']) {
    assert.equal(await state(repo, { reportPath: path.join(download, name) }), 'measured 3');
  }
});

test('ambiguous, unmatched and malformed entries are counted', async () => {
  const repo = shop({ base: { [`${BACKEND}/src/fee.ts`]: FEE_AFTER } });
  repo.write({
    [REPORT]: lcov('src/fee.ts', { 2: 1, 3: 1, x: 1 }) + lcov('lib/a.ts') + lcov('lib/b.ts'),
  });
  const answer = await gaps(repo);
  assert.equal(answer.gaps[0].evidence, 'not-in-report');
  assert.match(warning(answer, 'REPORT_PATHS_AMBIGUOUS').message, /^1 of 3 entries/);
  assert.match(warning(answer, 'REPORT_PATHS_UNMATCHED').message, /^2 of 3 entries/);
  assert.match(warning(answer, 'REPORT_RECORDS_SKIPPED').message, /1 malformed record/);
});

test('a broken report is an error alone, and a warning beside a good one', async () => {
  const repo = shop();
  repo.write({ [`${SHOP}/coverage/coverage-final.json`]: '{"/a.ts": {' });
  assert.equal((await server.error('coverage_gaps', { cwd: repo.cwd })).code, 'REPORT_MALFORMED');
  repo.write({ [REPORT]: lcov() });
  assert.equal(await state(repo), 'measured 3');
  assert.match(
    warning(await gaps(repo), 'REPORT_UNUSABLE').message,
    /coverage-final\.json is truncated/,
  );
});

test('an edit after the report makes it stale, committed or not', async () => {
  const repo = shop();
  repo.write({ [REPORT]: COVERED });
  assert.equal(await state(repo), 'measured');
  await nextTick();
  repo.write({ [FEE]: FEE_AFTER.replace('return 0', 'return 1') });
  assert.equal(await state(repo), 'stale 2,3');
  repo.commit();
  const answer = await gaps(repo);
  assert.deepEqual(
    [answer.gaps[0].evidence, answer.gaps[0].filePct, answer.patch.unmeasured],
    ['stale', null, 2],
  );
  assert.equal(warning(answer, 'REPORT_STALE').file, FEE);
  assert.match(
    warning(answer, 'REPORT_STALE').message,
    /`yarn test --watchAll=false --coverage` in `workspaces\/shop`/,
  );
});

test('committing after a test run does not', async () => {
  const repo = shop({ change: {} });
  repo.write({ [FEE]: FEE_AFTER });
  repo.write({ [REPORT]: COVERED });
  repo.commit();
  assert.equal(await state(repo), 'measured');
});

test('a report that cannot belong to the file is stale, and left out of the merge', async () => {
  const repo = shop();
  repo.write({ [`${CART}/coverage/lcov.info`]: lcov('src/fee.ts', { 2: 1, 3: 1, 40: 1 }) });
  assert.equal(await state(repo), 'stale 2,3');
  repo.write({ [REPORT]: lcov() });
  assert.equal(await state(repo), 'measured 3');
});
