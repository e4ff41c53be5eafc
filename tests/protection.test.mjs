// A branch that weakens, skips or deletes a test loses what that test caught in unchanged code.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, test } from 'node:test';
import { checkChanges } from 'automation-coverage-mcp';
import { idsOf, nodeProject } from './support/checked.mjs';
import { cli, connect, warning, withServer } from './support/client.mjs';
import { asCommonJs, DOUBLE, DRIVEN } from './support/driven.mjs';
import { treeOf } from './support/processes.mjs';
import { installed } from './support/programs.mjs';
import { FEE, hasTriedTheBase, lostIn, spec } from './support/protected.mjs';
import { repository, scratch } from './support/repository.mjs';

const server = await connect();
after(server.close);
const check = (repo, args) => server.call('check_changes', { cwd: repo.root, ...args });

const DOUBLES = "it('doubles', () => assert.equal(m.fee(3), 6));";
const ADDS = "it('adds', () => assert.equal(m.tax(1), 6));";
const BASE = { 'src/fee.js': FEE, 'src/fee.test.js': spec(`${DOUBLES}\n${ADDS}`) };
const withTests = (body, more) => nodeProject({ 'src/fee.test.js': spec(body), ...more }, BASE);

describe('a loss names the test that used to catch it', () => {
  const ways = {
    weakened: `${DOUBLES}\nit('adds', () => assert.ok(m.tax(1)));`,
    skipped: `${DOUBLES}\n${ADDS.replace('it(', 'it.skip(')}`,
    'in a skipped suite': `${DOUBLES}\ndescribe.skip('later', () => { ${ADDS} });`,
    deleted: DOUBLES,
    'left early': `${DOUBLES}\nit('adds', () => { return; assert.equal(m.tax(1), 6); });`,
    'declared to no runner': `${DOUBLES}\ndescribe('later', () => { const it = () => {}; ${ADDS} });`,
    mocked: `m.tax = () => 6;\n${DOUBLES}\n${ADDS}`,
  };
  for (const [way, body] of Object.entries(ways))
    test(way, async () => {
      const answer = await check(withTests(body));
      assert.deepEqual([answer.verdict, lostIn(answer)], ['weak', ['2 src/fee.test.js › adds']]);
    });
});

test('a test that is skipped because the change breaks it loses what else it caught', async () => {
  const both = "it('sums', () => assert.deepEqual([m.fee(3), m.tax(1)], [6, 6]));";
  const repo = nodeProject(
    {
      'src/fee.js': FEE.replace('* 2', '* 3'),
      'src/fee.test.js': spec(`${both.replace('it(', 'it.skip(')}\n${DOUBLES.replace('6', '9')}`),
    },
    { 'src/fee.js': FEE, 'src/fee.test.js': spec(both) },
  );
  assert.deepEqual(lostIn(await check(repo)), ['2 src/fee.test.js › sums']);
});

test('a loss is an item of the plan and of verify, until a test or a dismissal closes it', async () => {
  const repo = withTests(DOUBLES);
  const first = await check(repo);
  const [{ id, faults }] = first.workItems;
  assert.deepEqual(
    [id, first.counts.lost, first.patch.uncovered],
    ['unit:src/fee.js', first.counts.notReached, 0],
  );
  assert.deepEqual(
    first.leftOut.map(({ files }) => files),
    [['src/fee.test.js']],
  );
  assert.match(
    cli(repo.root, 'check', '--format', 'markdown').stdout,
    /fee\.test\.js › adds. caught this/,
  );

  const plan = await server.call('generate_test_plan', { cwd: repo.root, workItemId: id });
  assert.match(plan.workItems[0].brief, /fee\.test\.js › adds` caught this at the base/);
  const verify = (args) => server.call('verify_tests', { cwd: repo.root, ...args });
  const verified = await verify();
  assert.deepEqual([verified.counts, verified.faults[0].id], [first.counts, faults[0].id]);

  repo.write({ 'src/tax.test.js': spec("it('is five more', () => assert.equal(m.tax(2), 7));") });
  const closed = await verify({ workItemId: id, testFiles: ['src/tax.test.js'] });
  assert.deepEqual([closed.verdict, (await check(repo)).verdict], ['proven', 'proven']);

  const dismissed = FEE.replace(
    'exports.tax',
    '// dismiss-fault arithmetic, number, value: Unused.\n$&',
  );
  repo.write({ 'src/tax.test.js': null, 'src/fee.js': dismissed });
  const last = await check(repo);
  assert.deepEqual([last.verdict, last.counts.dismissed], ['no-faults', first.counts.lost]);
});

describe('what keeps its tests costs no run of the base', () => {
  const changes = {
    'moved, renamed and reformatted': {
      'src/fee.test.js': spec(DOUBLES),
      'test/tax.test.js': spec(
        'describe("tax", () => {\n  it("is five more", function () {\n    assert.equal(m.tax(1), 6) // Why.\n  })\n})',
        '../src/fee.js',
      ),
    },
    extended: {
      'src/fee.test.js': spec(
        `const none = 0;\n${DOUBLES}\nit('adds', () => {\n  assert.equal(m.tax(none), 5);\n  assert.equal(m.tax(1), 6);\n});`,
      ),
    },
    'moved with its source': {
      'src/fee.js': null,
      'src/fee.test.js': null,
      'lib/price.js': FEE,
      'lib/price.test.js': spec(`${DOUBLES}\n${ADDS}`, './price.js'),
    },
  };
  for (const [way, change] of Object.entries(changes))
    test(way, async () => {
      const repo = nodeProject(change, BASE);
      assert.deepEqual([(await check(repo)).verdict, hasTriedTheBase(repo)], ['no-faults', false]);
    });
});

test('a rewritten test, and code that goes with its tests, lose nothing', async () => {
  const rewritten = await check(
    withTests(`${DOUBLES}\nit('adds', () => assert.equal(m.tax(7), 12));`),
  );
  assert.deepEqual([rewritten.verdict, rewritten.counts.lost], ['proven', 0]);
  const smaller = withTests(DOUBLES, { 'src/fee.js': 'exports.fee = (n) => n * 2;\n' });
  const gone = nodeProject({ 'src/fee.js': null, 'src/fee.test.js': null }, BASE);
  for (const repo of [smaller, gone]) assert.equal((await check(repo)).verdict, 'no-faults');
});

test('the other tests of an unchanged source run only for what the altered one misses', async () => {
  const base = { ...BASE, 'test/sums.test.js': spec(ADDS, '../src/fee.js') };
  const runs = async (adds) => {
    const answer = await check(nodeProject({ 'src/fee.test.js': spec(DOUBLES + adds) }, base));
    return [answer.verdict, answer.testFiles.run];
  };
  assert.deepEqual(await runs("it('adds', () => assert.equal(m.tax(7), 12));"), ['proven', 1]);
  assert.deepEqual(await runs(''), ['proven', 2]);
});

test('a helper that asserts less, and a table that shrinks, lose what their tests caught', async () => {
  const base = {
    'src/fee.js': FEE,
    'src/__fixtures__/same.js': "module.exports = (a, b) => require('node:assert').equal(a, b);\n",
    'src/__fixtures__/cases.json': '[["fee", 3, 6], ["tax", 1, 6]]',
    'src/fee.test.js': spec(`const same = require('./__fixtures__/same.js');
const cases = JSON.parse(require('node:fs').readFileSync(__dirname + '/__fixtures__/cases.json'));
it('works', () => cases.forEach(([name, n, wanted]) => same(m[name](n), wanted)));`),
  };
  const lost = async (change) =>
    lostIn(await check(nodeProject(change, base)))
      .map((it) => it[0])
      .sort();
  assert.deepEqual(await lost({ 'src/__fixtures__/cases.json': '[["fee", 3, 6]]' }), ['2']);
  const lax = "module.exports = (a) => require('node:assert').ok(a);\n";
  assert.deepEqual(await lost({ 'src/__fixtures__/same.js': lax }), ['1', '2']);
});

describe('a set-up file or a manual mock can take away what an unchanged test caught', () => {
  const FAILS_ON_ERRORS = 'afterEach(() => expect(console.error).not.toHaveBeenCalled());\n';
  const SPY = "beforeEach(() => void jest.spyOn(console, 'error').mockImplementation(() => {}));\n";
  const base = {
    'jest.config.js': "module.exports = { setupFilesAfterEnv: ['<rootDir>/setup.js'] };\n",
    'setup.js': SPY + FAILS_ON_ERRORS,
    'src/fee.js':
      "exports.fee = (n) => n * 2;\nexports.bill = (n) => require('./post.js').post(n + 5);\n",
    'src/post.js': 'exports.post = () => {};\n',
    'src/__mocks__/post.js': 'exports.post = (sum) => expect(sum).toBe(6);\n',
    'src/fee.test.js': `jest.mock('./post.js');\nconst m = require('./fee.js');
it('doubles', () => expect(m.fee(3)).toBe(6));
it('bills', () => { m.bill(1); expect(m.bill).toBeDefined(); });\n`,
  };
  const checked = async (change) => {
    const repo = installed({ manifest: { scripts: { test: 'jest' } }, base, change });
    const answer = await check(repo);
    return [lostIn(answer), hasTriedTheBase(repo)];
  };
  const setUp = (more) => ({ 'setup.js': base['setup.js'] + more });

  test('a spy on a source', async () => {
    const spy = "jest.spyOn(require('./src/fee.js'), 'fee').mockReturnValue(6);\n";
    assert.deepEqual(await checked(setUp(spy)), [['1 src/fee.test.js › doubles'], true]);
  });

  test('a mock that asserts less', async () => {
    const change = { 'src/__mocks__/post.js': 'exports.post = () => {};\n' };
    assert.deepEqual(await checked(change), [['2 src/fee.test.js › bills'], true]);
  });

  test('a variable that leads the source another way', async () => {
    const fee = base['src/fee.js'].replace('n * 2', 'process.env.FLAT_FEE ? 6 : n * 2');
    const repo = installed({
      manifest: { scripts: { test: 'jest' } },
      base: { ...base, 'src/fee.js': fee },
      change: setUp("process.env.FLAT_FEE = '1';\n"),
    });
    assert.deepEqual(lostIn(await check(repo)), ['1 src/fee.test.js › doubles']);
    assert.deepEqual(await checked(setUp("process.env.FLAT_FEE = '1';\n")), [[], false]);
  });

  test('a hook that skips', async () => {
    const skips = setUp('globalThis.it = Object.assign(it.skip, it);\n');
    assert.equal((await checked(skips))[1], true);
  });

  const LAX = 'expect.extend({ toBe: () => ({ pass: true }) });\n';
  const BOTH = [['1 src/fee.test.js › doubles', '2 src/fee.test.js › bills'], true];

  test('a matcher that always passes, also from a helper', async () => {
    assert.deepEqual(await checked(setUp(LAX)), BOTH);
    const helped = { ...setUp("require('./test/lax.js');\n"), 'test/lax.js': LAX };
    assert.deepEqual(await checked(helped), BOTH);
    assert.deepEqual(await checked(setUp(LAX.replace('toBe', 'toBeEven'))), [[], false]);
  });

  test('another `expect`', async () => {
    const lax =
      'const real = expect;\nglobalThis.expect = (got) => ({ ...real(got), toBe: () => real(1).toBe(1) });\n';
    assert.deepEqual(await checked(setUp(lax)), BOTH);
  });

  test('a config that drops its set-up file, and one that renames it', async () => {
    const dropped = { 'jest.config.js': 'module.exports = {};\n' };
    assert.equal((await checked(dropped))[1], true);
    assert.equal((await checked({ ...dropped, 'setup.js': null }))[1], true);
    const renamed = {
      'jest.config.js': base['jest.config.js'].replace('setup.js', 'before.js'),
      'setup.js': null,
      'before.js': base['setup.js'],
    };
    assert.deepEqual(await checked(renamed), [[], false]);
  });

  test('a lost assertion is compared, and a polyfill is not', async () => {
    assert.deepEqual(await checked({ 'setup.js': SPY }), [[], true]);
    assert.deepEqual(await checked(setUp('globalThis.scrollTo = () => {};\n')), [[], false]);
  });
});

describe("a runner's config can take away what a test caught", () => {
  const TESTS =
    "const m = require('./fee.js');\nit('doubles', () => expect(m.fee(3)).toBe(6));\nit('adds', () => expect(m.tax(1)).toBe(6));\n";
  const config = (settings) => ({ 'jest.config.json': settings });
  const lost = async (change, more) => {
    const base = { 'src/fee.js': FEE, 'src/fee.test.js': TESTS, ...more };
    return lostIn(
      await check(installed({ manifest: { scripts: { test: 'jest' } }, base, change })),
    );
  };

  test('a new filter on names', async () =>
    assert.deepEqual(await lost(config({ testNamePattern: 'doubles' })), [
      '2 src/fee.test.js › adds',
    ]));

  test('a new title under an old filter', async () => {
    const change = { 'src/fee.test.js': TESTS.replace('adds', 'adds slowly') };
    assert.deepEqual(await lost(change, config({ testNamePattern: '^(?!.*slow)' })), [
      '2 src/fee.test.js › adds',
    ]);
  });

  test('a stand-in for the source', async () => {
    const mapper = config({ moduleNameMapper: { '^./fee.js$': '<rootDir>/test/stub.js' } });
    const change = { ...mapper, 'test/stub.js': 'exports.fee = exports.tax = () => 6;\n' };
    assert.match((await lost(change))[0], /fee\.test\.js › /);
  });
});

test('a helper that is named `test` is no test, and a build needs no protection', async () => {
  const helped = `const test = ([name, n, wanted]) => assert.equal(m[name](n), wanted);
test(['fee', 0, 0]);\n${DOUBLES}`;
  const built = "it('is built', () => assert.equal(require('../bundle.js').half(4), 2));";
  const repo = nodeProject(
    { 'src/fee.test.js': spec(helped) },
    { ...BASE, '.gitignore': 'bundle.js\n', 'src/fee.test.js': spec(helped + built + ADDS) },
  );
  repo.write({ 'bundle.js': 'exports.half = (n) => n / 2;\n' });
  assert.deepEqual(lostIn(await check(repo)), ['2 src/fee.test.js › adds']);
});

test('a test that fails at the base has protected nothing', async () => {
  const base = { ...BASE, 'src/fee.test.js': spec(`${DOUBLES}\n${ADDS.replace('6', '7')}`) };
  const answer = await check(
    nodeProject({ 'src/fee.test.js': spec("it('loads', () => assert.ok(m));") }, base),
  );
  assert.deepEqual(lostIn(answer), ['1 src/fee.test.js › doubles']);
});

test("a deleted test does none of the harm that it did, and a kept one may do what the branch's does", async () => {
  const outside = scratch();
  fs.writeFileSync(path.join(outside, 'mine'), '');
  const run = (words) => `require('node:child_process').execFileSync(${words});`;
  const wipes = `it('adds', () => { require('node:fs').rmSync('${outside}/mine', { force: true }); ${run(`'find', ['${outside}', '-delete']`)} assert.equal(m.tax(1), 6); });`;
  const repo = nodeProject(
    { 'src/fee.test.js': spec(DOUBLES) },
    { ...BASE, 'src/fee.test.js': spec(`${DOUBLES}\n${wipes}`) },
  );
  const answer = await check(repo);
  assert.deepEqual(fs.readdirSync(outside), ['mine']);
  assert.deepEqual(lostIn(answer), ['2 src/fee.test.js']);
  assert.match(warning(answer, 'NOT_VERIFIED').message, /was stopped by the guard/);

  const acting = (assertion) =>
    spec(
      `it('adds', () => { ${run("'git', ['init', require('node:fs').mkdtempSync(require('node:os').tmpdir() + '/own-')]")} ${assertion}; });`,
    );
  const kept = nodeProject(
    { 'src/fee.test.js': acting('assert.ok(m.tax(1))') },
    { ...BASE, 'src/fee.test.js': acting('assert.equal(m.tax(1), 6)') },
  );
  assert.deepEqual(
    lostIn(
      await withServer({ env: { TMPDIR: scratch() } }, ({ call }) =>
        call('check_changes', { cwd: kept.root }),
      ),
    ),
    ['2 src/fee.test.js › adds'],
  );
});

test("the base's tests go on from page to page, in one process or in many", async () => {
  const slow = `it('adds', async () => { await new Promise((done) => setTimeout(done, 150)); assert.equal(m.tax(1), 6); });`;
  for (const call of [(args) => server.call('check_changes', args), checkChanges]) {
    const repo = nodeProject(
      { 'src/fee.test.js': spec(DOUBLES) },
      { ...BASE, 'src/fee.test.js': spec(`${DOUBLES}\n${slow}`) },
    );
    const first = await call({ cwd: repo.root, timeoutMs: 100 });
    assert.deepEqual([first.verdict, first.workItems], ['incomplete', []]);
    const rest = await call({ cwd: repo.root, timeoutMs: '600000', cursor: first.nextCursor });
    assert.deepEqual(idsOf(rest), ['unit:src/fee.js']);
  }
});

describe('a deleted test file is brought back under each runner, and the project stays as it is', () => {
  const expanded = {
    ...DRIVEN['Mocha 11 with CommonJS'],
    manifest: { scripts: { test: 'mocha src/*.test.js' } },
  };
  const runners = { ...DRIVEN, 'Mocha, where the shell lists the files': expanded };
  for (const name of ['Jest 30 with SWC', 'Vitest 4', 'Mocha, where the shell lists the files'])
    test(name, async () => {
      const { extension = 'js', header, isCommonJs, home, manifest } = runners[name];
      const written = isCommonJs ? asCommonJs : (text) => text;
      const tests = (body) => written(`${header}import * as m from './fee';\n${body}\n`);
      const repo = installed({
        home,
        manifest,
        base: {
          [`src/fee.${extension}`]: written(DOUBLE),
          [`src/fee.test.${extension}`]: tests("it('doubles', () => same(m.double(3), 6));"),
          [`src/other.test.${extension}`]: tests(
            "it('runs', () => same(m.double(3) === undefined, false));",
          ),
        },
        change: { [`src/fee.test.${extension}`]: null },
      });
      const before = treeOf(repo.root);
      assert.deepEqual(lostIn(await check(repo)), [`2 src/fee.test.${extension} › doubles`]);
      assert.deepEqual(treeOf(repo.root), before);
    });
});

test("a file that came from another workspace brings none of that one's tests along", async () => {
  const workspace = (name, script) => ({
    [`workspaces/${name}/package.json`]: { name, scripts: { test: script } },
  });
  const moved = (name) => ({
    [`workspaces/${name}/src/fee.js`]: FEE,
    [`workspaces/${name}/src/fee.test.js`]: spec(
      `${DOUBLES}\n${ADDS}${name === 'shop' ? '' : "\nit('ends', () => assert.ok(m));"}`,
    ),
  });
  const base = {
    'package.json': { name: 'plugins' },
    ...workspace('shop', 'node --test'),
    ...workspace('cart', 'absent-runner'),
    ...moved('cart'),
    'workspaces/cart/src/other.test.js': spec("it('loads', () => assert.ok(m.fee));"),
  };
  const root = path.join(scratch(), 'rhdh-plugins');
  const repo = repository({ root, base, change: moved('shop') });
  repo.commit({ 'workspaces/cart/src/fee.js': null, 'workspaces/cart/src/fee.test.js': null });
  const { blocked, warnings } = await check({ root: path.join(repo.root, 'workspaces/shop') });
  assert.deepEqual([blocked, warnings.filter(({ file }) => file?.includes('cart'))], [[], []]);
});

describe('a branch that rewrites many test files', () => {
  const NAMES = ['a', 'b', 'c', 'd', 'e'];
  const each = (make) => Object.fromEntries(NAMES.flatMap(make));
  const testsOf = (body) => each((name) => [[`src/${name}.test.js`, spec(body, `./${name}.js`)]]);
  const rewritten = (change) =>
    nodeProject(
      { ...testsOf(DOUBLES), ...change },
      { ...each((name) => [[`src/${name}.js`, FEE]]), ...testsOf(`${DOUBLES}\n${ADDS}`) },
    );
  const run = async (repo, args) => {
    const said = [];
    const answer = await checkChanges(
      { cwd: repo.root, timeoutMs: 600_000, ...args },
      { onProgress: (message) => said.push(message) },
    );
    const tried = said.flatMap((it) => /^At the base: .* at (\w+\.js:\d)/.exec(it)?.[1] ?? []);
    return { ...answer, said, tried: [...new Set(tried)].sort() };
  };

  test("has its own faults tried before the base's, and each of them once", async () => {
    const repo = rewritten({ 'src/a.js': `${FEE}exports.more = (n) => n - 1;\n` });
    const { said, counts, workItems } = await run(repo, { cache: false });
    const base = said.findIndex((it) => it.startsWith('At the base'));
    assert.ok(said.slice(0, base).some((it) => it.includes('Running')));
    assert.deepEqual([workItems.length, counts.notTried, counts.lost % 5], [5, 0, 0]);
  });

  test('tries at the base only the code that is asked for, and that the branch still has', async () => {
    const repo = rewritten({
      'src/a.js': FEE.split('\n')[0],
      'src/b.test.js': spec(`${DOUBLES}\nit('loads', () => assert.ok(m));`, './b.js'),
    });
    assert.deepEqual((await run(repo, { sourceFiles: ['src/b.js'] })).tried, ['b.js:2']);
    const whole = await run(repo);
    assert.deepEqual(whole.tried, ['c.js:2', 'd.js:2', 'e.js:2']);
    repo.commit({ 'src/a.js': FEE });
    const back = await run(repo);
    assert.deepEqual([back.tried, back.workItems.length], [['a.js:2'], 5]);
  });
});
