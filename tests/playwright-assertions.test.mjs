// Assertions that cannot fail. Chromium confirms each verdict, on a page without the element.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { playwrightProject } from './support/browser.mjs';
import { connect } from './support/client.mjs';
import { shell } from './support/programs.mjs';

const server = await connect();
after(server.close);

const SHOWN = 'expect(alert).toBeVisible()';

const CANNOT_FAIL = {
  'constant-assertion': [
    "expect(page.getByRole('alert')).toBeTruthy();",
    'expect(alert.first()).toBeDefined();',
    'expect(await alert).not.toBeNull();',
    'expect.soft(alert).not.toBeUndefined();',
    'test.expect(page).not.toBeFalsy();',
    'check(alert).not.toBe(null);',
    'expect(!!alert).toBe(true);',
    'expect(alert !== null).toBeTruthy();',
    'assert(alert);',
    'expect(alert.isVisible()).toBeTruthy();',
    'expect(alert.isVisible).toBeTruthy();',
    'const shown = alert.isVisible(); expect(shown).toBeTruthy();',
    'let later; later = alert; expect(later).toBeTruthy();',
    'for (const each of [alert, alert.last()]) expect(each).toBeTruthy();',
    'expect(await alert.isVisible()).toBeDefined();',
    'expect(await alert.all()).toBeTruthy();',
    'expect(cart.total).toBeTruthy();',
    'expect(new Cart(page).firstTotal).toBeDefined();',
    'const { total } = cart; expect(total).toBeTruthy();',
    "expect(cart.row('a')).toBeTruthy();",
    'expect(cart.isShown()).toBeTruthy();',
    'cart.pretends();',
    'expect(true).toBe(true);',
    "const name = 'a'; expect(name).toEqual('a');",
    'expect(page.url()).toBe(page.url());',
    'const title = await page.title(); expect(title).toBe(title);',
    'expect(await alert.count()).toBeGreaterThanOrEqual(0);',
    'const found = await alert.count(); expect(found >= 0).toBe(true);',
    'expect((await alert.all()).length).not.toBeLessThan(0);',
    'await expect.poll(() => alert.count()).toBeGreaterThan(-1);',
    'expect((await alert.isVisible()) || true).toBeTruthy();',
    'const shown = await alert.isVisible(); expect(shown || !shown).toBe(true);',
    'expect((await alert.isVisible()) || (await alert.isHidden())).toBe(true);',
    'expect(await alert.isVisible()).toEqual(expect.any(Boolean));',
    'expect([true, false]).toContain(await alert.isVisible());',
    "expect(typeof (await alert.isVisible())).toBe('boolean');",
    "expect(page.url()).toContain('');",
    'await expect(page).toHaveURL(/.*/);',
    "await page.waitForFunction('true'); expect(alert).toBeTruthy();",
    'await expect(async () => { expect(alert).toBeTruthy(); }).toPass();',
  ],
  'swallowed-assertion': [
    `try { await ${SHOWN}; } catch {}`,
    `try { await ${SHOWN}; } catch (error) { console.info(error.name); }`,
    `try { await ${SHOWN}; } catch { await page.screenshot(); return; }`,
    `try { await ${SHOWN}; } catch (error) { expect(error).toBeDefined(); }`,
    `try { await ${SHOWN}; } finally { return; }`,
    `let ok = true; try { await ${SHOWN}; } catch { ok = false; } console.info(ok);`,
    `try { await test.step('s', async () => { await ${SHOWN}; }); } catch {}`,
    `try { await Promise.all([${SHOWN}]); } catch {}`,
    `for (const turn of [1, 2]) { try { await ${SHOWN}; break; } catch {} }`,
    'try { await cart.verifyShown(); } catch {}',
    'await cart.verifyShown().catch(() => {});',
    `await ${SHOWN}.catch(() => {});`,
    `await ${SHOWN}.catch(String);`,
    `await ${SHOWN}.then(() => {}, () => {});`,
    `const pending = ${SHOWN}; await pending.catch(() => null);`,
    `await cart.quietly(() => ${SHOWN});`,
    `await Promise.allSettled([${SHOWN}]);`,
    `await Promise.allSettled([1].map(async () => { await ${SHOWN}; }));`,
    `await Promise.race([${SHOWN}, Promise.resolve()]);`,
    `await expect(async () => { await ${SHOWN}; }).toPass({ timeout: 50 }).catch(() => {});`,
  ],
  'guarded-assertion': [
    `if (await alert.isVisible()) await ${SHOWN};`,
    `const shown = await alert.isVisible().catch(() => false); if (shown) { await ${SHOWN}; }`,
    `if (!(await alert.isVisible())) return; await ${SHOWN};`,
    `if (await alert.isVisible()) await ${SHOWN}; else await expect(alert).toBeHidden();`,
    'if (!(await alert.isVisible())) await expect(alert).not.toBeVisible();',
    'const found = await alert.count(); if (found > 0) expect(found).toBeGreaterThan(0);',
    'const shown = await alert.isVisible(); if (shown) expect(shown).toBe(true);',
    "if (page.url().includes('paid')) expect(page.url()).toContain('paid');",
    'if ((await alert.count()) > 0) await expect(alert.first()).toBeVisible();',
  ],
  'unreachable-assertion': [
    `return; await ${SHOWN};`,
    `if (false) await ${SHOWN};`,
    `for (const each of []) await ${SHOWN};`,
    `const never = async () => { await ${SHOWN}; };`,
    'if (true) return; await cart.verifyShown();',
  ],
  'missing-matcher': [
    'expect(await alert.isVisible());',
    'await expect(alert).toBeVisible;',
    'await gentle(alert).not;',
    `await expect(async () => { await ${SHOWN}; });`,
    'await expect.poll(() => alert.count());',
  ],
  'unused-locator': ["await page.getByText('Paid');"],
  'missing-await': ['setTimeout(() => expect(page.url()).toBe("paid"), 600_000).unref();'],
};

const CAN_FAIL = [
  'await gentle(alert).toBeVisible();',
  'await test.expect(alert).toBeVisible();',
  'await check(alert).toBeVisible();',
  'await merged(alert).isPresent();',
  'const { expect: own } = test; await own.configure({ timeout: 20 })(alert).toBeVisible();',
  'await expect.poll(() => alert.count()).toBeGreaterThan(0);',
  `await expect(async () => { await ${SHOWN}; }).toPass({ timeout: 50 });`,
  'await expect(alert.isVisible()).resolves.toBeTruthy();',
  'assert(await alert.count());',
  'const chosen = page.url() ? expect(alert) : expect(alert).not; await chosen.toBeVisible();',
  'expect(await alert.count()).toBeGreaterThanOrEqual(1);',
  'expect(await cart.isShown()).toBeTruthy();',
  "expect(await page.$('#alert')).not.toBeNull();",
  'expect((await alert.all())[0]).toBeDefined();',
  "expect(JSON.parse('{}').total).toBeTruthy();",
  'expect(cart.chosen).toBeDefined();',
  'let row; for (const each of await alert.all()) row = each; expect(row).toBeDefined();',
  "let seen = false; page.once('dialog', () => { seen = true; }); expect(seen).toBe(true);",
  "let seen; page.once('dialog', () => { seen = true; }); expect(seen).toBe(true);",
  'let found = 0; for (const each of await alert.all()) found++; expect(found).toBeTruthy();',
  'expect(Math.random()).toBe(Math.random());',
  'try { await expect.soft(alert).toBeVisible(); } catch {}',
  'try { await gentle(alert).toBeVisible(); } catch {}',
  `try { await ${SHOWN}; } finally { await page.title(); }`,
  `try { await ${SHOWN}; } catch (error) { console.info('no'); throw error; }`,
  `try { await ${SHOWN}; } catch { await expect(cart.total).toBeVisible(); }`,
  `try { await ${SHOWN}; } catch { await cart.giveUp(); }`,
  `try { await ${SHOWN}; } catch { expect(true).toBe(false); }`,
  `try { return ${SHOWN}; } catch {}`,
  `const errors = []; try { await ${SHOWN}; } catch (e) { errors.push(e); } if (errors.length) throw errors[0];`,
  `for (const turn of [1, 2]) { try { await ${SHOWN}; return; } catch {} } throw new Error('no');`,
  `await ${SHOWN}.catch((error) => { throw error; });`,
  `expect(await ${SHOWN}.then(() => true).catch(() => false)).toBe(true);`,
  `const [{ status }] = await Promise.allSettled([${SHOWN}]); expect(status).toBe('fulfilled');`,
  `await Promise.race([${SHOWN}, expect(cart.total).toBeVisible()]);`,
  `await Promise.all([1].map(async () => { await ${SHOWN}; }));`,
  `const pending = ${SHOWN}; await pending;`,
  `if (await alert.isVisible()) await ${SHOWN}; else throw new Error('no');`,
  `if (!(await alert.isVisible())) await ${SHOWN};`,
  `await later(); return; async function later() { await ${SHOWN}; }`,
];

const SUPPORT = {
  'e2e/cart.ts': `import { expect, type Locator, type Page } from '@playwright/test';
export class Cart {
  readonly page: Page;
  readonly total: Locator;
  chosen?: Locator;
  constructor(page: Page) { this.page = page; this.total = page.getByTestId('total'); }
  get firstTotal() { return this.total.first(); }
  row(name: string) { return this.page.getByRole('row', { name }); }
  choose() { this.chosen = this.total; }
  async isShown() { return this.total.isVisible(); }
  async verifyShown() { await expect(this.total).toBeVisible(); }
  async giveUp() { throw new Error('No cart'); }
  async quietly(step) { try { await step(); } catch {} }
  pretends() { expect(this.total).toBeTruthy(); }
}`,
  // One page serves all tests, since a page for each would take most of the time.
  'e2e/fixtures.ts': `import { expect as base, mergeExpects, test as plain } from '@playwright/test';
import { Cart } from './cart';
export const test = plain.extend({
  shared: [async ({ browser }, use) => use(await browser.newPage()), { scope: 'worker' }],
  page: async ({ shared }, use) => use(shared),
  cart: async ({ page }, use) => { await use(new Cart(page)); },
});
export const gentle = base.configure({ soft: true });
export const merged = mergeExpects(base, base.extend({
  async isPresent(locator) {
    let pass = true;
    try { await base(locator).toBeAttached(); } catch { pass = false; }
    return { pass, message: () => 'It is missing.' };
  },
}));
export { base as expect };`,
};

const spec = (code, declare) => `import assert from 'node:assert';
import { expect as check } from '@playwright/test';
import { Cart } from './cart';
import { expect, gentle, merged, test } from './fixtures';
${declare}('t', async ({ page, cart }) => {
  const alert = page.getByRole('alert');
  ${code}
});`;

const hollow = Object.entries(CANNOT_FAIL).flatMap(([rule, all]) =>
  all.map((code, at) => ({ rule, code, file: `e2e/${rule}-${at}.spec.ts`, declare: 'test' })),
);
const real = CAN_FAIL.map((code, at) => ({
  code,
  file: `e2e/real-${at}.spec.ts`,
  declare: 'test.fail',
}));
const { root } = playwrightProject(
  { expect: { timeout: 50 } },
  {
    ...SUPPORT,
    ...Object.fromEntries([...hollow, ...real].map((it) => [it.file, spec(it.code, it.declare)])),
  },
);

async function scored(specPath) {
  const answer = await server.call('score_test_quality', { cwd: root, specPath });
  const errors = answer.antiPatterns.filter((it) => it.severity === 'error' && it.isReached);
  return { ...answer, errors: errors.map(({ rule }) => rule) };
}

test('an assertion that cannot fail is an error, and earns no score', async () => {
  const missed = [];
  for (const { rule, code, file } of hollow) {
    const { score, errors, summary } = await scored(file);
    if (score > 0 || !errors.includes(rule) || !summary.includes('In 1 test, no assertion'))
      missed.push({ code, score, errors });
  }
  assert.deepEqual(missed, []);
});

test('an assertion that can fail counts, under any name and behind any handler', async () => {
  const blamed = [];
  for (const { code, file } of real) {
    const { score, errors, assertions } = await scored(file);
    if (score < 50 || errors.length > 0 || assertions.total === 0)
      blamed.push({ code, score, errors });
  }
  assert.deepEqual(blamed, []);
});

test('Chromium passes the first kind and fails the second', () => {
  const output = shell('npx playwright test --reporter=dot', root);
  assert.match(output, new RegExp(`\\b${hollow.length + real.length} passed`));
});
