import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect, warning, withServer } from './support/client.mjs';
import { CART, FEE, FEE_AFTER, lcov, REPORT, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);

const numbers = (length) => Array.from({ length }, (_, index) => index + 1);
const largest = (pages) => Math.max(...pages.map((page) => JSON.stringify(page).length));

function bigBranch() {
  const files = numbers(40).flatMap((n) => [
    [`${CART}/src/fee${n}.ts`, FEE_AFTER.replace('fee', `fee${n}`)],
    [`${CART}/note${n}.md`, `${n}\n`],
  ]);
  return shop({ change: Object.fromEntries(files) });
}

test('pages hold every work item and then every skipped file, once', async () => {
  const { cwd } = bigBranch();
  const pages = await server.pages('generate_test_plan', { cwd });
  assert.ok(pages.length > 1 && largest(pages) < 24_000);
  const rows = pages.flatMap((page) => [
    ...page.workItems.map((item) => item.sourceFile),
    ...page.skipped.map((row) => row.file),
  ]);
  assert.equal(new Set(rows).size, 80);
  assert.deepEqual(
    rows.map((file) => file.endsWith('.ts')),
    numbers(80).map((n) => n <= 40),
  );
  assert.deepEqual([pages[0].total, pages[0].skippedTotal], [40, 40]);
  assert.deepEqual(await server.pages('generate_test_plan', { cwd }), pages);
});

test('every tool keeps to --max-answer-chars', async () => {
  const { cwd } = bigBranch();
  await withServer({ args: ['--max-answer-chars', '4000'] }, async ({ pages, text }) => {
    for (const [tool, list, total] of [
      ['coverage_gaps', 'gaps', 40],
      ['analyze_changes', 'files', 80],
      ['recommend_automation', 'items', 40],
    ]) {
      const all = await pages(tool, { cwd });
      assert.ok(largest(all) < 4000, tool);
      assert.equal(all.flatMap((page) => page[list]).length, total);
    }
    assert.ok((await text('generate_layer_brief', { cwd, layerId: 'unit' })).length < 4000);
    assert.ok((await text('help')).length < 4000);
  });
});

test('a cursor from other arguments or changed files is refused', async () => {
  const repo = bigBranch();
  const { nextCursor: cursor } = await server.call('coverage_gaps', { cwd: repo.cwd, limit: 3 });
  assert.equal(
    (await server.call('coverage_gaps', { cwd: repo.cwd, cursor, limit: 2 })).gaps.length,
    2,
  );
  const isRefused = async (args) =>
    assert.match(
      (await server.error('coverage_gaps', { cwd: repo.cwd, cursor, ...args })).message,
      /cursor/,
    );
  await isRefused({ mode: 'diff' });
  await isRefused({ cursor: 'nonsense' });
  repo.write({ [`${CART}/src/fee7.ts`]: FEE_AFTER });
  await isRefused({});
});

test('a file with more lines than a page holds continues in further rows', async () => {
  const lines = numbers(8000);
  const repo = shop({ change: { [FEE]: lines.map((n) => `step(${n});\n`).join('') } });
  repo.write({ [REPORT]: lcov(undefined, Object.fromEntries(lines.map((n) => [n, 0]))) });
  const { cwd } = repo;

  const gaps = await server.pages('coverage_gaps', { cwd });
  assert.deepEqual(
    gaps.flatMap((page) => page.gaps.flatMap((gap) => gap.uncoveredChangedLines)),
    lines,
  );
  const detailed = await server.pages('get_coverage', { cwd, view: 'detailed' });
  assert.deepEqual(
    detailed.flatMap((page) => page.files.flatMap((file) => file.lines.map(({ line }) => line))),
    lines,
  );

  const plan = await server.call('generate_test_plan', { cwd });
  const leftOut = lines.length - plan.workItems[0].uncoveredChangedLines.length;
  assert.match(
    warning(plan, 'ANSWER_CUT').message,
    new RegExp(`the last ${leftOut} entries of \`uncoveredChangedLines\``),
  );
  assert.ok(largest([...gaps, ...detailed, plan]) < 24_000);
});
