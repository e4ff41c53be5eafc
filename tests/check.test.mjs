// From a branch to what is left of it, with real runners. Stored results have stored-results.test.mjs.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { checkChanges } from 'automation-coverage-mcp';
import { cli, connect, warning, withServer } from './support/client.mjs';
import { idsOf, nodeProject, scaled, tests } from './support/checked.mjs';
import { installed, RUNNERS } from './support/programs.mjs';

const server = await connect();
after(server.close);
const check = (repo, args) => server.call('check_changes', { cwd: repo.root, ...args });

test('the list has unrun code and missed faults, shrinks as tests are written, and grows back', async () => {
  const spec = (name, assertion) => ({
    [`src/${name}.test.ts`]: `import { ${name} } from './${name}';\nit('works', () => expect(${name}(3)).${assertion});\n`,
  });
  const source = (name) => ({ [`src/${name}.ts`]: `export const ${name} = (n) => n * 2;\n` });
  const repo = installed({
    ...RUNNERS.jest,
    change: { ...source('fee'), ...source('tax'), ...spec('fee', 'toBeDefined()') },
  });
  const first = await check(repo);
  assert.deepEqual(
    first.workItems.map(({ id, evidence, action, faults }) => [
      id,
      evidence,
      action,
      faults[0].outcome,
    ]),
    [
      ['unit:src/tax.ts', 'not-in-report', 'create', 'not-reached'],
      ['unit:src/fee.ts', 'measured', 'extend', 'missed'],
    ],
  );
  assert.deepEqual([first.verdict, first.patch.unmeasured], ['weak', 0]);
  assert.equal(repo.git('status', '--porcelain', '--ignored', '--', '.', ':!node_modules'), '');

  const plan = (args) => server.call('generate_test_plan', { cwd: repo.root, ...args });
  const [item] = (await plan({ workItemId: 'unit:src/fee.ts' })).workItems;
  assert.equal(item.faults[0].id, first.workItems[1].faults[0].id);
  assert.match(item.brief, /`fee\(3\)` is `6`, and with the fault `7`/);

  repo.write({ ...spec('fee', 'toBe(6)'), ...spec('tax', 'toBe(6)') });
  const second = await check(repo);
  assert.deepEqual([second.verdict, second.workItems, second.nextStep], ['proven', [], undefined]);
  const planned = await plan();
  assert.deepEqual([planned.total, planned.unprovenLines, planned.warnings], [0, 0, []]);
  assert.match(planned.skipped[0].reason, /^proven/);
  const gone = await server.error('generate_test_plan', { cwd: repo.root, workItemId: item.id });
  assert.match(gone.message, /is not in the plan: proven/);
  assert.equal(cli(repo.root, 'gaps', '--fail-under', '100').status, 0);

  repo.write(spec('fee', 'toBeDefined()'));
  assert.equal(cli(repo.root, 'gaps', '--fail-under', '100').status, 1);
  assert.deepEqual(idsOf(await check(repo)), ['unit:src/fee.ts']);
});

test('a package that cannot run and a test that fails are named, and the rest gets its answer', async () => {
  const repo = nodeProject({
    'package.json': { name: 'root', workspaces: ['packages/*'] },
    'packages/a/package.json': { name: 'a', scripts: { test: 'node --test' } },
    'packages/a/src/fee.js': scaled(2),
    'packages/a/src/fee.test.js': tests('./fee.js', 'assert.ok(m.scale(3))'),
    'packages/a/src/tax.js': scaled(3),
    'packages/a/src/tax.test.js': tests('./tax.js', 'assert.equal(m.scale(3), 1)'),
    'packages/b/package.json': { name: 'b', scripts: { test: 'node seed.js && node --test' } },
    'packages/b/src/tip.js': scaled(4),
    'packages/b/src/tip.test.js': tests('./tip.js', 'assert.equal(m.scale(3), 12)'),
  });
  const answer = await check(repo);
  assert.deepEqual(
    [answer.verdict, idsOf(answer), answer.nextCursor],
    ['setup-required', ['unit:packages/a/src/fee.js'], null],
  );
  assert.deepEqual(
    answer.blocked.map((each) => [each.package, each.verdict, each.testFiles]),
    [
      ['packages/b', 'setup-required', ['packages/b/src/tip.test.js']],
      ['packages/a', 'failing', ['packages/a/src/tax.test.js']],
    ],
  );
  assert.match(answer.blocked[0].failures[0].message, /seed\.js/);
  assert.match(answer.summary, /2 sources not judged/);
  assert.equal((await check(repo, { sourceFiles: ['packages/a'] })).verdict, 'failing');
});

test("a test in another package counts, and so does one that loads a folder's files by name", async () => {
  const repo = nodeProject({
    'package.json': { name: 'root', workspaces: ['packages/*'] },
    'packages/a/package.json': { name: 'a', scripts: { test: 'node --test' } },
    'packages/a/src/fee.js': scaled(2),
    'packages/b/package.json': { name: 'b', scripts: { test: 'node --test' } },
    'packages/b/src/cart.test.js': tests('../../a/src/fee.js', 'assert.equal(m.scale(3), 6)'),
    'packages/b/src/steps/one.js': scaled(3),
    'packages/b/src/all.test.js': tests(
      'node:fs',
      "const dir = require('node:path').join(__dirname, 'steps');\n  assert.deepEqual(m.readdirSync(dir).map((name) => module.require(`${dir}/${name}`).scale(3)), [9])",
    ),
  });
  const { verdict, testFiles } = await check(repo);
  assert.deepEqual([verdict, testFiles.run], ['proven', 2]);
});

test('a changed constant that no test notices has an item, which verify_tests takes', async () => {
  const rate = (value) => `exports.RATE = ${value};\n`;
  const spec = (assertion) => ({ 'src/prices.test.js': tests('./rate.js', assertion) });
  const repo = nodeProject(
    { 'src/rate.js': rate(3) },
    { 'src/rate.js': rate(2), ...spec('assert.ok(m.RATE)') },
  );
  const [item] = (await check(repo)).workItems;
  assert.deepEqual([item.outputPath, item.faults[0].kind], ['src/prices.test.js', 'change-undone']);
  assert.equal((await check(repo, { refactor: true })).workItems.length, 0);
  repo.write(spec('assert.equal(m.RATE, 3)'));
  assert.equal(
    (await server.call('verify_tests', { cwd: repo.root, workItemId: item.id })).verdict,
    'proven',
  );
});

test('a branch with nothing to test passes, and one with untested code does not', () => {
  const statusOf = (change) => cli(nodeProject(change).root, 'check').status;
  assert.deepEqual([statusOf({}), statusOf({ 'README.md': '# Shop\n' })], [0, 0]);
  assert.equal(statusOf({ 'src/fee.js': scaled(2) }), 1);
  assert.equal(statusOf({ 'src/fee.js': 'export const = ;\n' }), 1);
  assert.equal(statusOf({ 'src/fee.js': `// ${'x'.repeat(9 << 20)}\n` }), 3);
});

test('pages give each item once, in a new process too, and a cursor ends with an edit', async () => {
  const names = Array.from({ length: 12 }, (_, n) => `src/f${n}.js`);
  const repo = nodeProject(Object.fromEntries(names.map((name) => [name, scaled(2)])));
  const page = (cursor) => checkChanges({ cwd: repo.root, cursor }, { maxAnswerChars: 3000 });
  const pages = [await page()];
  while (pages.at(-1).nextCursor) pages.push(await page(pages.at(-1).nextCursor));
  assert.ok(pages.length > 2);
  assert.deepEqual(pages.flatMap(idsOf).sort(), names.map((name) => `unit:${name}`).sort());
  repo.write({ [names[0]]: scaled(3) });
  await assert.rejects(page(pages[0].nextCursor), { code: 'INVALID_INPUT' });
});

test('a call answers in its time, and what is edited between two calls gives no verdict', async () => {
  const gate = (repo) => path.join(repo.root, '..', 'gate');
  const waiting = (repo) =>
    `while (!require('node:fs').existsSync(${JSON.stringify(gate(repo))})) await new Promise((go) => setTimeout(go, 20));\n  assert.equal(m.scale(3), 6)`;
  for (const [edit, wanted] of [
    [{}, 'proven'],
    [{ 'src/fee.js': scaled(5) }, 'incomplete'],
  ]) {
    const repo = nodeProject({ 'src/fee.js': scaled(2) });
    repo.write({ 'src/fee.test.js': tests('./fee.js', waiting(repo)) });
    await withServer({}, async ({ call }) => {
      const first = await call('check_changes', { cwd: repo.root, timeoutMs: 1500 });
      assert.deepEqual(
        [first.verdict, first.workItems, first.testFiles.waiting],
        ['incomplete', [], 1],
      );
      repo.write({ '../gate': '', ...edit });
      const next = await call('check_changes', { cwd: repo.root, cursor: first.nextCursor });
      assert.deepEqual([next.verdict, next.nextCursor], [wanted, null]);
    });
  }
});

test('each format shows the missed faults and the hunks on the source, as text', () => {
  const fee = (body) => `exports.scale = (n) => {\n  return ${body};\n};\n`;
  const repo = nodeProject(
    { 'src/fee.js': fee('`<b>${n}</b>`') },
    { 'src/fee.js': fee('`${n}`'), 'src/fee.test.js': tests('./fee.js', 'assert.ok(m.scale(3))') },
  );
  const shown = (format) => {
    const { status, stdout } = cli(repo.root, 'check', '--format', format);
    assert.equal(status, 1);
    return stdout;
  };
  assert.match(shown('text'), /^Weak: 1 work item[^]*Missed +`scale`, line 2: the change/);
  assert.match(
    shown('markdown'),
    /undone: 0 of 1 hunk[^]*\| `src\/fee\.js` \| 0 \| 3 \| 0 \|[^]*### Faults that the tests miss/,
  );
  assert.match(
    shown('github'),
    /^::error title=Weak::[^]*^::warning file=src\/fee\.js,line=2,title=The tests would not notice/m,
  );
  const page = shown('html');
  assert.match(page, /No test fails when the change at line 2 is undone/);
  assert.ok(!page.includes('<b>'));
  assert.match(cli(repo.root, 'plan', '--format', 'html').stdout, /<strong>Missed\.<\/strong>/);
});

test('an import that the branch leaves dangling is no pass, though no test loads it', async () => {
  const base = {
    'src/fee.js': `${scaled(2)}exports.tax = (n) => n + 1;\n`,
    'src/fee.test.js': tests('./fee.js', 'assert.equal(m.scale(3), 6)'),
    'src/main.js': "const { tax } = require('./fee.js');\nconsole.log(tax(1));\n",
  };
  const removals = [{ 'src/fee.js': scaled(2) }, { 'src/fee.js': null, 'src/fee.test.js': null }];
  for (const change of removals) {
    const answer = await check(nodeProject(change, base));
    assert.equal(answer.verdict, 'incomplete');
    assert.match(warning(answer, 'NOT_VERIFIED').message, /`src\/main.js` still imports it/);
    const mended = await check(nodeProject({ ...change, 'src/main.js': null }, base));
    assert.equal(mended.verdict, 'no-faults');
    assert.ok(mended.leftOut.some(({ files }) => files.includes('src/fee.js')));
  }
  const dangles = async (more) => {
    const { warnings } = await check(nodeProject({ 'src/fee.js': more + scaled(2) }, base));
    return warnings.some(({ message }) => message.includes('still imports its `tax`'));
  };
  assert.equal(await dangles("require('node:os');\n"), true);
  assert.equal(await dangles("Object.assign(exports, require('node:os'));\n"), false);
});

test('an import dangles behind a barrel, and by the name of its package', async () => {
  const [FEE, TAX] = ['export const fee = (n) => n * 2;\n', 'export const tax = (n) => n + 1;\n'];
  const base = {
    'package.json': { name: 'shop', workspaces: ['packages/*'], scripts: { test: 'node --test' } },
    'packages/money/src/sums.test.js': `import assert from 'node:assert';
import { test } from 'node:test';
import { fee } from './sums.js';
test('doubles', () => assert.equal(fee(3), 6));\n`,
    'packages/money/package.json': { name: 'money', type: 'module', main: 'src/index.js' },
    'packages/money/src/index.js': "export * from './sums.js';\nexport * from './other.js';\n",
    'packages/money/src/sums.js': FEE + TAX,
    'packages/money/src/other.js': 'export const NONE = 0;\n',
    'packages/app/package.json': { name: 'app', type: 'module', dependencies: { money: '*' } },
  };
  const dangling = async (user, change) => {
    const repo = nodeProject(change, { ...base, 'packages/app/src/main.js': user });
    const { verdict, warnings } = await check(repo);
    const said = warnings.some(({ message }) => /main\.js` still imports its `tax`/.test(message));
    return said && verdict;
  };
  const imports = "import { tax } from 'money';\nconsole.log(tax(1));\n";
  const removed = { 'packages/money/src/sums.js': FEE };
  const unlisted = { 'packages/money/src/index.js': "export * from './other.js';\n" };
  const moved = { ...removed, 'packages/money/src/other.js': `export const NONE = 0;\n${TAX}` };
  assert.equal(await dangling(imports, removed), 'incomplete');
  assert.equal(await dangling("export { tax } from 'money';\n", removed), 'incomplete');
  assert.equal(await dangling(imports, unlisted), 'no-tests');
  assert.equal(await dangling(imports, moved), false);
});

test('code in which no fault can be tried is left out, and the answer says so', async () => {
  const repo = nodeProject({
    'src/fee.js': scaled(2),
    'src/fee.test.js': tests('./fee.js', 'assert.equal(m.scale(3), 6)'),
    'src/report.py': 'def total(n):\n    return n\n',
  });
  const answer = await check(repo);
  assert.match(answer.summary, /1 file left out/);
  assert.match(warning(answer, 'NOT_VERIFIED').message, /src\/report\.py/);
});

test('the summary counts the faults that leave the total because they only break the code', async () => {
  const repo = nodeProject({
    'src/fee.js':
      'const RATES = new Map([[`net`, [2]]]);\nconst [rate] = RATES.get(`net`);\nexports.scale = (n) => n * rate;\n',
    'src/fee.test.js': tests('./fee.js', 'assert.equal(m.scale(3), 6)'),
  });
  const { summary, counts } = await check(repo);
  assert.ok(counts.unviable > 0, summary);
  assert.match(summary, new RegExp(`; ${counts.unviable} more only broke the code`));
});
