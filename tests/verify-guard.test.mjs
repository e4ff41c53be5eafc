// What a check makes of the guard: which faults it still decides, and what it says of the others. Every path and
// server is the test's own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { withServer } from './support/client.mjs';
import {
  bystander,
  DOUBLE,
  DRIVEN,
  drivenProject,
  guarded,
  NODE_MODULES,
  ONE_FAULT,
  outcomesOf,
  QUICK,
  stoppedActs,
} from './support/driven.mjs';
import { NEWER } from './support/programs.mjs';
import { postgres, redis } from './support/stores.mjs';

const UPLOADS = { 'uploads/kept.txt': 'kept' };
const NODE = { ...DRIVEN['node:test with CommonJS'], home: NEWER, needsNewerNode: true };
const ONE_OF_EACH = [
  'Jest 30 with SWC',
  'Vitest 4',
  'Mocha 11 with CommonJS',
  'node:test with CommonJS',
];

function expectProven(answer, { isWarm }) {
  assert.equal(answer.verdict, 'proven', JSON.stringify(answer));
  assert.equal(
    answer.faults.some(({ fresh }) => fresh),
    !isWarm,
    JSON.stringify(answer),
  );
}

test('code that writes files and rows is proven in a loaded file', async () => {
  const source = `${NODE_MODULES}export function charge(db, n) {
  db.prepare('INSERT INTO fees VALUES (?)').run(n * 2); ${ONE_FAULT}
}
`;
  const tests = `${NODE_MODULES}const db = new (require('node:sqlite').DatabaseSync)('coverage/app.db');
it('charges', (t) => {
  fs.renameSync('uploads', 'aside');
  db.exec('CREATE TABLE IF NOT EXISTS fees (n); DELETE FROM fees');
  m.charge(db, 3);
  same(db.prepare('SELECT n FROM fees').all().map((row) => row.n), [6]);
  fs.renameSync('aside', 'uploads');
});`;
  const project = drivenProject(NODE, { source, tests, base: UPLOADS });
  project.write({ 'coverage/app.db': '' });
  const call = (server) => server.call('verify_tests', { cwd: project.root });
  expectProven(await withServer({ env: project.env }, call), { isWarm: true });
  await project.runPlainly();
});

test('a stopped fault is no pass, and its hint can be followed', async (context) => {
  const { port } = await bystander(context);
  const source = `${NODE_MODULES}export const ports = { open: net.connect };
export function call(isAsked) {
  // dismiss-fault argument, number, text: One is enough.
  return isAsked && ports.open(${port}, '127.0.0.1').on('error', String).end();
}
`;
  const tests = "it('waits', () => same(m.call(false), false));\n";
  const project = drivenProject(QUICK, {
    before: source.replace('isAsked && ', '!!isAsked && '),
    source,
    tests,
  });
  const check = () =>
    project.harmless(({ call }) => call('check_changes', { cwd: project.root, refactor: true }));
  const { stopped, counts, verdict, nextStep } = await check();
  assert.ok(counts.stopped > 0 && verdict !== 'proven' && nextStep.includes('`stopped`'), nextStep);

  const [, setting] = /add `(.*?)` to `.automation-coverage.yaml`/.exec(stopped[0].hint);
  project.write({ '.automation-coverage.yaml': setting });
  assert.equal((await check()).counts.stopped, 0);
});

test('a test with a mock decides what the guard stops in an earlier one, and a dependent test does not', async () => {
  const source = `export function run(n, start) {\n  const twice = n * 2; // dismiss-fault value, number: One is enough.\n  return start('echo ' + twice); // dismiss-fault value, argument, arithmetic, text: One is enough.\n}\n`;
  const real = `${NODE_MODULES}let printed;
it('runs', () => same(typeof (printed = m.run(3, (line) => String(child_process.execSync(line + ' | cat')))), 'string'));
`;
  const outcomes = async (tests) => {
    const { faults } = await drivenProject(QUICK, { source, tests: real + tests }).verify();
    return [...new Set(faults.map(({ outcome }) => outcome))];
  };
  assert.deepEqual(await outcomes("it('says', () => same(m.run(3, String), 'echo 6'));"), [
    'caught',
  ]);
  assert.deepEqual(await outcomes("it('has printed', () => same(typeof printed, 'string'));"), [
    'stopped',
  ]);
});

test('tests that the guard hinders cost only the faults that they alone reach', async () => {
  const source = DOUBLE + DOUBLE.replace('double', 'moved') + DOUBLE.replace('double', 'loose');
  const tests = `${NODE_MODULES}after(() => void child_process.execSync('rm -rf upl*/none; date > coverage/log'));
it('moves', () => {
  child_process.execSync('mv upl* aside');
  same(m.moved(2), 4);
  child_process.execSync('mv asi* uploads');
});
it('doubles', () => same([m.double(2), m.loose(2) === null], [4, false]));`;
  const project = drivenProject(QUICK, { source, tests, base: UPLOADS });
  project.write({ 'coverage/log': '' });
  const answer = await withServer({ env: project.env }, ({ call }) =>
    call('verify_tests', { cwd: project.root }),
  );
  assert.deepEqual(
    outcomesOf(answer),
    ['double caught', 'moved stopped', 'loose missed'],
    JSON.stringify(answer),
  );
  assert.match(stoppedActs(answer)[0], /^run mv upl\* aside, which changes/);
  assert.equal(fs.readFileSync(`${project.root}/uploads/kept.txt`, 'utf8'), 'kept');
});

test('a program does not act on the output of a fault', async () => {
  const source = `export function stale() {\n  return 1 > 2 ? 'uploads/kept.txt' : 'absent'; // dismiss-fault value, number, text, boundary: One is enough.\n}\n`;
  const verify = (line) => {
    const tests = `${NODE_MODULES}it('lists', () => same(String(child_process.execSync('node list.js | ${line}')), 'absent\\n'));`;
    const base = { ...UPLOADS, 'list.js': "console.log(require('./src/fee.js').stale());" };
    return drivenProject(QUICK, { source, tests, base }).verify({ testFiles: ['src/fee.test.js'] });
  };
  const [removed] = stoppedActs(await verify('xargs sh -c "rm -f \\\\$0; echo \\\\$0"'));
  assert.match(removed, /which would act on the fault's output$/);
  assert.deepEqual(stoppedActs(await verify('cat')), []);
});

test('a guard before an act is caught by a test of its very error', async (context) => {
  const { seen, port } = await bystander(context);
  const refusing = (name, act) =>
    `export async function ${name}(isBad) {\n  if (isBad) throw new Error('Bad');\n  await ${act};\n}\n`;
  const source = [
    NODE_MODULES,
    refusing('request', `fetch('https://127.0.0.1:${port}/items', { method: 'DELETE' })`),
    refusing('program', "child_process.execSync('rm -r upl*')"),
    refusing('vague', "child_process.execSync('rm -r upl*')"),
  ].join('');
  const tests = `it('request', () => assert.rejects(m.request(true), /Bad/));
it('program', () => assert.rejects(m.program(true), /Bad/));
it('vague', () => assert.rejects(m.vague(true)));`;
  const { faults } = await drivenProject(QUICK, { source, tests, base: UPLOADS }).verify({
    maxFaults: 100,
  });
  const skipped = faults.filter(
    ({ edit }) => edit.original === 'isBad' && edit.replacement === 'false',
  );
  assert.deepEqual(
    [outcomesOf({ faults: skipped }), seen],
    [['request caught', 'program caught', 'vague stopped'], []],
  );
});

describe('a clean-up still gets to its server after a stop', { concurrency: 2 }, () => {
  for (const name of ONE_OF_EACH)
    test(name, async (context) => {
      const server = await redis(context);
      const hooks = { 'Vitest 4': 'vitest', 'node:test with CommonJS': 'node:test' }[name];
      const tests = `${hooks ? `import { afterEach } from '${hooks}';` : ''}
import Redis from '${NEWER}/node_modules/ioredis/built/index.js';
const db = new Redis(${server.port}, '127.0.0.1');
let saved;
afterEach(async () => void (await db.set('user:ann', saved).finally(() => db.disconnect())));
it('doubles', async () => {
  saved = await db.get('user:ann');
  await db.set('user:ann', 'test');
  await db.set('user:ann', m.double(1));
  same(await db.get('user:ann'), '2');
});`;
      const answer = await drivenProject(DRIVEN[name], { source: DOUBLE, tests }).verify();
      assert.deepEqual(
        [answer.verdict, answer.counts.stopped],
        ['incomplete', 1],
        JSON.stringify(answer),
      );
      assert.equal(server.valueOf('user:ann'), '1');
    });
});

test('a test that fails before its clean-up is stopped has caught the fault', async () => {
  const tests = `${NODE_MODULES}let status = 'unknown';
afterEach(() => void child_process.execSync('test -n ' + status));
it('doubles', () => {
  same(m.double(2), 4);
  status = 'passed';
});`;
  expectProven(await drivenProject(QUICK, { source: DOUBLE, tests }).verify(), { isWarm: false });
});

test("tests on the user's PostgreSQL are judged, and leave its rows as they were", async (context) => {
  const server = await postgres(context);
  const source = `export function forget(db, names) {
  return db.query('DELETE FROM users WHERE name = ANY($1)', [names.filter((name) => name.startsWith('test'))]); // dismiss-fault text, argument, twin, condition, value: One is enough.
}
${DOUBLE}`;
  const tests = `const db = new (require('pg').Client)('${server.url}').on('error', String);
const names = async () => (await db.query('SELECT name FROM users ORDER BY name')).rows.map((row) => row.name);
before(() => db.connect());
require('node:test').after(() => db.query("DELETE FROM users WHERE name = 'test'").finally(() => db.end()));
it('forgets', async () => {
  await db.query("INSERT INTO users (name) VALUES ('test')");
  same(m.double(2), 4);
  same((await m.forget(db, await names())).rowCount, 1);
});`;
  const answer = await drivenProject(NODE, { source, tests }).verify();
  assert.deepEqual([answer.verdict, server.rows()], ['incomplete', 'ann'], JSON.stringify(answer));
  assert.ok(outcomesOf(answer).includes('double caught'), JSON.stringify(answer));
  assert.match(answer.faults[0].hint, new RegExp(`disposable: \\["127.0.0.1:${server.port}"\\]`));
});

test('tests that mock the whole file system are judged as any others', async () => {
  const source = `${NODE_MODULES}export function save(n) {\n  fs.writeFileSync('uploads/kept.txt', String(n)); // dismiss-fault argument: One is enough.\n}\n`;
  const tests = `${NODE_MODULES}import mock from 'mock-fs';
afterEach(() => mock.restore());
it('saves', () => {
  mock({ uploads: {} });
  m.save(1);
  fs.writeFileSync('other', '');
  same(1, 1);
});`;
  const answer = await drivenProject(
    { ...QUICK, home: NEWER },
    { source, tests, base: UPLOADS },
  ).verify();
  assert.deepEqual(outcomesOf(answer), ['save missed'], JSON.stringify(answer));
});

test('a runaway loop ends at the cap on memory, and counts only in a test that asserts', async () => {
  const source = (name) =>
    guarded(name, 'for (const all = []; ; ) all.push(Buffer.alloc(1 << 20, 1))');
  const tests =
    "it('ends', () => same(m.checked(false), undefined));\nit('runs', () => void m.unchecked(false));";
  const answer = await drivenProject(QUICK, {
    source: source('checked') + source('unchecked'),
    tests,
  }).verify();
  const tried = outcomesOf(answer).filter((each) => !each.endsWith('not-reached'));
  assert.deepEqual(tried, ['checked timeout', 'unchecked missed']);
});

test("no fault gets into a compiler's output, nor a reporter's file", async () => {
  const project = drivenProject(DRIVEN['Vitest 4'], {
    source: DOUBLE.replace('(n)', '(n: number)'),
    tests: `${NODE_MODULES}import text from './fee?raw';
it('doubles', () => same(m.double(2), 4));
it('is built', () => same(/Coverage/.test(text + fs.readFileSync('dist/fee.js')), false));`,
    base: {
      '.gitignore': 'coverage\ndist\nnode_modules\n',
      'unit.json': 'mine',
      'vitest.config.js':
        "export default { test: { globalSetup: './build.js', reporters: [['json', { outputFile: 'unit.json' }]], coverage: { enabled: true } } };\n",
      'build.js': `${NODE_MODULES}import ts from 'typescript';
export default () => {
  fs.mkdirSync('dist', { recursive: true });
  fs.writeFileSync('dist/fee.js', ts.transpile(ts.sys.readFile('src/fee.ts')));
  fs.utimesSync('dist/fee.js', 1, 1);
};\n`,
    },
  });
  await project.runPlainly();
  project.write({ 'unit.json': 'mine' });
  const answer = await project.verify();
  assert.deepEqual([answer.verdict, answer.warnings], ['proven', []]);
});
