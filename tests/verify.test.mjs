// What verify_tests chooses, and how it stops and goes on. Jest stands for the runners.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { after, test } from 'node:test';
import { connect, withServer } from './support/client.mjs';
import { PLAIN_RUN_FIRST } from './support/driven.mjs';
import { isAlive, pidsIn, treeOf, until } from './support/processes.mjs';
import { installed, PROGRAMS, PROJECT, RUNNERS, shell } from './support/programs.mjs';
import { repository, scratch } from './support/repository.mjs';
import { FEE_AFTER, FEE_BEFORE } from './support/shop.mjs';

const server = await connect();
after(server.close);

const IMPORT = "import { fee } from './fee';\n";
const FREE = "it('is free', () => expect(fee(0.5)).toBe(0));\n";
const CHARGES = "it('charges', () => expect([fee(1), fee(3)]).toEqual([2, 6]));\n";
const PINNED = IMPORT + FREE + CHARGES;

const project = ({ base, change, manifest } = {}) =>
  installed({
    manifest: { ...RUNNERS.jest.manifest, ...manifest },
    base: { 'src/fee.ts': FEE_BEFORE, ...base },
    change: change ?? { 'src/fee.ts': FEE_AFTER },
  });
const verify = (repo, args) => server.call('verify_tests', { cwd: repo.root, ...args });
const outcomes = ({ faults }) => [
  ...new Set(faults.map(({ line, outcome }) => `${line} ${outcome}`)),
];

test("a work item's id resolves before its test exists, and after that has closed the gap", async () => {
  const repo = project();
  const [{ id, outputPath, faults, brief }] = (
    await server.call('generate_test_plan', { cwd: repo.root })
  ).workItems;
  assert.ok(
    brief.endsWith(
      `call \`verify_tests\` with \`workItemId\` \`${id}\` (or run \`verify\`), and strengthen the test until it is \`proven\`.`,
    ),
  );
  const early = await verify(repo, { workItemId: id });
  assert.deepEqual([early.verdict, early.nextStep.includes(outputPath)], ['no-tests', true]);

  repo.write({ [outputPath]: PINNED });
  shell('npx jest --coverage', repo.root);
  assert.equal((await server.call('generate_test_plan', { cwd: repo.root })).total, 0);
  const before = treeOf(repo.root);
  const answer = await verify(repo, { workItemId: id });
  assert.equal(answer.verdict, 'proven');
  assert.ok(
    faults.length > 0 && faults.every(({ id }) => answer.faults.some((each) => each.id === id)),
  );
  assert.deepEqual(treeOf(repo.root), before);
  assert.match(
    (await server.error('verify_tests', { cwd: repo.root, workItemId: 'unit:src/fees.ts' }))
      .message,
    /Unknown workItemId/,
  );
});

test('an item from the scan of an untouched branch resolves once its test is written', async () => {
  const repo = project({ change: {} });
  const [{ id }] = (await server.call('generate_test_plan', { cwd: repo.root })).workItems;
  repo.write({ 'src/fee.test.ts': IMPORT + CHARGES });
  assert.equal((await verify(repo, { workItemId: id })).verdict, 'proven');
});

test('code that no test runs is weak, beside code that is proven', async () => {
  const repo = project({
    change: { 'src/fee.ts': FEE_AFTER, 'src/tax.ts': 'export const tax = (n) => n / 5;\n' },
  });
  repo.write({ 'src/fee.test.ts': PINNED, 'src/half.test.ts': IMPORT + CHARGES });
  const all = await verify(repo);
  assert.deepEqual([all.verdict, all.counts.caught, all.counts.notReached], ['weak', 6, 3]);
  assert.deepEqual(all.lines[0], { file: 'src/tax.ts', closed: [], partial: [], open: [1] });

  const half = await verify(repo, {
    workItemId: 'unit:src/fee.ts',
    testFiles: ['src/half.test.ts'],
  });
  assert.deepEqual(
    [half.verdict, outcomes(half), half.lines[0].open],
    ['weak', ['2 missed', '3 not-reached', '2 caught'], [3]],
  );
});

test('a test of a mock proves nothing', async () => {
  const repo = project();
  repo.write({
    'src/fee.test.ts': `jest.mock('./fee', () => ({ fee: () => 0 }));\n${IMPORT}${FREE}`,
  });
  const answer = await verify(repo);
  assert.deepEqual(
    [answer.verdict, outcomes(answer)],
    ['weak', ['2 not-reached', '3 not-reached']],
  );
  assert.deepEqual(answer.lines[0].open, [2, 3]);
});

test('a cursor goes on in a new process, unless the tests have changed', async () => {
  const repo = project();
  repo.write({ 'src/fee.test.ts': PINNED });
  const first = await verify(repo, { maxFaults: 1 });
  assert.deepEqual(
    [first.verdict, outcomes(first)],
    ['incomplete', ['2 caught', '3 not-tried', '2 not-tried']],
  );
  const args = { cwd: repo.root, cursor: first.nextCursor };
  const last = await withServer({}, ({ call }) => call('verify_tests', args));
  assert.deepEqual(
    [last.verdict, last.nextCursor, last.faults[0]],
    ['proven', null, first.faults[0]],
  );

  repo.write({ 'src/fee.test.ts': IMPORT + CHARGES });
  assert.match((await server.error('verify_tests', args)).message, /cursor/);
});

test('a test that breaks between two calls catches nothing', async () => {
  const repo = project({ base: { 'src/expected.js': 'module.exports = 6;\n' } });
  repo.write({ 'src/fee.test.ts': PINNED.replace('6]', "require('./expected')]") });
  const args = { workItemId: 'unit:src/fee.ts', maxFaults: 1 };
  const { nextCursor: cursor } = await verify(repo, args);
  repo.write({ 'src/expected.js': 'module.exports = 7;\n' });
  assert.equal((await verify(repo, { ...args, cursor })).verdict, 'failing');
});

test('a call that runs out of time is incomplete, and can go on', async () => {
  const repo = project();
  repo.write({ 'src/fee.test.ts': PINNED });
  const first = await verify(repo, { timeoutMs: 100 });
  assert.deepEqual([first.verdict, first.counts.notTried], ['incomplete', 6]);
  assert.equal((await verify(repo, { cursor: first.nextCursor })).verdict, 'proven');
});

test("a fault's run stops at the first failing test, and the user's reporters stay silent", async (context) => {
  // A read is all that a guarded run can let us know of.
  const heard = [];
  const server = http.createServer((request, response) =>
    response.end(String(heard.push(request.url))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close());
  const jest = {
    ...RUNNERS.jest.manifest.jest,
    reporters: ['./reporter.js'],
    collectCoverage: true,
    coverageThreshold: { global: { lines: 101 } },
  };
  const repo = project({
    manifest: {
      jest,
      scripts: { test: 'SHOP=open jest --coverage -u --json --outputFile=out.json' },
    },
    base: {
      'reporter.js':
        "module.exports = class { onRunStart() { require('fs').writeFileSync('report', ''); } };",
    },
  });
  const last = `it('is last', () => fetch('http://127.0.0.1:${server.address().port}/' + process.env.SHOP));`;
  repo.write({ 'src/fee.test.ts': PINNED + last });
  const before = treeOf(repo.root);
  assert.equal((await verify(repo, { fresh: true, maxFaults: 2 })).counts.caught, 2);
  // Twice on the real code, and once for each of two faults with it switched off.
  assert.deepEqual(heard, Array(4).fill('/open'));
  assert.deepEqual(treeOf(repo.root), before);
});

test('progress is told, and cancelling ends the run', async () => {
  const log = path.join(scratch(), 'pids');
  const repo = project({ base: PLAIN_RUN_FIRST });
  repo.write({
    'src/fee.test.ts': `${IMPORT}it('hangs', () => { fee(0); require('fs').writeFileSync(${JSON.stringify(log)}, String(process.pid)); for (;;); });`,
  });
  const [controller, messages] = [new AbortController(), []];
  const call = server.client.callTool(
    { name: 'verify_tests', arguments: { cwd: repo.root } },
    { signal: controller.signal, onprogress: ({ message }) => messages.push(message) },
  );
  await until(() => pidsIn(log).length > 0, 'the test runs');
  await server.client.ping();
  controller.abort();
  await assert.rejects(call);
  await until(() => !pidsIn(log).some(isAlive), 'the test has ended');
  assert.match(messages.join('\n'), /^Starting `npm test`[^]*real code/);
});

test('an absent, unsupported or broken runner is setup-required', async () => {
  const files = { 'src/fee.ts': FEE_AFTER, 'src/fee.test.ts': PINNED };
  const bare = (script) =>
    repository({ base: { 'package.json': { scripts: { test: script } } }, change: files });
  const cases = [
    // Under our own `npm test`, a script would find our Jest on `PATH`.
    [bare('react-scripts test'), /`react-scripts` is not installed.*npm install/],
    [bare('jasmine'), /Jasmine.*Jest 27 to 30/],
    [bare('ava'), /AVA.*Jest 27 to 30/],
    [
      project({ manifest: { jest: { testEnvironment: 'absent' } }, change: files }),
      /failures.*absent/s,
    ],
  ];
  for (const [repo, pattern] of cases) {
    const { verdict, nextStep, failures } = await verify(repo, { testFiles: ['src/fee.test.ts'] });
    assert.equal(verdict, 'setup-required');
    assert.match(nextStep + JSON.stringify(failures), pattern);
  }
});

test('a test file that does not load is no pass, and logging alone has no fault', async () => {
  const repo = project({
    change: { 'src/fee.ts': FEE_BEFORE.replace('  return', '  console.debug(weight);\n  return') },
  });
  repo.write({ 'src/fee.test.ts': `import './absent';\n${PINNED}` });
  const broken = await verify(repo);
  assert.equal(broken.verdict, 'no-tests');
  assert.match(broken.failures[0].message, /absent/);
  repo.write({ 'src/fee.test.ts': IMPORT + CHARGES });
  assert.equal((await verify(repo)).verdict, 'no-faults');
});

test('Vitest without a coverage package is measured all the same', async () => {
  const { header } = RUNNERS.vitest;
  const manifest = { type: 'module', scripts: { test: 'node node_modules/vitest/vitest.mjs' } };
  const repo = repository({
    base: { 'package.json': manifest, '.gitignore': 'node_modules\n', 'src/fee.ts': FEE_BEFORE },
    change: { 'src/fee.ts': FEE_AFTER, 'src/fee.test.ts': header + IMPORT + CHARGES },
  });
  fs.mkdirSync(path.join(repo.root, 'node_modules'));
  fs.symlinkSync(
    path.join(PROJECT, 'node_modules/vitest'),
    path.join(repo.root, 'node_modules/vitest'),
    'junction',
  );
  const answer = await verify(repo);
  assert.deepEqual(
    [answer.verdict, outcomes(answer), answer.lines[0].open],
    ['weak', ['2 missed', '3 not-reached', '2 caught'], [3]],
  );
});

test('a test that asserts another member, or nothing, is not proven', async () => {
  const cases = [
    ['return { ok: true, total: -n };', 'expect(fee(1).ok).toBe(true)', 'weak'],
    [
      'return { ok: true, total: -n };',
      'expect(fee(1)).toEqual({ ok: true, total: -1 })',
      'proven',
    ],
    ['return {\n    net: n - 1,\n    tax: n / 5,\n  };', 'expect(fee(5).tax).toBe(1)', 'weak'],
    ['return ROWS;', 'void use(fee(1))', 'weak'],
    ['return ROWS;', 'expect(use(fee(1))).toBe(1)', 'no-faults'],
  ];
  const helpers = 'const ROWS = { list: [1] };\nexport const use = (it) => it.list.length;\n';
  const source = (body) => `${helpers}export function fee(n) {\n  ${body}\n}\n`;
  for (const [body, assertion, expected] of cases) {
    const repo = project({
      base: { 'src/fee.ts': source('return 0;') },
      change: {
        'src/fee.ts': source(body),
        'src/fee.test.ts': `import { fee, use } from './fee';\nit('works', () => ${assertion});\n`,
      },
    });
    assert.equal(
      (await verify(repo, { refactor: true })).verdict,
      expected,
      `${body} ${assertion}`,
    );
  }
});

test("a change to a loop's head, a case or a condition alone has a fault", async () => {
  const source = (n) => `export function fee(xs) {
  let sum = 0;
  for (let i = ${n}; i < xs.length; i++) {
    sum++;
  }
  return sum;
}
export function kind(x) {
  switch (x) {
    case ${n}:
      return 'one';
  }
}
export function sign(x) {
  if (x > ${n}) {
    return 1;
  } else {
    return -1;
  }
}
`;
  const spec =
    "import { fee, kind, sign } from './fee';\nit('runs', () => void [fee([1, 2]), kind(1), sign(0), sign(5)]);\n";
  const answer = await verify(
    project({
      base: { 'src/fee.ts': source(0) },
      change: { 'src/fee.ts': source(1), 'src/fee.test.ts': spec },
    }),
  );
  assert.deepEqual(outcomes(answer).sort(), ['10 missed', '15 missed', '16 missed', '3 missed']);
});

test('a change that only removes code runs its related tests', async () => {
  const repo = project({
    base: { 'src/fee.ts': FEE_AFTER, 'src/fee.test.ts': PINNED },
    change: { 'src/fee.ts': FEE_BEFORE },
  });
  assert.equal((await verify(repo)).verdict, 'failing');
});

test('under ts-jest, a fault is served though it breaks the types', async () => {
  const repo = installed({
    home: PROGRAMS,
    manifest: { scripts: { test: 'jest' }, jest: { preset: 'ts-jest' } },
    base: {
      'tsconfig.json': {
        compilerOptions: {
          strict: true,
          esModuleInterop: true,
          types: ['jest'],
          skipLibCheck: true,
        },
      },
    },
    change: {
      'src/fee.ts':
        "export function fee(name?: string) {\n  if (!name) throw new RangeError('No name');\n  return name.length;\n}\n",
      'src/fee.test.ts': `${IMPORT}it('counts', () => expect(fee('ab')).toBe(2));\nit('refuses', () => expect(() => fee()).toThrow(RangeError));\n`,
    },
  });
  const answer = await verify(repo, { timeoutMs: 600_000 });
  assert.deepEqual([answer.verdict, outcomes(answer)], ['proven', ['2 caught', '3 caught']]);
});

test('no snapshot is written, whatever the script or the config says', async () => {
  const updating = {
    jest: { manifest: { ...RUNNERS.jest.manifest, scripts: { test: 'jest -u' } } },
    vitest: { base: { 'vitest.config.js': 'export default { test: { update: true } };\n' } },
  };
  for (const [name, more] of Object.entries(updating)) {
    const { header, ...runner } = RUNNERS[name];
    const repo = installed({
      ...runner,
      ...more,
      change: {
        'src/fee.ts': FEE_AFTER,
        'src/fee.test.ts': `${header}${IMPORT}it('snaps', () => expect(fee(3)).toMatchSnapshot());\n`,
      },
    });
    const before = treeOf(repo.root);
    assert.equal((await verify(repo)).verdict, 'failing');
    assert.deepEqual(treeOf(repo.root), before);
  }
});

test("a missed fault stays in an item's scope, whatever a report and the times of files say", async () => {
  const repo = project();
  const loose = `${IMPORT}it('is free', () => expect(fee(0.5)).toBeDefined());\n`;
  repo.write({ 'src/fee.test.ts': loose });
  shell('npx jest --coverage', repo.root);
  repo.write({ 'src/fee.test.ts': loose + CHARGES });
  repo.setTime('src/fee.test.ts', 60);
  assert.deepEqual(outcomes(await verify(repo, { workItemId: 'unit:src/fee.ts' })), [
    '2 missed',
    '3 missed',
    '2 caught',
  ]);
});
