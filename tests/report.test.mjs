// The HTML report, in Chromium.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from '@playwright/test';
import { launchOptions } from './support/browser.mjs';
import { cli } from './support/client.mjs';
import { CART, FEE, FEE_AFTER, lcov, REPORT, shop } from './support/shop.mjs';

const ODD = `${CART}/src/"><img src=x onerror=alert(1)>.tsx`;
const ODD_CODE =
  "export const View = () => <p title={'</script><script>alert(1)</script>'}>`x`</p>;";

const repo = shop({ change: { [FEE]: FEE_AFTER, [ODD]: `${ODD_CODE}\n` } });
repo.write({ [REPORT]: `${lcov().replace('end_of', 'BRDA:2,0,0,0\nBRDA:2,0,1,1\nend_of')}` });
assert.equal(cli(repo.cwd, 'report').status, 0);
const url = pathToFileURL(path.join(repo.cwd, 'coverage/automation-coverage.html')).href;

const browser = await chromium.launch(launchOptions());
after(() => browser.close());

async function open(options) {
  const page = await browser.newPage(options);
  const events = [];
  page.on('request', (request) => events.push(request.url()));
  for (const name of ['pageerror', 'dialog', 'console']) page.on(name, () => events.push(name));
  await page.goto(url);
  assert.deepEqual(events, [url]);
  return page;
}

test('it shows packages, the plan, and each line with its state and fault', async () => {
  const page = await open();
  assert.match(
    await page.getByRole('row', { name: 'cart' }).first().innerText(),
    /33\.33%\s+0\s+1\s+1\s+1/,
  );
  assert.deepEqual(await page.locator('.rung:has(.item) h3').allInnerTexts(), [
    'L1 Unit 1',
    'L3 Component 1',
  ]);
  const fee = page.locator('.file', { hasText: 'fee.ts' });
  assert.match(
    await fee.locator('.row', { has: page.getByRole('img', { name: 'uncovered' }) }).innerText(),
    /return 0/,
  );
  assert.match(await fee.locator('.row.partial').innerText(), /weight < 1/);
  assert.match(
    await fee.locator('.row.uncovered + .fault').innerText(),
    /when weight < 1 it returns 0/,
  );
});

test("a project's text stays text", async () => {
  const page = await open();
  assert.equal(await page.locator('img').count(), 0);
  assert.equal(await page.locator('.row.unmeasured > :last-child').innerText(), ODD_CODE);
});

test('it is filtered and opened by keyboard alone', async () => {
  const page = await open();
  const shown = () =>
    page.locator('.file:visible').evaluateAll((files) => files.map(({ id }) => id));
  await page.keyboard.type('/component');
  assert.deepEqual(await shown(), [ODD]);
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.press('Delete');
  await page.keyboard.press('Tab');
  await page.keyboard.type('with p');
  assert.deepEqual(
    [await shown(), await page.getByRole('status').innerText()],
    [[FEE], '1 of 2 files'],
  );
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  assert.match(await page.locator('.item[open]').innerText(), /fee\.test\.ts/);
});

test('it follows light and dark, and fits a phone', async () => {
  const brightness = async (colorScheme) => {
    const page = await open({ colorScheme, viewport: { width: 380, height: 700 } });
    assert.equal(await page.locator('html').evaluate((html) => html.scrollWidth), 380);
    const colour = await page
      .locator('body')
      .evaluate((body) => body.ownerDocument.defaultView.getComputedStyle(body).backgroundColor);
    return Number(/\d+/.exec(colour)[0]);
  };
  assert.ok((await brightness('light')) > 200 && (await brightness('dark')) < 50);
});
