// Whether a work item is enough to write its test, and cheap to find.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { cli, connect } from './support/client.mjs';
import { repository } from './support/repository.mjs';

const server = await connect();
after(server.close);

const MANIFEST = { 'package.json': { name: 'shop', scripts: { test: 'jest' } } };
const plan = (repo, args) => server.call('generate_test_plan', { cwd: repo.root, ...args });
const itemFor = async (repo, file) =>
  (await server.pages('generate_test_plan', { cwd: repo.root }))
    .flatMap(({ workItems }) => workItems)
    .find(({ sourceFile }) => sourceFile === file);
const doubling = (name) => `export function ${name}(n) {\n  return n * 2;\n}\n`;

const DATABASE = {
  ...MANIFEST,
  'src/db/index.ts': "export * from './jobOperations';\nexport * from './ruleOperations';\n",
  'src/db/migrate.ts':
    "export const migrate = (knex) => knex.migrate.latest({ directory: 'migrations' });\n",
  'src/__testUtils__/index.ts': "export * from './database';\n",
  'src/__testUtils__/database.ts': `import { TestDatabases } from '@backstage/backend-test-utils';
import { migrate } from '../db/migrate';
import * as service from '../db';
/** Starts an empty SQLite database. */
export async function createService(id: string) {
  await migrate(await TestDatabases.create().init(id));
  return service;
}
`,
  'src/db/jobs.test.ts': `import { createService } from '../__testUtils__';
jest.mock('../clock', () => ({ now: () => 0 }));
let service;
beforeEach(async () => {
  service = await createService('SQLITE_3');
});
it('counts', () => expect(service.countJobs(1)).toBe(2));
`,
  'src/price.ts': doubling('price'),
  'src/price.test.ts':
    "import { price } from './price';\nit('works', () => expect(price(1)).toBe(2));\n",
};

test('a test that is about the code is extended, and its harness is named', async () => {
  const repo = repository({
    base: DATABASE,
    change: {
      'src/db/jobOperations.ts': doubling('countJobs'),
      'src/db/ruleOperations.ts': doubling('countRules'),
      'migrations/001_jobs.ts': "export const up = (knex) => knex.schema.dropTable('jobs');\n",
    },
  });
  const jobs = await itemFor(repo, 'src/db/jobOperations.ts');
  assert.deepEqual([jobs.action, jobs.outputPath], ['extend', 'src/db/jobs.test.ts']);
  assert.match(jobs.brief, /calls it as `service\.countJobs`, on line 7/);
  assert.match(jobs.brief, /Mocks `\.\.\/clock` with `\(\) => \(\{ now: \(\) => 0 \}\)`/);

  for (const file of ['src/db/ruleOperations.ts', 'migrations/001_jobs.ts']) {
    const { action, template, brief } = await itemFor(repo, file);
    assert.deepEqual([action, template], ['create', 'src/db/jobs.test.ts']);
    assert.match(brief, /`createService\(id: string\)` \(`Starts an empty SQLite database\.`\)/);
    assert.match(brief, /`TestDatabases` from `@backstage\/backend-test-utils`/);
    assert.doesNotMatch(brief, /Mocks /);
    assert.match(brief, /beforeEach\(async \(\) => \{\n {2}service = await createService/);
    assert.doesNotMatch(brief, /Call the code directly/);
  }
});

test('a fault in a handler says what the user does and sees, and its condition is whole', async () => {
  const condition = Array.from({ length: 8 }, (_, n) => `order.hasItemOfKind${n}`).join(' && ');
  const repo = repository({
    base: MANIFEST,
    change: {
      'src/Cart.tsx': `export function Cart({ order }) {
  const [isOpen, setOpen] = useState(true);
  const close = () => {
    if (${condition}) {
      setOpen(false);
    }
  };
  return <Dialog open={isOpen}><Button onClick={close}>Done</Button></Dialog>;
}
`,
    },
  });
  const { workItems, rest } = await plan(repo, { workItemId: 'component:src/Cart.tsx' });
  const text = [workItems[0].brief, ...rest].join('\n');
  assert.match(text, /Way in: `Cart` → `onClick` of `<Button>` named `Done` → `close`/);
  assert.ok(text.includes(`when \`${condition}\` it calls \`setOpen(false)\``));
  assert.match(text, /That shows in `open` of `<Dialog>`/);
});

test('a list has every item in short, and an id gives every open line of one', async () => {
  const names = Array.from({ length: 150 }, (_, n) => `compute${n}`);
  const repo = repository({
    base: MANIFEST,
    change: {
      'src/all.ts': names.map(doubling).join(''),
      'src/one.ts': doubling('one'),
      'a.md': '',
    },
  });
  const list = await plan(repo, { detail: 'list' });
  assert.deepEqual([list.total, list.skipped, list.skippedCounts], [2, [], { 'non-source': 1 }]);
  assert.deepEqual(list.workItems[0], {
    ...{ id: 'unit:src/all.ts', layerId: 'unit', sourceFile: 'src/all.ts', evidence: 'no-report' },
    ...{ action: 'create', outputPath: 'src/all.test.ts', openLines: 300 },
  });

  const pages = await server.pages('generate_test_plan', {
    cwd: repo.root,
    workItemId: 'unit:src/all.ts',
  });
  const [item, ...others] = pages.flatMap(({ workItems }) => workItems);
  assert.deepEqual([item, others], [await itemFor(repo, 'src/all.ts'), []]);
  const text = [item.brief, ...pages.flatMap(({ rest }) => rest)].join('\n');
  for (const line of item.uncoveredChangedLines)
    assert.match(text, new RegExp(`^> +${line} \\|`, 'm'));
  for (const name of names) assert.ok(text.includes(`#### \`${name}\``), name);

  assert.match(
    cli(repo.root, 'plan', '--work-item-id', 'unit:src/one.ts').stdout,
    /### Failures to catch/,
  );
  const unknown = await server.error('generate_test_plan', {
    cwd: repo.root,
    workItemId: 'unit:src/on.ts',
  });
  assert.match(unknown.message + unknown.hint, /unit:src\/one\.ts/);
});

test('a plan that is kept between pages still refuses a cursor after any edit', async () => {
  const files = Object.fromEntries(
    ['a', 'b', 'c', 'd'].map((name) => [`src/${name}.ts`, doubling(name)]),
  );
  const edits = [
    { 'src/d.ts': doubling('other') },
    { 'lib/old.ts': doubling('other') },
    { 'lib/new.ts': doubling('n') },
  ];
  for (const edit of edits) {
    const repo = repository({
      base: { ...MANIFEST, 'lib/old.ts': doubling('old') },
      change: files,
    });
    const page = (cursor) => plan(repo, { limit: 1, cursor });
    const { nextCursor } = await page((await page((await page()).nextCursor)).nextCursor);
    repo.write(edit);
    const error = await server.error('generate_test_plan', {
      cwd: repo.root,
      limit: 1,
      cursor: nextCursor,
    });
    assert.equal(error.code, 'INVALID_INPUT');
  }
});

test('a workspace without such tests learns from another, unless --root keeps it out', async () => {
  const workspace = (name) => ({
    [`workspaces/${name}/package.json`]: { name, workspaces: ['plugins/*'] },
    [`workspaces/${name}/plugins/api/package.json`]: {
      name: `${name}-api`,
      scripts: { test: 'jest' },
    },
  });
  const router = "export const router = Router();\nrouter.get('/', (req, res) => res.json([]));\n";
  const example = 'workspaces/old/plugins/api/src/router.test.ts';
  const repo = repository({
    base: {
      ...{ ...MANIFEST, ...workspace('old'), ...workspace('new') },
      'workspaces/old/plugins/api/src/router.ts': router,
      [example]: "import request from 'supertest';\nit('lists', () => request(app).get('/'));\n",
    },
    change: { 'workspaces/new/plugins/api/src/router.ts': router },
  });
  const [item] = (await plan(repo, { workspace: 'new' })).workItems;
  assert.deepEqual([item.template, item.outputPath], [example, example.replace('old', 'new')]);
  const confined = cli(`${repo.root}/workspaces/new`, 'plan', '--json', '--root', '.');
  assert.equal(JSON.parse(confined.stdout).workItems[0].template, undefined);
});
