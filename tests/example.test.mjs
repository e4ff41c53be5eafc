// The README's example, with real Jest: plan, follow the plan, and plan again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { coverageGaps, generateTestPlan } from 'automation-coverage-mcp';
import { PROJECT as project, shell } from './support/programs.mjs';

// Inside the project, so that the example finds Jest.
fs.mkdirSync(path.join(project, 'target'), { recursive: true });
const folder = fs.mkdtempSync(path.join(project, 'target', 'example-'));
after(() => fs.rmSync(folder, { recursive: true, force: true }));

const NEW_TESTS = {
  unit: "it('halves', () => expect(price(5, 'HALF')).toBe(3));\n",
  integration:
    "it('refuses', async () => expect((await request(app).get('/carts/b')).status).toBe(404));\n",
  component: `/** @jest-environment jsdom */
import { render } from '@testing-library/react';
import { DiscountBadge } from './DiscountBadge';
it.each([[undefined, ''], ['HALF', 'Discount HALF']])('shows %s', (code, text) => {
  expect(render(<DiscountBadge code={code} />).container.textContent).toBe(text);
});
`,
};

test('following the plan closes its gaps', async () => {
  const printed = execFileSync(
    process.execPath,
    [path.join(project, 'examples/shop/demo.mjs'), folder],
    { encoding: 'utf8', stdio: 'pipe' },
  );
  const quotesIn = (page) => [
    ...fs.readFileSync(path.join(project, page), 'utf8').matchAll(/```text\n([^]*?)```/g),
  ];
  const quotes = [...quotesIn('README.md'), quotesIn('docs/planning.md')[0]];
  assert.equal(quotes.length, 3);
  for (const [, quoted] of quotes)
    assert.ok(printed.includes(quoted.trim()), `the README quotes other output than:\n${printed}`);

  const cwd = path.join(folder, 'shop-example/workspaces/shop');
  const { repoRoot, workItems } = await generateTestPlan({ cwd });
  assert.equal(workItems.length, 3);
  for (const { layerId, action, outputPath, runCommand, runCwd } of workItems) {
    assert.equal(fs.existsSync(path.join(repoRoot, outputPath)), action === 'extend');
    fs.appendFileSync(path.join(repoRoot, outputPath), NEW_TESTS[layerId]);
    const output = shell(runCommand, path.join(repoRoot, runCwd));
    assert.match(output, /Test Suites: 1 passed, 1 total/);
    assert.ok(output.includes(path.basename(outputPath)));
  }

  fs.rmSync(path.join(cwd, 'coverage'), { recursive: true });
  const [, command, dir] = /Run `(.+?)` in `(.+?)`/.exec(
    (await coverageGaps({ cwd })).warnings[0].message,
  );
  shell(command, path.join(repoRoot, dir));
  const { patch } = await coverageGaps({ cwd });
  assert.deepEqual(patch, { covered: 10, partial: 0, uncovered: 0, unmeasured: 0, pct: 100 });
});
