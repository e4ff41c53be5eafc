// A file written at outputPath is run by runCommand, and no other is.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { generateTestPlan } from 'automation-coverage-mcp';
import { installed, RUNNERS, shell } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';
import { COMPONENT, FEE_AFTER } from './support/shop.mjs';

const noting = (header, name, call = 'it') =>
  `${header}import { appendFileSync } from 'fs';\n${call}('runs', () => appendFileSync(process.env.LOG, '${name}\\n'));\n`;

async function whatRuns(repo, layerId, content) {
  const { workItems } = await generateTestPlan({ cwd: repo.root });
  const { outputPath, runCommand, runCwd } = workItems.find((item) => item.layerId === layerId);
  repo.write({ [outputPath]: content });
  const LOG = path.join(scratch(), 'log');
  shell(runCommand, path.join(repo.root, runCwd), { LOG });
  return fs.readFileSync(LOG, 'utf8');
}

for (const [name, { header, ...runner }] of Object.entries(RUNNERS)) {
  test(`under ${name}, exactly the new test runs`, async () => {
    const other = noting(header, 'other');
    const repo = installed({
      ...runner,
      base: { 'src/cart (old)/coffee.test.ts': other, 'src/lib/src/cart (old)/fee.test.ts': other },
      change: { 'src/cart (old)/fee.ts': FEE_AFTER },
    });
    assert.equal(await whatRuns(repo, 'unit', noting(header, 'new')), 'new\n');
  });
}

test('under Playwright, exactly the new spec runs, in one project', async () => {
  const spec = (name) => noting("import { test } from '@playwright/test';\n", name, 'test');
  const repo = installed({
    base: {
      'playwright.config.ts':
        "export default { testDir: 'browser', testMatch: '*.spec.ts', projects: [{ name: 'en' }, { name: 'fr' }] };\n",
      'browser/login.spec.ts': spec('other'),
    },
    change: { 'src/CartPage.tsx': COMPONENT },
  });
  assert.equal(await whatRuns(repo, 'ui', spec('new')), 'new\n');
});
