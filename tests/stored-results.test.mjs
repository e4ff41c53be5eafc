// What a second check runs again, and what it does not. Real runners say what a test has loaded and read.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { after, describe, test } from 'node:test';
import { checkChanges } from 'automation-coverage-mcp';
import { idsOf, nodeProject, scaled, tests } from './support/checked.mjs';
import { connect, warning, withServer } from './support/client.mjs';
import { DOUBLE, DRIVEN, drivenProject } from './support/driven.mjs';
import { scratch, write } from './support/repository.mjs';

const server = await connect();
after(server.close);
const check = (repo, args) => server.call('check_changes', { cwd: repo.root, ...args });
const runsOf = ({ verdict, testFiles }) => `${verdict} ${testFiles.run}`;
const cacheOf = (repo) => path.join(repo.root, '.git/automation-coverage');
const EXACT = 'assert.equal(m.scale(3), 6)';
const proven = (more) =>
  nodeProject({ 'src/fee.js': scaled(2), 'src/fee.test.js': tests('./fee.js', EXACT), ...more });

describe('a result ends with a file that its test reads', () => {
  const runners = ['Jest 30 with SWC', 'Vitest 4', 'Mocha 11 with CommonJS'];
  for (const name of runners)
    test(name, async () => {
      const repo = drivenProject(DRIVEN[name], {
        source: DOUBLE,
        base: { 'cases.json': '[[3, 6]]' },
        tests: `import fs from 'node:fs';
const cases = JSON.parse(fs.readFileSync('cases.json', 'utf8'));
it('doubles', () => same(cases.map(([n]) => [n, m.double(n)]), cases));`,
      });
      await withServer({ env: repo.env }, async ({ call }) => {
        const runs = async () => runsOf(await call('check_changes', { cwd: repo.root }));
        assert.deepEqual([await runs(), await runs()], ['proven 1', 'proven 0']);
        repo.write({ 'notes.md': 'Unread.\n' });
        assert.equal(await runs(), 'proven 0');
        // Under Mocha a new file shares the process, and may hold an `only`.
        repo.write({
          'src/other.test.js': `${DRIVEN[name].header.replace(/^import assert.*\n.*/, '')}it('waits', () => {});`,
        });
        assert.equal(await runs(), name.startsWith('Mocha') ? 'proven 2' : 'proven 1');
        repo.write({ 'cases.json': '[]' });
        assert.equal(await runs(), name.startsWith('Mocha') ? 'weak 2' : 'weak 1');
      });
    });
});

describe('a result ends with a variable or an installed file that its test reads by any route', () => {
  for (const name of ['Jest 30 with SWC', 'Vitest 4', 'node:test with CommonJS'])
    test(name, async () => {
      const repo = drivenProject(DRIVEN[name], {
        source: DOUBLE,
        tests: `import rate from 'rate';
const setting = (...parts) => process.env[parts.join('_')];
it('doubles', () => same([m.double(3), rate, setting('SHOP', 'RATE')], [6, 2, undefined]));`,
      });
      const verdictWith = (env) =>
        withServer({ env: { ...repo.env, ...env } }, async ({ call }) =>
          runsOf(await call('check_changes', { cwd: repo.root })),
        );
      repo.write({ 'node_modules/rate/index.js': 'module.exports = 2;\n' });
      assert.deepEqual(
        [await verdictWith(), await verdictWith({ SHOP_NAME: 'a', BUILD_ID: '7' })],
        ['proven 1', 'proven 0'],
      );
      assert.equal(await verdictWith({ SHOP_RATE: '3' }), 'failing 1');
      assert.equal(await verdictWith(), 'proven 1');
      repo.write({ 'node_modules/rate/index.js': 'module.exports = 3;\n' });
      assert.equal(await verdictWith(), 'failing 1');
    });
});

test('a result ends with a file of variables, and with a file outside the project', async () => {
  const outside = scratch();
  const body = `process.loadEnvFile('settings/shop');
  assert.equal(m.scale(process.env.COUNT), require('node:fs').readFileSync('${outside}/sum', 'utf8'))`;
  const repo = proven({ 'src/fee.test.js': tests('./fee.js', body), '.gitignore': 'settings\n' });
  const verdictWith = async (count, sum) => {
    repo.write({ 'settings/shop': `COUNT=${count}\n` });
    write(outside, { sum });
    return (await check(repo)).verdict;
  };
  const verdicts = [];
  for (const [count, sum] of [
    [3, '6'],
    [4, '6'],
    [4, '8'],
    [4, '9'],
  ])
    verdicts.push(await verdictWith(count, sum));
  assert.deepEqual(verdicts, ['proven', 'failing', 'proven', 'failing']);
});

test("the result of a test that asks another's server serves one check, and still gives a brief", async (context) => {
  let sum = '6';
  const store = http.createServer((_, response) =>
    response.setHeader('connection', 'close').end(sum),
  );
  await new Promise((resolve) => store.listen(0, '127.0.0.1', resolve));
  context.after(() => store.close());
  const asked = `await (await fetch('http://127.0.0.1:${store.address().port}')).text()`;
  const repo = proven({
    'src/fee.test.js': tests('./fee.js', `assert.ok(m.scale(3) && ${asked} === '6')`),
  });
  const { id } = (await check(repo)).workItems[0];
  const plan = await server.call('generate_test_plan', { cwd: repo.root, workItemId: id });
  assert.equal(plan.workItems[0].evidence, 'measured');
  sum = '7';
  assert.equal(runsOf(await check(repo)), 'failing 1');
});

test('after an edit, only the test files that depend on it run', async () => {
  const repo = proven({
    'src/tax.js': scaled(3),
    'src/tax.test.js': tests('./tax.js', 'assert.ok(m.scale(3))'),
  });
  assert.deepEqual([runsOf(await check(repo)), runsOf(await check(repo))], ['weak 2', 'weak 0']);
  repo.write({ 'src/tax.test.js': tests('./tax.js', 'assert.equal(m.scale(3), 9)') });
  assert.equal(runsOf(await check(repo)), 'proven 1');
  repo.write({ 'src/tax.js': `// Rounded by the caller.\n${scaled(3)}` });
  assert.equal(runsOf(await check(repo)), 'proven 1');
  repo.write({ 'package.json': { name: 'shop', scripts: { test: 'node --test --no-warnings' } } });
  assert.equal(runsOf(await check(repo)), 'proven 2');
  assert.equal(runsOf(await check(repo, { cache: false })), 'proven 2');
});

test("a dismissal ends the results for its own file, and not its loaders' for others", async () => {
  const repo = proven({
    'src/tax.js': `const fee = require('./fee.js');\n${scaled(3)}`,
    'src/tax.test.js': tests('./tax.js', 'assert.equal(m.scale(3), 9)'),
  });
  assert.equal(runsOf(await check(repo)), 'proven 2');
  repo.write({ 'src/fee.js': `// dismiss-fault number: Any factor will do.\n${scaled(2)}` });
  assert.equal(runsOf(await check(repo, { sourceFiles: ['src/tax.js'] })), 'proven 0');
  const answer = await check(repo);
  assert.deepEqual(
    [answer.verdict, answer.counts.dismissed, answer.testFiles.run > 0],
    ['proven', 1, true],
  );
});

test('a fault that a weakened or deleted test had caught is tried on the others', async () => {
  const repo = proven({ 'src/cart.test.js': tests('./fee.js', EXACT) });
  assert.equal((await check(repo)).verdict, 'proven');
  repo.write({ 'src/fee.test.js': tests('./fee.js', 'assert.ok(m.scale(3))') });
  assert.equal((await check(repo)).verdict, 'proven');
  const item = await server.call('verify_tests', { cwd: repo.root, workItemId: 'unit:src/fee.js' });
  assert.equal(item.verdict, 'proven');
  repo.write({ 'src/cart.test.js': null });
  assert.deepEqual(idsOf(await check(repo)), ['unit:src/fee.js']);
});

test('a result ends with what no import shows', async () => {
  const outside = scratch();
  const pin = (body) => `module.exports = (got) => require('node:assert').${body};\n`;
  const [exact, loose] = [pin('equal(got, 6)'), pin('ok(got)')];
  const kinds = {
    'a module with a computed name': [
      "module.require(`./${'pin'}`)(m.scale(3))",
      { 'src/pin.js': exact },
      { 'src/pin.js': loose },
    ],
    'a new file that an import now means': [
      "require('./pin')(m.scale(3))",
      { 'src/pin/index.js': exact },
      { 'src/pin.js': loose },
    ],
    'a listed folder': [
      "for (const n of require('node:fs').readdirSync('cases')) assert.equal(m.scale(+n), 2 * n)",
      { 'cases/3': '', 'cases/0': '' },
      { 'cases/3': null },
    ],
    'a file that another program reads': [
      "const n = +require('node:child_process').execSync('cat case.txt');\n  assert.equal(m.scale(n), 2 * n)",
      { 'case.txt': '3' },
      { 'case.txt': '0' },
    ],
    'a linked module': [
      `require(${JSON.stringify(path.join(outside, 'pin.js'))})(m.scale(3))`,
      {},
      () => write(outside, { 'pin.js': loose }),
    ],
  };
  write(outside, { 'pin.js': exact });
  for (const [kind, [body, base, edit]] of Object.entries(kinds)) {
    const repo = nodeProject(
      {
        'src/fee.js': scaled(2),
        'src/fee.test.js': tests('./fee.js', `assert.ok(m.scale(3));\n  ${body}`),
      },
      base,
    );
    assert.deepEqual(
      [runsOf(await check(repo)), runsOf(await check(repo))],
      ['proven 1', 'proven 0'],
      kind,
    );
    repo.git('update-index', '--assume-unchanged', ...Object.keys(base));
    repo.write({ '.git/info/exclude': 'src/pin.js\n' });
    if (typeof edit === 'function') edit();
    else repo.write(edit);
    assert.equal(runsOf(await check(repo)), 'weak 1', kind);
  }
});

test('a result ends with a variable that its test names', async () => {
  const repo = proven({
    'src/fee.test.js': tests(
      './fee.js',
      `assert.ok(m.scale(3));\n  if (!process.env.QUICK) ${EXACT}`,
    ),
  });
  assert.equal((await check(repo)).verdict, 'proven');
  await withServer({ env: { QUICK: '1' } }, async ({ call }) =>
    assert.equal(runsOf(await call('check_changes', { cwd: repo.root })), 'weak 1'),
  );
});

test('a failure is not stored, and it ends the results from before it', async () => {
  const outside = path.join(scratch(), 'down');
  const body = `assert.ok(!require('node:fs').existsSync(${JSON.stringify(outside)}));\n  ${EXACT}`;
  const repo = proven({ 'src/fee.test.js': tests('./fee.js', body) });
  assert.equal((await check(repo)).verdict, 'proven');
  fs.writeFileSync(outside, '');
  assert.equal((await server.call('verify_tests', { cwd: repo.root })).verdict, 'failing');
  assert.equal(runsOf(await check(repo)), 'failing 1');
  fs.rmSync(outside);
  assert.equal(runsOf(await check(repo)), 'proven 1');
});

test('a damaged cache is ignored, one that cannot be written is a warning, and calls may overlap', async () => {
  const repo = proven();
  const both = await Promise.all([0, 1].map(() => checkChanges({ cwd: repo.root })));
  assert.deepEqual(both.map(runsOf), ['proven 1', 'proven 1']);
  const [name, ...others] = fs.readdirSync(cacheOf(repo));
  assert.deepEqual(others, []);
  fs.truncateSync(path.join(cacheOf(repo), name), 100);
  assert.equal(runsOf(await check(repo)), 'proven 1');

  fs.rmSync(cacheOf(repo), { recursive: true });
  fs.writeFileSync(cacheOf(repo), 'Not a folder.');
  const answer = await check(repo);
  assert.deepEqual([runsOf(answer), Boolean(warning(answer, 'NOT_STORED'))], ['proven 1', true]);
});

test('what verify_tests proves leaves the plan, and reportPath replaces it', async () => {
  const repo = proven({ 'src/tax.js': scaled(3) });
  const plan = async (args) =>
    idsOf(await server.call('generate_test_plan', { cwd: repo.root, ...args }));
  assert.equal((await plan()).length, 2);
  await server.call('verify_tests', { cwd: repo.root, workItemId: 'unit:src/fee.js' });
  assert.deepEqual(await plan(), ['unit:src/tax.js']);
  repo.write({ 'coverage/lcov.info': 'SF:src/tax.js\nDA:1,0\nend_of_record\n' });
  assert.equal((await plan({ reportPath: 'coverage/lcov.info' })).length, 2);
});
