import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { BIN, cli as run, withServer } from './support/client.mjs';
import { installed, RUNNERS } from './support/programs.mjs';
import { CART, FEE, FEE_AFTER, lcov, REPORT, shop } from './support/shop.mjs';

test('plan prints each item for a person to read', () => {
  const repo = shop();
  repo.write({ [REPORT]: lcov(), [`${CART}/\u001b[31m.md`]: '' });
  const { status, stdout } = run(repo.cwd, 'plan');
  assert.equal(status, 0);
  assert.ok(stdout.includes(`1. [unit] ${FEE} (66.66% covered)\n   Never ran  3\n`), stdout);
  assert.ok(stdout.includes(`Create     ${CART}/src/fee.test.ts`));
  assert.ok(stdout.includes('Skipped:') && !stdout.includes('\u001b'));
});

test("plan's flags are the tool's arguments", () => {
  const repo = shop();
  repo.write({ [`${CART}/src/new.ts`]: 'run();\n' });
  const total = (...flags) =>
    JSON.parse(run(repo.root, 'plan', '--json', '--cwd', 'workspaces/shop', ...flags).stdout).total;
  assert.deepEqual([total(), total('--no-include-untracked')], [2, 1]);
  assert.match(run(repo.root, 'plan', '--help').stdout, /--mode <diff\|workspace>/);
});

test('an error goes to standard error, with exit code 2', () => {
  const { cwd } = shop();
  const cases = [
    [['plan', '--base', 'nope'], /^BASE_NOT_FOUND/],
    [['plan', '--bogus'], /--bogus/],
    [['gaps', '--fail-under', 'most'], /from 0 to 100/],
    [['gaps', '--format', 'xml'], /markdown/],
    [['--toolsets', 'plans'], /Did you mean `plan`/],
    [['--log-level', 'loud'], /debug/],
    [['plot'], /Unknown command/],
    [['--max-answer-chars', 'x'], /whole number/],
  ];
  for (const [args, pattern] of cases) {
    const { status, stdout, stderr } = run(cwd, ...args);
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, pattern);
  }
});

test('every tool is a command with an example, and --json is the MCP answer', async () => {
  const { cwd } = shop();
  await withServer({}, async ({ client, call }) => {
    for (const { name } of (await client.listTools()).tools) {
      const command = name.replaceAll('_', '-');
      assert.match(
        run(cwd, command, '--help').stdout,
        new RegExp(`Examples:\\n  automation-coverage-mcp ${command}`),
      );
    }
    const cases = [
      [['gaps'], 'coverage_gaps', {}],
      [
        ['find-tests', '--related', FEE, '--related', 'b.ts'],
        'find_tests',
        { related: [FEE, 'b.ts'] },
      ],
      [['generate_layer_brief', 'unit'], 'generate_layer_brief', { layerId: 'unit' }],
    ];
    for (const [words, tool, args] of cases)
      assert.deepEqual(
        JSON.parse(run(cwd, ...words, '--json').stdout),
        await call(tool, { cwd, ...args }),
      );
  });
  assert.match(run(cwd, 'list-layers').stdout, /^summary: 8 layers[^]*\n {2}- id: unit\n/);
});

test('--fail-under gates on the patch, and unmeasured code cannot pass', () => {
  const repo = shop();
  const exits = (least) =>
    ['gaps', 'plan'].map((command) => run(repo.cwd, command, '--fail-under', least).status);
  assert.deepEqual(exits('0'), [1, 1]);
  repo.write({ [REPORT]: lcov() });
  assert.deepEqual(
    [exits('50'), exits('50.01')],
    [
      [0, 0],
      [1, 1],
    ],
  );
  repo.write({ [`${CART}/src/new.ts`]: 'run();\n' });
  assert.match(run(repo.cwd, 'gaps', '--fail-under', '1').stderr, /Unmeasured.*new\.ts/);
  assert.equal(
    run(shop({ change: { [`${CART}/README.md`]: '' } }).cwd, 'gaps', '--fail-under', '100').status,
    0,
  );
});

test("Markdown and annotations keep a file's name as text", () => {
  const file = `${CART}/src/a|b,c:%\n::error::<img>.ts`;
  const { cwd } = shop({ change: { [file]: FEE_AFTER } });
  for (const command of ['gaps', 'plan']) {
    const annotations = run(cwd, command, '--format', 'github').stdout.trimEnd().split('\n');
    assert.ok(
      annotations.every((line) => /^::(notice|warning) /.test(line)),
      String(annotations),
    );
    assert.ok(
      annotations
        .at(-1)
        .startsWith(`::warning file=${CART}/src/a|b%2Cc%3A%25%0A%3A%3Aerror%3A%3A<img>.ts,line=`),
    );
  }
  run(cwd, 'gaps', '--format', 'markdown', '--output', 'out/gaps.md');
  const markdown = fs.readFileSync(path.join(cwd, 'out/gaps.md'), 'utf8');
  assert.ok(
    markdown.includes(`| \`${CART}/src/a\\|b,c:% ::error::<img>.ts\` | 1-3, 5 (no-report) |`),
    markdown,
  );
  assert.match(
    run(cwd, 'plan', '--format', 'markdown').stdout,
    /\n- \[ \] \*\*Unit\*\* test of `.*<img>\.ts`\n {2}- `fee`, line 3/,
  );
});

test('verify shows progress, and its exit code is the verdict', () => {
  const repo = installed({ ...RUNNERS.jest, change: { 'src/fee.ts': FEE_AFTER } });
  const verify = (assertion, ...args) => {
    repo.write({
      'src/fee.test.ts': `import { fee } from './fee';\nit('charges', () => expect([fee(0.5), fee(1)]).${assertion});\n`,
    });
    return run(repo.root, 'verify', ...args);
  };
  const proven = verify('toEqual([0, 2])', 'src/fee.test.ts');
  assert.equal(proven.status, 0, proven.stdout);
  assert.match(proven.stdout, /^Proven[^]*caught 8 at src\/fee\.ts:2-3, 5 by charges/);
  assert.match(proven.stderr, /^\ds Starting `npm test`/);
  assert.equal(verify('toHaveLength(2)').status, 1);
  assert.equal(verify('toEqual([0, 2])', '--max-faults', '1').status, 3);
});

test(
  'colour appears only on a terminal',
  { skip: process.platform !== 'linux' && 'It needs the `script` of util-linux.' },
  () => {
    const { cwd } = shop();
    const env = { PATH: process.env.PATH, TERM: 'xterm-256color' };
    const onTerminal = (more) =>
      spawnSync('script', ['-qec', `"${process.execPath}" "${BIN}" plan`, '/dev/null'], {
        cwd,
        env: { ...env, ...more },
        encoding: 'utf8',
      }).stdout;
    assert.deepEqual(
      [onTerminal({}), onTerminal({ NO_COLOR: '1' }), run(cwd, 'plan').stdout].map((text) =>
        text.includes('\u001b[1m'),
      ),
      [true, false, false],
    );
  },
);
