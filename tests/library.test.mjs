import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as library from 'automation-coverage-mcp';
import { withServer } from './support/client.mjs';
import { shop } from './support/shop.mjs';

test('each tool is a function with the answer that the server gives', async () => {
  const { cwd } = shop();
  await withServer({}, async ({ client, call }) => {
    for (const { name } of (await client.listTools()).tools) {
      assert.equal(
        typeof library[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())],
        'function',
        name,
      );
    }
    assert.deepEqual(
      await library.generateTestPlan({ cwd }),
      await call('generate_test_plan', { cwd }),
    );
  });
});

test('an error has the code and hint of the contract', async () => {
  await assert.rejects(library.coverageGaps({ cwd: shop().cwd, base: 'nope' }), (error) => {
    assert.ok(error instanceof library.AutomationCoverageError);
    assert.equal(error.code, 'BASE_NOT_FOUND');
    assert.match(error.hint, /git fetch/);
    return true;
  });
});

test('a call can be aborted', async () => {
  const controller = new AbortController();
  const running = library.generateTestPlan({ cwd: shop().cwd }, { signal: controller.signal });
  controller.abort();
  await assert.rejects(running, { name: 'AbortError' });
});
