// What faults and briefs say.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { generateTestPlan } from 'automation-coverage-mcp';
import { repository } from './support/repository.mjs';
import { BACKEND, CART, FEE, FEE_AFTER, plugin, SHOP, shop } from './support/shop.mjs';

const itemsOf = async (options) => (await generateTestPlan({ cwd: shop(options).cwd })).workItems;
const faultsOf = async (file, text) => (await itemsOf({ change: { [file]: text } }))[0].faults;
const includesAll = (text, parts) =>
  parts.forEach((part) => assert.ok(text.includes(part), `${part} is not in:\n${text}`));

test("a router's faults name the route, the condition and the outcome", async () => {
  const faults = await faultsOf(
    `${BACKEND}/src/router.ts`,
    `export function createRouter({ store, logger }) {
  const router = Router();
  router.post('/metrics',
    requirePermission(write),
    async (req, res) => {
      const { entityRef } = req.body;
      logger.info(\`Saving \${entityRef}\`);
      if (!entityRef) {
        throw new InputError('No entity');
      }
      res.status(201).json(await store.save(entityRef));
    });
  return router;
}
`,
  );
  includesAll(faults.map((fault) => fault.description).join('\n'), [
    '`createRouter`, `POST /metrics`, line 9: when `!entityRef` it throws `InputError`. The test must fail if this guard is removed.',
    'line 4: it calls `requirePermission(write)`',
    'line 11: when `entityRef` it responds with status `201`',
  ]);
  assert.deepEqual(faults[0].edit, { line: 8, original: '!entityRef', replacement: 'false' });
  const lines = faults.map((fault) => fault.line);
  assert.ok(
    new Set(lines).size === lines.length && !lines.includes(7) && !lines.includes(13),
    String(lines),
  );
});

test('styling and telemetry have no fault', async () => {
  const faults = await faultsOf(
    `${CART}/src/Badge.tsx`,
    `export const Badge = ({ count, onOpen }) => {
  analytics.captureEvent('view', count);
  console.debug(count);
  return (
    <Box
      sx={{ color: count > 9 ? 'red' : 'grey' }}
      className={count ? 'full' : 'empty'}
    >
      {count > 9 && <Warning />}
    </Box>
  );
};
`,
  );
  assert.deepEqual(
    faults.map(({ line, when }) => [line, when]),
    [
      [9, '`count > 9`'],
      [4, 'it is called'],
    ],
  );
});

test("a fault's id outlives edits elsewhere in the file", async () => {
  const file = `${CART}/src/tax.ts`;
  const ids = async (text) => (await faultsOf(file, text)).map((fault) => fault.id);
  const first = await ids(FEE_AFTER);
  assert.deepEqual(await ids(`// Tax.\n\n${FEE_AFTER}`), first);
  assert.notDeepEqual(await ids(FEE_AFTER.replace('return 0', 'return 5')), first);
});

test('a brief stays short, and shows the faulty lines and no licence', async () => {
  const steps = Array.from(
    { length: 200 },
    (_, n) => `  if (weight === ${n}) return rate(${n});\n`,
  );
  const text = `/*\n * Copyright\n */\nimport { rate } from './rates';\nexport function fee(weight: number) {\n${steps.join('')}}\n`;
  const [{ brief, faults }] = await itemsOf({ change: { [FEE]: text } });
  assert.ok(brief.length < 3500 && !brief.includes('Copyright'), brief);
  includesAll(brief, [
    "import { fee } from './fee'",
    '`rate` from `./rates`',
    ...faults.map(({ line }) => ` ${line} | `),
  ]);
});

test("a brief shows where a fault's condition comes from", async () => {
  const filler = Array.from(
    { length: 80 },
    (_, n) => `  console.debug('step ${n} of the way to the end');\n`,
  ).join('');
  const text = `export function fee(config) {\n${filler}  const mode = config.get('mode');\n${filler}  const isFree = mode === 'free';\n${filler}  if (isFree) return 0;\n}\n`;
  const [{ brief }] = await itemsOf({ change: { [FEE]: text } });
  includesAll(brief, ["config.get('mode')", "mode === 'free'"]);
});

test('the template is the test of the most similar code', async () => {
  const subject = (name, module) =>
    `import { load } from '${module}';\nexport const ${name} = () => load();\n`;
  const spec = (name, module) =>
    `import { ${name} } from './${name}';\njest.mock('${module}');\nit('works', ${name});\n`;
  const pair = (name, module) => ({
    [`${BACKEND}/src/${name}.ts`]: subject(name, module),
    [`${BACKEND}/src/${name}.test.ts`]: spec(name, module),
  });
  for (const [module, expected] of [
    ['knex', 'orders'],
    ['octokit', 'repos'],
  ]) {
    const [{ template }] = await itemsOf({
      base: { ...pair('orders', 'knex'), ...pair('repos', 'octokit') },
      change: { [`${BACKEND}/src/added.ts`]: subject('added', module) },
    });
    assert.equal(template, `${BACKEND}/src/${expected}.test.ts`);
  }
});

test('code that decides access outranks longer code that does not', async () => {
  const [guard, long] = [`${CART}/src/guard.ts`, `${CART}/src/a.ts`];
  const items = await itemsOf({
    change: {
      [long]: `export function a() {\n${'  step();\n'.repeat(20)}}\n`,
      [guard]:
        'export function guard(user) {\n  if (!user.isAllowed) throw new NotAllowedError();\n}\n',
    },
  });
  assert.deepEqual(
    items.map((item) => item.sourceFile),
    [guard, long],
  );
  includesAll(items[0].reasons.join(), ['it decides access', '1 untested error path']);
});

test('a browser brief has the config, the route, the locators and the specs elsewhere', async () => {
  const repo = shop({
    base: {
      [`${SHOP}/playwright.config.ts`]: `export default {
  testDir: 'e2e-tests',
  use: { baseURL: process.env.APP_URL ?? 'http://localhost:3000' },
  webServer: { command: 'yarn start', port: 3000 },
  projects: [{ name: 'en' }],
};`,
      [`${SHOP}/e2e-tests/login.test.ts`]:
        "import { test } from '@playwright/test';\nimport { Login } from './LoginPage';\ntest('signs in', () => Login);\n",
      [`${SHOP}/e2e-tests/LoginPage.ts`]:
        "export const Login = (page) => page.getByRole('button');\n",
      [`${SHOP}/packages/app/package.json`]: plugin('app', 'frontend'),
      [`${SHOP}/packages/app/src/App.tsx`]:
        'import { CartPage } from \'@shop/cart\';\nexport const routes = <Route path="/cart" element={<CartPage />} />;\n',
      [`${CART}/src/translations/ref.ts`]:
        "export const messages = { cart: { pay: 'Pay now' } };\n",
    },
    change: {
      [`${CART}/src/CartPage.tsx`]:
        'export const CartPage = () => <button aria-label="Checkout">{t(\'cart.pay\')}</button>;\n',
    },
  });
  const overlay = repository({
    root: path.join(repo.root, '../rhdh-plugin-export-overlays'),
    base: {
      'workspaces/shop/metadata/cart.yaml': "spec:\n  packageName: '@shop/cart'\n",
      'workspaces/shop/e2e-tests/tests/specs/cart.spec.ts': "test('deploys', () => {});\n",
    },
  });
  const { workItems } = await generateTestPlan({ cwd: repo.cwd });
  includesAll(workItems.find((item) => item.layerId === 'ui').playwrightPrompt, [
    'Base URL: `$APP_URL`, else `http://localhost:3000`',
    'Web server: `yarn start`',
    'projects `en`',
    'Route: `/cart`',
    '`button` named `"Checkout"`',
    '`cart.pay` is `Pay now`',
    `Mirror: \`${SHOP}/e2e-tests/login.test.ts\``,
    `Page objects: \`${SHOP}/e2e-tests/LoginPage.ts\``,
    path.join(overlay.root, 'workspaces/shop/e2e-tests/tests/specs/cart.spec.ts'),
  ]);
});

test("a page's logic alone gets no browser spec beside its component test", async () => {
  const page = (limit) =>
    `export function CartPage({ items }) {\n  const shown = items.slice(0, ${limit});\n  return <List items={shown} />;\n}\n`;
  const file = `${CART}/src/CartPage.tsx`;
  const items = await itemsOf({
    base: { [`${SHOP}/playwright.config.ts`]: 'export default {};\n', [file]: page(5) },
    change: { [file]: page(9) },
  });
  assert.deepEqual(
    items.map((item) => item.layerId),
    ['component'],
  );
});
