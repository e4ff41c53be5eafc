import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { BIN } from './support/client.mjs';
import { CART, FEE, lcov, REPORT, shop } from './support/shop.mjs';

const run = (cwd, ...args) =>
  spawnSync(process.execPath, [BIN, ...args], { cwd, encoding: 'utf8' });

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
    [['plot'], /Unknown command/],
    [['--max-answer-chars', 'x'], /whole number/],
  ];
  for (const [args, pattern] of cases) {
    const { status, stdout, stderr } = run(cwd, ...args);
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, pattern);
  }
});
