// Input past the limits, odd files, and many calls at once. The server must answer, and then go on.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { cli, connect, warning } from './support/client.mjs';
import { CART, FEE, FEE_AFTER, lcov, REPORT, SHOP, shop } from './support/shop.mjs';

const server = await connect();
after(server.close);

const plan = ({ cwd }, args) => server.call('generate_test_plan', { cwd, ...args });
const many = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('');

test('a config or a report past a limit is refused', async () => {
  const CONFIG = '.automation-coverage.yaml';
  const cases = [
    [CONFIG, `a: &a [${'1,'.repeat(2000)}]\nb: [${'*a,'.repeat(2000)}]`, /aliases/],
    [
      CONFIG,
      `a0: &a0 [x]\n${many(30, (n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`)}`,
      /aliases/,
    ],
    [CONFIG, `a: ${'["]",'.repeat(100_000)}`, /brackets/],
    [CONFIG, `${'- '.repeat(500)}a`, /128 deep/],
    [CONFIG, `coverage: { ignore: ['${'@(a)'.repeat(2000)}'] }`, /globs/],
    [CONFIG, '#'.repeat(2 << 20), /1 MiB/],
    [REPORT, lcov(undefined, { 4_000_000_000: 1 }), /line 4000000000/],
  ];
  for (const [file, text, pattern] of cases) {
    const repo = shop();
    repo.write({ [file]: text });
    const { code, message } = await server.error('coverage_gaps', { cwd: repo.cwd });
    assert.deepEqual([code, pattern.test(message)], ['LIMIT_EXCEEDED', true], message);
  }
  const repo = shop();
  repo.write({ [REPORT]: '' });
  fs.truncateSync(path.join(repo.root, REPORT), 2 ** 31);
  assert.equal((await server.error('coverage_gaps', { cwd: repo.cwd })).code, 'LIMIT_EXCEEDED');
});

test('a source that cannot be parsed safely is a warning, and still gets its item', async () => {
  const texts = [
    `x = ${'['.repeat(100_000)}`,
    `x = ${'[")",'.repeat(90_000)}`,
    `x = ${'[/]/,'.repeat(900_000)}`,
    `x = ${'typeof '.repeat(500_000)}a`,
    `${'a:'.repeat(500_000)}b`,
    // The parser stops at these characters as if the file had ended.
    'export type A = 1;\n\uFFFD\nrun();\n',
    '\u0084run();\n',
  ];
  for (const text of texts) {
    const answer = await plan(shop({ change: { [FEE]: text } }));
    assert.deepEqual(
      [answer.total, warning(answer, 'SOURCE_NOT_PARSED')?.file],
      [1, FEE],
      text.slice(0, 30),
    );
  }
  const deep = await plan(
    shop({ change: { [FEE]: `run(${'['.repeat(1500)}${']'.repeat(1500)});` } }),
  );
  assert.deepEqual([deep.total, warning(deep, 'SOURCE_NOT_PARSED')], [1, undefined]);
});

test('a source that is too large is a warning, and cannot pass a gate', async () => {
  const repo = shop({ change: { [FEE]: 'run();\n'.repeat(1_500_000) } });
  assert.equal(warning(await plan(repo), 'SOURCE_UNREADABLE').file, FEE);
  assert.equal(cli(repo.cwd, 'gaps', '--fail-under', '0').status, 1);
});

test('link loops, pipes, binary files and half-written reports stop nothing', async () => {
  const repo = shop();
  const inside = (file) => path.join(repo.root, CART, file);
  repo.write({
    [`${SHOP}/coverage/coverage-final.json`]: '{"a": {"s',
    [`${CART}/src/blob.test.ts`]: Buffer.from([0x84, 0, 0xff, 1]),
  });
  for (const [target, link] of [
    ['.', 'src/loop'],
    ['b.ts', 'src/a.ts'],
    ['a.ts', 'src/b.ts'],
    ['absent', 'src/gone.test.ts'],
  ])
    fs.symlinkSync(target, inside(link));
  execFileSync(
    'mkfifo',
    ['src/pipe.ts', 'src/pipe.test.ts', 'tsconfig.json', 'jest.config.js'].map(inside),
  );
  repo.write({ [REPORT]: lcov() });
  for (const mode of ['diff', 'workspace']) {
    const answer = await plan(repo, { mode });
    assert.deepEqual(
      [
        answer.workItems.map((item) => [item.sourceFile, item.evidence]),
        Boolean(warning(answer, 'REPORT_UNUSABLE')),
      ],
      [[[FEE, 'measured']], true],
    );
  }
  assert.equal((await server.call('find_tests', { cwd: repo.cwd, related: [FEE] })).total, 0);
});

function large(files) {
  const source = (n) => [`${CART}/src/d${n % 20}/f${n}.ts`, FEE_AFTER.replace('2', String(n))];
  return shop({ change: Object.fromEntries(Array.from({ length: files }, (_, n) => source(n))) });
}

test('files that come and go during a scan end no call', async () => {
  const repo = large(300);
  const [folder, aside] = [path.join(repo.root, CART, 'src/d1'), path.join(repo.root, '../aside')];
  const timer = setInterval(
    () => (fs.existsSync(folder) ? fs.renameSync(folder, aside) : fs.renameSync(aside, folder)),
    1,
  );
  try {
    for (let turn = 0; turn < 10; turn++)
      assert.ok((await plan(repo, { mode: turn % 2 ? 'diff' : 'workspace' })).total >= 285);
  } finally {
    clearInterval(timer);
  }
});

test('fifty calls at once give the answers of fifty in turn', async () => {
  const repos = [large(60), shop(), large(5)];
  repos[1].write({ [REPORT]: lcov() });
  const tools = [
    'generate_test_plan',
    'coverage_gaps',
    'test_summary',
    'analyze_changes',
    'discover_packages',
  ];
  const calls = Array.from(
    { length: 50 },
    (_, n) => () => server.call(tools[n % 5], { cwd: repos[n % 3].cwd }),
  );
  const together = await Promise.all(calls.map((call) => call()));
  for (const [n, call] of calls.entries()) assert.deepEqual(together[n], await call());
});

test('a ping is answered while a scan runs', async () => {
  const order = [];
  const scan = plan(large(3000), { mode: 'workspace' }).then(() => order.push('scan'));
  await server.client.ping().then(() => order.push('ping'));
  await scan;
  assert.deepEqual(order, ['ping', 'scan']);
});
