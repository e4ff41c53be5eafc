// Each verdict, under each real runner.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { verifyTests } from 'automation-coverage-mcp';
import { connect } from './support/client.mjs';
import { isAlive, pidsIn, treeOf, until } from './support/processes.mjs';
import { installed, RUNNERS } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';
import { FEE_AFTER, FEE_BEFORE } from './support/shop.mjs';

const AMPLE = { timeoutMs: 600_000 };
const outcomes = ({ faults }) => faults.map(({ line, outcome }) => `${line} ${outcome}`);

for (const [name, { header, ...runner }] of Object.entries(RUNNERS)) {
  const project = (tests, source = FEE_AFTER) =>
    installed({
      ...runner,
      base: { 'src/fee.ts': FEE_BEFORE },
      change: {
        'src/fee.ts': source,
        'src/fee.test.ts': `${header}import { fee } from './fee';\n${tests}\n`,
      },
    });
  const verify = (...args) => verifyTests({ cwd: project(...args).root, ...AMPLE });

  describe(name, () => {
    test('a test that pins the behaviour is proven, and nothing is written', async () => {
      const { root } = project(
        "it('is free', () => expect(fee(0.5)).toBe(0));\nit('charges', () => expect(fee(3)).toBe(6));",
      );
      const before = treeOf(root);
      const answer = await verifyTests({ cwd: root, ...AMPLE });
      assert.equal(answer.verdict, 'proven', JSON.stringify(answer));
      assert.deepEqual(
        answer.faults.map(({ line, caughtBy }) => [line, caughtBy]),
        [
          [3, 'src/fee.test.ts › is free'],
          [2, 'src/fee.test.ts › charges'],
        ],
      );
      assert.deepEqual(answer.lines, [
        { file: 'src/fee.ts', closed: [2, 3], partial: [], open: [] },
      ]);
      assert.deepEqual(treeOf(root), before);
    });

    test('full coverage with a loose assertion is weak', async () => {
      const answer = await verify(
        "it('works', () => [0.5, 3].forEach((kg) => expect(fee(kg)).toBeDefined()));",
      );
      assert.deepEqual(
        [answer.verdict, outcomes(answer), answer.lines[0].open],
        ['weak', ['3 missed', '2 missed'], []],
      );
      assert.deepEqual(answer.faults[0].edit, { line: 3, original: '0', replacement: '1 as any' });
      assert.match(answer.faults[0].hint, /exact result/);
    });

    test('a red test is failing, and its snapshot is not written', async () => {
      const { root } = project(
        "it('is free', () => expect(fee(0.5)).toBe(7));\nit('snaps', () => expect(fee(3)).toMatchSnapshot());",
      );
      const before = treeOf(root);
      const { verdict, failures } = await verifyTests({ cwd: root, ...AMPLE });
      assert.deepEqual([verdict, failures[0].test], ['failing', 'is free']);
      assert.match(failures[0].message, /7/);
      assert.deepEqual(treeOf(root), before);
    });

    test('one that passes only once is flaky', async () => {
      const mark = JSON.stringify(path.join(scratch(), 'mark'));
      const answer = await verify(
        `import { mkdirSync } from 'fs';\nit('once', () => { fee(0); mkdirSync(${mark}); });`,
      );
      assert.deepEqual([answer.verdict, answer.failures[0].test], ['flaky', 'once']);
    });

    test('skipped tests are no tests', async () => {
      const answer = await verify("it.skip('is free', () => expect(fee(0.5)).toBe(0));");
      assert.deepEqual(
        [answer.verdict, answer.tests],
        ['no-tests', { passed: 0, failed: 0, skipped: 1 }],
      );
    });

    test('a fault that loops forever times out, and one that does not load proves nothing', async () => {
      const source = `const RATES = Array.of(1);
export const first = RATES.map(String);
export function fee(weight: number) {
  while (weight > 0) {
    weight--;
  }
}
`;
      const answer = await verify("it('ends', () => void fee(2));", source);
      assert.ok(outcomes(answer).includes('5 timeout'), JSON.stringify(answer));
      assert.ok(outcomes(answer).includes('1 unviable'), JSON.stringify(answer));
    });

    test('a server that is killed during a fault leaves no change and no process', async () => {
      const [log, temporary] = [path.join(scratch(), 'pids'), scratch()];
      const { root } = project(`import { spawn } from 'child_process';
import { appendFileSync } from 'fs';
it('hangs on a fault', () => {
  if (fee(0.5) === 0 && fee(3) === 6) return;
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { detached: true, stdio: 'ignore' });
  appendFileSync(${JSON.stringify(log)}, process.pid + ' ' + child.pid);
  for (;;);
});`);
      const before = treeOf(root);
      const server = await connect({ env: { TMPDIR: temporary } });
      const call = server.raw('verify_tests', { cwd: root, ...AMPLE }).catch(() => 'ended');
      await until(() => pidsIn(log).length === 2, 'the fault runs');
      process.kill(server.pid, 'SIGKILL');
      assert.equal(await call, 'ended');
      await until(() => !pidsIn(log).some(isAlive), 'its processes have ended');
      await until(
        () => !fs.readdirSync(temporary).some((each) => each.startsWith('automation-coverage-')),
        'the scratch folder is gone',
      );
      assert.deepEqual(treeOf(root), before);
    });
  });
}
