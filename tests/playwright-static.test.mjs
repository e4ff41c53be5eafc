// The Playwright tools that run nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { SPEC_HEADER } from './support/browser.mjs';
import { connect, warning, withServer } from './support/client.mjs';
import { installed, PROJECT } from './support/programs.mjs';
import { repository, scratch, write } from './support/repository.mjs';

const server = await connect();
after(server.close);

const project = (files) => repository({ base: { 'package.json': {}, ...files } }).root;
const score = (spec, files) =>
  server.call('score_test_quality', {
    cwd: project({ 'a.spec.ts': SPEC_HEADER + spec, ...files }),
    specPath: 'a.spec.ts',
  });
const inTest = (code) =>
  `test('t', async ({ page }) => {\n${code}\nawait expect(page).toHaveTitle('x');\n});`;

test('each anti-pattern is found on its line', async () => {
  const cases = [
    ['fixed-wait', 'await page.waitForTimeout(500);'],
    ['fixed-wait', 'await new Promise((resolve) => setTimeout(resolve, 500));'],
    ['network-idle', "await page.waitForLoadState('networkidle');"],
    ['network-idle', "await page.goto('/', { waitUntil: 'networkidle' });"],
    ['missing-await', "page.getByRole('button').click();"],
    ['missing-await', "const name = page.getByLabel('Name'); name.fill('x');"],
    ['missing-await', "expect(page.getByText('x')).not.toBeVisible();"],
    ['index-locator', "await page.getByRole('row').nth(2).click();"],
    ['nested-css', "await page.locator('div > div > span').click();"],
    ['xpath', "await page.click('//button');"],
    ['style-class', "await page.locator('.MuiButton-root').click();"],
    ['manual-text-extraction', "expect(await page.getByRole('alert').textContent()).toBe('x');"],
    [
      'manual-text-extraction',
      "const text = await page.getByRole('alert').innerText(); expect(text).toContain('x');",
    ],
    ['forced-action', "await page.getByRole('button').click({ force: true });"],
    ['page-pause', 'await page.pause();'],
    ['wait-for-navigation', 'await page.waitForNavigation();'],
    ['element-handle', "await page.$eval('h1', (it) => it.id);"],
    ['selector-call', "await page.waitForSelector('h1');"],
    ['skipped-test', 'test.skip();'],
  ];
  const { antiPatterns } = await score(inTest(cases.map(([, code]) => code).join('\n')));
  assert.deepEqual(
    antiPatterns.sort((a, b) => a.line - b.line).map(({ rule, code }) => [rule, code]),
    cases,
  );
  const whole = await score("test.only('idle', async ({ page }) => { await page.goto('/'); });");
  assert.deepEqual(
    [whole.score, whole.antiPatterns.map(({ rule }) => rule)],
    [0, ['no-assertion', 'focused-test']],
  );
});

test('sound code is no fault', async () => {
  const answer = await score(
    inTest(`// await page.waitForTimeout(500);
const note = 'page.waitForTimeout(1)';
test.skip(!process.env.TOKEN, 'needs a token');
test.skip(({ browserName }) => browserName === 'webkit', 'slow');
if (note) test.skip();
test.setTimeout(60_000);
await Promise.all([page.waitForResponse('**/api'), page.getByRole('button').click()]);
const open = () => page.getByRole('link').click();
const later = page.waitForResponse('**/x');
await test.step('opens', () => { return page.goto('/'); });
await page.evaluate(() => { document.body.click(); });
new Array(3).fill(0);
await expect(page.getByRole('row').first()).toBeVisible();
await Promise.race([later, sleep(1000).then(giveUp)]);
expect([1]).toHaveLength(1);
for (let n = 0; n < 3; n++) await expect(page.getByRole('row').nth(n)).toBeVisible();
while (!(await isUp())) await new Promise((resolve) => setTimeout(resolve, 100));
await expect(async () => { expect(await page.getByRole('alert').textContent()).toBe('x'); }).toPass();
await expect(page.locator('[aria-label="a b > c d"]')).toBeVisible();`),
  );
  assert.deepEqual(answer.antiPatterns, []);
});

test('page objects count, through a fixture and a barrel, as far as the spec calls them', async () => {
  const answer = await score(
    "import { mine } from './fixture';\ntest('t', async ({ cart }) => { await cart.pay(); });\ntest('u', async ({ cart }) => { cart.pay(); });",
    {
      'fixture.ts': "import { Cart } from './pages';\nexport const mine = Cart;\n",
      'pages/index.ts': "export * from './cart';\n",
      'pages/cart.ts': `import { expect } from '@playwright/test';
export class Cart {
  async pay() { await this.page.getByRole('button').click(); await this.shows(); }
  async shows() { await expect(this.page.locator('#total')).toBeVisible(); }
  async unused() { await this.page.waitForTimeout(1); expect(this.items).toBe(1); }
}`,
    },
  );
  assert.deepEqual(
    [answer.locators, answer.assertions],
    [
      { semantic: 1, total: 2, semanticPct: 50 },
      { tests: 2, total: 2, perTest: 1 },
    ],
  );
  assert.deepEqual(
    answer.antiPatterns.map(({ rule, file, line, isReached }) => [rule, file, line, isReached]),
    [
      ['missing-await', 'a.spec.ts', 4, true],
      ['fixed-wait', 'pages/cart.ts', 5, false],
    ],
  );
});

test('tests and assertions are found in helpers of any shape', async () => {
  const answer = await score(
    "import { register } from './shared';\ntest.describe('all', () => { register(); });",
    {
      'shared.ts': `${SPEC_HEADER}const helpers = (page) => ({ async shows() { await expect(page).toHaveTitle('x'); } });
export function register() {
  test('by a factory', ({ page }) => helpers(page).shows());
  async function check(page) { await expect(page).toHaveURL('/'); }
  test('by a local helper', ({ page }) => check(page));
}
export function unused() { test('never declared', () => {}); }`,
    },
  );
  assert.deepEqual(
    [answer.assertions, answer.antiPatterns],
    [{ tests: 2, total: 2, perTest: 1 }, []],
  );
});

test('the scaffold goes where the config runs it, and overwrites only when asked', async () => {
  const cwd = project({
    'playwright.config.ts': "export default { testDir: 'browser', testMatch: '*.test.ts' };",
  });
  const scaffold = (args) =>
    server.call('scaffold_test_domain', { cwd, feature: 'user-profile', ...args });
  const { specPath, created } = await scaffold();
  assert.deepEqual([specPath, created.length], ['browser/specs/user-profile.test.ts', 7]);

  const shared = 'browser/support/diagnostics.fixture.ts';
  write(cwd, { [specPath]: 'mine', [shared]: 'mine' });
  const read = () =>
    [specPath, shared].map((file) => fs.readFileSync(path.join(cwd, file), 'utf8') === 'mine');
  assert.deepEqual([(await scaffold()).skipped.length, read()], [7, [true, true]]);
  assert.deepEqual(
    [(await scaffold({ overwrite: true })).skipped, read()],
    [[shared], [false, true]],
  );
  for (const feature of ['../up', '1st', 'a b', "x';", 'a--b', 'é'])
    assert.equal(
      (await server.error('scaffold_test_domain', { cwd, feature })).code,
      'INVALID_IDENTIFIER',
    );
});

test('the scaffold warns of a config that lists its specs, and follows no link out', async () => {
  const listed = project({
    'playwright.config.ts': "export default { testMatch: ['login.spec.ts'] };",
  });
  assert.ok(
    warning(
      await server.call('scaffold_test_domain', { cwd: listed, feature: 'cart' }),
      'SPEC_NOT_MATCHED',
    ),
  );

  const [cwd, outside] = [project({ 'tests/e2e/keep': '' }), scratch()];
  fs.symlinkSync(outside, path.join(cwd, 'tests/e2e/factory'));
  assert.equal(
    (await server.error('scaffold_test_domain', { cwd, feature: 'cart' })).code,
    'INVALID_PATH',
  );
  assert.deepEqual(
    [fs.readdirSync(outside), fs.readdirSync(path.join(cwd, 'tests/e2e'))],
    [[], ['factory', 'keep']],
  );
});

test('the config is read as written, and never run', async () => {
  const cwd = project({
    'playwright.config.ts': `import { defineConfig } from '@playwright/test';
import base from './base';
throw new Error('never run');
const common = { fullyParallel: true };
export default defineConfig({
  ...base,
  ...common,
  retries: process.env.CI ? 2 : 0,
  reporter: process.env.CI ? [['html', { open: 'never' }], ['allure-playwright']] : 'list',
  use: { trace: 'off' },
});`,
    'e2e/keep': '',
  });
  const { settings, reporters, limitations, recommendations } = await server.call(
    'check_playwright_config',
    { cwd: path.join(cwd, 'e2e') },
  );
  assert.deepEqual(
    [settings.retries, settings.trace, settings.fullyParallel.value, settings.workers],
    [
      { kind: 'expression', value: 'process.env.CI ? 2 : 0', line: 8 },
      { kind: 'literal', value: 'off', line: 10 },
      'true',
      { kind: 'missing' },
    ],
  );
  assert.deepEqual(reporters, {
    names: ['html', 'allure-playwright', 'list'],
    html: true,
    json: false,
    allure: true,
  });
  assert.deepEqual(
    [limitations.length, /Line 6: `base`/.test(limitations[0]), recommendations.length],
    [1, true, 1],
  );
  assert.equal(
    (await server.error('check_playwright_config', { cwd: project() })).code,
    'NOT_FOUND',
  );
});

test('prerequisites tell a hoisted Playwright from one in an unrelated folder', async () => {
  const found = async (manifest) => {
    const top = scratch();
    write(top, { 'package.json': manifest, 'app/package.json': {} });
    fs.symlinkSync(path.join(PROJECT, 'node_modules'), path.join(top, 'node_modules'), 'junction');
    return (await server.call('check_test_prerequisites', { cwd: path.join(top, 'app') }))
      .playwright.resolvedFrom;
  };
  assert.deepEqual([await found({ workspaces: ['app'] }), await found({})], ['workspace', null]);
});

test('prerequisites compare the browser cache with what Playwright expects', async () => {
  const { browsers } = JSON.parse(
    fs.readFileSync(path.join(PROJECT, 'node_modules/playwright-core/browsers.json')),
  );
  const { revision } = browsers.find(({ name }) => name === 'chromium-headless-shell');
  const cache = scratch();
  await withServer({ env: { PLAYWRIGHT_BROWSERS_PATH: cache } }, async ({ call }) => {
    const check = (use = {}) =>
      call('check_test_prerequisites', {
        cwd: installed({
          base: { 'playwright.config.js': `module.exports = ${JSON.stringify({ use })};` },
        }).root,
      });
    const states = async (use) =>
      (await check(use)).browsers.map(({ source, status }) => `${source} ${status}`);
    write(cache, { [`chromium_headless_shell-${revision}/half`]: '' });
    const missing = await check();
    assert.deepEqual([missing.ready, missing.browsers[0].status], [false, 'missing']);
    assert.match(missing.nextSteps[0], /npx playwright install chromium/);
    assert.deepEqual(await states({ launchOptions: { executablePath: process.execPath } }), [
      'executable installed',
    ]);
    assert.match((await states({ channel: 'msedge' })).join(), /^channel \w+$/);
    write(cache, { 'chromium_headless_shell-1/INSTALLATION_COMPLETE': '' });
    assert.deepEqual(await states(), ['cache outdated']);
    write(cache, { [`chromium_headless_shell-${revision}/INSTALLATION_COMPLETE`]: '' });
    assert.equal((await check()).ready, true);
  });
});

test("prerequisites judge each project's own browser", async () => {
  const node = JSON.stringify(process.execPath);
  const cases = [
    [
      "projects: [{ name: 'a', use: { channel: 'chrome' } }, { name: 'b' }]",
      ['chrome channel a', 'chromium cache b'],
    ],
    [
      `projects: [{ name: 'a', use: { launchOptions: { executablePath: ${node} } } }, { name: 'b', use: devices['Pixel 7'] }]`,
      [`${process.execPath} executable a`, 'chromium cache b'],
    ],
    [
      `use: { launchOptions: { executablePath: ${node} } }, projects: [{ name: 'a' }, { name: 'b', use: { launchOptions: { slowMo: 1 } } }]`,
      [`${process.execPath} executable a`, 'chromium cache b'],
    ],
    [
      "use: { channel: 'chrome' }, projects: [{ name: 'a' }, { name: 'b', use: { channel: undefined } }]",
      ['chrome channel a,b'],
    ],
    [
      "projects: [{ name: 'a', use: { ...safari } }, { name: 'b', use: { ...safari, browserName: 'firefox' } }, { name: 'c' }]",
      ['webkit cache a', 'firefox cache b', 'chromium cache c'],
    ],
    [
      "projects: [...(process.env.CI ? [{ name: 'a', use: { channel: process.env.C } }] : []), ...[1].map(() => ({ name: 'b' }))]",
      ['process.env.C channel a', 'chromium cache b'],
    ],
  ];
  await withServer({ env: { PLAYWRIGHT_BROWSERS_PATH: scratch() } }, async ({ call }) => {
    const { root } = installed({});
    const check = (settings) => {
      write(root, {
        'playwright.config.ts': `const safari = devices['Desktop Safari'];\nexport default { ${settings} };`,
      });
      return call('check_test_prerequisites', { cwd: root });
    };
    for (const [settings, expected] of cases) {
      const { browsers } = await check(settings);
      const found = browsers.map(({ name, source, projects }) => `${name} ${source} ${projects}`);
      assert.deepEqual(found, expected, settings);
    }
    const hidden = await check(cases[1][0]);
    assert.equal(hidden.ready, false);
    assert.match(hidden.nextSteps[0], /install chromium` in .*, for the project `b`/);
    const mixed = await check("use: { channel: 'chrome' }, projects: [{ use: safari }]");
    assert.deepEqual([mixed.ready, mixed.browsers[0].status], [false, 'unsupported']);
    for (const unread of ['projects: madeElsewhere()', '...imported'])
      assert.match((await check(unread)).summary, /is not checked/);
  });
});

test('set_project_root sets the default cwd, inside --root', async () => {
  const cwd = project({ 'web/package.json': {}, 'web/playwright.config.ts': 'export default {};' });
  await withServer({ args: ['--root', cwd] }, async ({ call, error }) => {
    assert.equal((await error('check_playwright_config')).code, 'NOT_FOUND');
    assert.equal((await error('set_project_root', { path: project() })).code, 'INVALID_PATH');
    assert.equal(
      (await call('set_project_root', { path: 'web' })).projectRoot,
      path.join(cwd, 'web'),
    );
    assert.equal((await call('check_playwright_config')).configPath, 'web/playwright.config.ts');
  });
});

test('a report that is absent, malformed or too large has its code', async () => {
  const cwd = project({ 'other.json': { tests: [] }, 'large.json': '' });
  fs.truncateSync(path.join(cwd, 'large.json'), 51 << 20);
  const cases = [
    [undefined, 'REPORT_NOT_FOUND'],
    ['none.json', 'REPORT_NOT_FOUND'],
    ['other.json', 'REPORT_MALFORMED'],
    ['large.json', 'REPORT_TOO_LARGE'],
  ];
  for (const [reportPath, code] of cases)
    assert.equal((await server.error('get_failure_details', { cwd, reportPath })).code, code);
});

test('the heal prompt asks before it changes an expectation', async () => {
  const { messages } = await server.client.getPrompt({
    name: 'playwright_run_and_heal',
    arguments: { specPath: 'a.spec.ts' },
  });
  assert.match(
    messages[0].content.text,
    /"specPath":"a\.spec\.ts"[^]*Ask me first.*expected value.*skip a test/,
  );
});
