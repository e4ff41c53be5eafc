// Vitest's browser mode against faults, in a real Chromium.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { feeOf, mixedVitest } from './support/apps.mjs';
import { cli } from './support/client.mjs';

const testOf = (name, assertion) =>
  `import { expect, it } from 'vitest';\nimport { fee } from './${name}.js';\nit('has a fee', async () => {\n  ${assertion};\n});\n`;
const onAPage = (text) => `document.body.textContent = \`Fee \${fee(5)}\`;
  await expect.element(document.body).toHaveTextContent('${text}')`;

test('a package with a browser project and a Node one gets one verdict, with no fresh process', () => {
  const repo = mixedVitest({
    base: { 'src/a.js': feeOf(2), 'src/b.js': feeOf(2) },
    change: {
      'src/a.js': feeOf(3),
      'src/b.js': feeOf(3),
      'src/a.page.test.js': testOf('a', onAPage('Fee')),
      'src/b.node.test.js': testOf('b', 'expect(fee(5)).toBe(15)'),
    },
  });
  const answer = (command) => JSON.parse(cli(repo.root, command, '--json').stdout);
  const { verdict, workItems, summary } = answer('check');
  assert.deepEqual(
    [verdict, workItems.map((item) => [item.sourceFile, item.evidence, item.unrunLines])],
    ['weak', [['src/a.js', 'measured', undefined]]],
    summary,
  );

  repo.write({ 'src/a.page.test.js': testOf('a', onAPage('Fee 15')) });
  const strong = answer('verify');
  const fresh = strong.faults.filter((fault) => fault.fresh);
  assert.deepEqual([strong.verdict, fresh], ['proven', []], strong.summary);
  assert.equal(repo.git('status', '--porcelain'), ' M src/a.page.test.js\n');
});
