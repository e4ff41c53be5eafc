// A file written at outputPath is run by runCommand, and no other is.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { findTests, generateTestPlan } from 'automation-coverage-mcp';
import { installed, NEWER, RUNNERS, shell } from './support/programs.mjs';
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

/** In each, only the right script sets `NAME` and reaches checks/fee.test.js. */
const SETUPS = {
  'a config that another script names': {
    manifest: {
      scripts: { test: 'jest', 'test:e2e': 'NAME=own jest --config e2e.json' },
      jest: { roots: ['src'] },
    },
    base: { 'e2e.json': { testRegex: 'checks/', transform: { '\\.js$': '@swc/jest' } } },
  },
  'a project that the test script leaves out': {
    header: "import { it } from 'vitest';\n",
    manifest: {
      type: 'module',
      scripts: { test: 'vitest --project=src', slow: 'NAME=own vitest --project=check*' },
    },
    base: {
      'vitest.config.js': "export default { test: { projects: ['src', 'checks'] } };",
      'checks/vitest.config.js': "export { default } from '../vitest.config.js';",
    },
  },
  'a project that no script selects': {
    header: "import { it } from 'vitest';\n",
    manifest: { type: 'module', scripts: { test: 'NAME=own vitest --project=src' } },
    base: { 'vitest.config.js': "export default { test: { projects: ['src', 'checks'] } };" },
  },
  "a wrapper in the root's script": {
    home: NEWER,
    header: "import { it } from 'node:test';\n",
    manifest: { type: 'module', scripts: { test: 'dotenv -e .env.test -- turbo test' } },
    base: {
      '.env.test': 'NAME=own\n',
      'checks/package.json': { type: 'module', scripts: { test: 'node --test' } },
    },
  },
  'borp, which adds the files of its config': {
    header: "import { it } from 'node:test';\n",
    manifest: { type: 'module', scripts: { test: 'NAME=own borp --coverage' } },
    base: { '.borp.yaml': "files: ['**/*.test.js']\n" },
  },
};

for (const [name, { header = '', base, ...project }] of Object.entries(SETUPS)) {
  test(`the command allows for ${name}`, async () => {
    const own = noting(header, 'own').replace("'own", "process.env.NAME + '");
    const tests = { 'checks/fee.test.js': own, 'src/tax.test.js': noting(header, 'other') };
    const { root } = installed({ ...project, base: { ...base, ...tests } });
    const { commands } = await findTests({ cwd: root, related: ['checks/fee.test.js'] });
    const LOG = path.join(scratch(), 'log');
    for (const { command, cwd } of commands) shell(command, path.join(root, cwd), { LOG });
    assert.equal(fs.readFileSync(LOG, 'utf8'), 'own\n');
  });
}
