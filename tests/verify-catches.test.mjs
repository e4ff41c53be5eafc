// What counts as a catch, where that does not depend on the runner.
import assert from 'node:assert/strict';
import http from 'node:http';
import { test } from 'node:test';
import { verifyTests } from 'automation-coverage-mcp';
import { warning } from './support/client.mjs';
import {
  DOUBLE,
  DRIVEN,
  drivenProject,
  NODE_MODULES,
  ONE_FAULT,
  outcomesOf,
  QUICK,
} from './support/driven.mjs';

const LOOSE = "it('runs', () => same(m.double(2) === undefined, false));\n";
const verify = (tests, more, runner = QUICK) =>
  drivenProject(runner, { source: DOUBLE, tests, ...more }).verify();

/** State that no guard can put back. `answer` is given the path of each request, and how many came before. */
async function service(context, answer) {
  let calls = 0;
  const server = http.createServer((request, response) =>
    response.end(String(answer(request.url, calls++))),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  context.after(() => server.close());
  return `const ask = async (path = '') => (await fetch('http://127.0.0.1:${server.address().port}/' + path)).text();\n`;
}

test('a test that fails by chance, once or from then on, catches nothing', async (context) => {
  const cases = [
    [(call) => call === 2, 'weak'],
    [(call) => call >= 2, 'flaky'],
    [(call) => call % 2 === 1, 'flaky'],
  ];
  for (const [isDown, verdict] of cases) {
    const ask = await service(context, (_, call) => isDown(call));
    const answer = await verify(
      `${ask}${LOOSE}it('is up', async () => same(await ask(), 'false'));`,
    );
    assert.equal(answer.verdict, verdict, String(isDown));
  }
});

test('a row that one fault leaves behind does not catch the next', async (context) => {
  let row = '';
  const ask = await service(context, (path) => {
    const found = row;
    row = path.slice(1);
    return found;
  });
  const source = `${DOUBLE}export function half(n) {\n  return n / 2; ${ONE_FAULT}\n}\n`;
  const tests = `${ask}it('starts clean', async () => same(await ask(), ''));
it('runs', async () => same(await ask(m.double(2) === 4 && m.half(2) ? '' : 'row'), ''));`;
  assert.deepEqual(outcomesOf(await verify(tests, { source })), ['double missed', 'half missed']);
});

test('a test of the exact text is named, and earns nothing', async () => {
  const answer = await verify(
    `${LOOSE}it('is short', () => same(String(m.double).length, ${DOUBLE.trim().length - 'export '.length}));`,
  );
  assert.deepEqual(outcomesOf(answer), ['double missed'], JSON.stringify(answer));
  assert.match(warning(answer, 'NOT_VERIFIED').message, /is short/);
});

test('a check that is written by hand, or made on a child process, counts', async () => {
  const byHand = "it('doubles', () => {\n  if (m.double(2) !== 4) throw new Error('Wrong');\n});";
  assert.equal((await verify(byHand)).verdict, 'proven');
  const onChild = `${NODE_MODULES}it('prints', () => same(String(child_process.execSync('node src/cli.js', { env: { PATH: process.env.PATH } })), '4\\n'));`;
  const base = { 'src/cli.js': "console.log(String(require('./fee.js').double(2)));\n" };
  assert.equal((await verify(onChild, { base })).verdict, 'proven');
});

test("the source's own assertion, and a namesake's, are not the test's", async () => {
  const base = { 'src/use.js': "exports.use = (n) => require('assert').equal(n, 4);\n" };
  const tests = `import { use } from './use.js';\nit('works', () => same(1, 1));\nit('works', () => use(m.double(2)));`;
  assert.deepEqual(outcomesOf(await verify(tests, { base })), ['double missed']);
});

test('a script that asserts nothing catches nothing by crashing, and one that asserts does', async () => {
  const source = 'export function list(n) {\n  return Array.of(n);\n}\n';
  const cases = [
    ['m.list(1).map(String);', 'weak'],
    ['same(m.list(1), [1]);', 'proven'],
  ];
  for (const [tests, verdict] of cases) {
    const project = drivenProject(DRIVEN['node:test with CommonJS'], { source, tests });
    const answer = await project.verify({ testFiles: [project.test] });
    assert.equal(answer.verdict, verdict, JSON.stringify(answer));
  }
});

test('a test that passes only on a retry is flaky', async () => {
  const body = '() => same([m.double(2), tries++], [4, 1])';
  const cases = [
    [QUICK, `it('retries', ${body}).retries(1);`],
    [DRIVEN['Jest 30 with SWC'], `jest.retryTimes(1);\nit('retries', ${body});`],
    [DRIVEN['Vitest 4'], `it('retries', { retry: 1 }, ${body});`],
  ];
  for (const [runner, tests] of cases) {
    const answer = await verify(`let tries = 0;\n${tests}`, {}, runner);
    assert.deepEqual([answer.verdict, answer.failures[0].test], ['flaky', 'retries']);
  }
});

test('a source that changes during the runs leaves no verdict', async () => {
  const tests = `${NODE_MODULES}it('doubles', () => same(m.double(2), 4));\nafter(() => fs.appendFileSync('src/fee.js', ' '));`;
  const project = drivenProject(QUICK, { source: DOUBLE, tests });
  const { verdict, nextStep } = await verifyTests({ cwd: project.root });
  assert.deepEqual([verdict, nextStep.startsWith('`src/fee.js` changed')], ['incomplete', true]);
});

test('a compiled copy that the tests load is named, be it current, out of date or absent', async () => {
  const copies = [['dist/fee.js', 'n * 2'], ['dist/bundle.js', 'n'], ['build/fee.js']];
  for (const [copy, body] of copies) {
    const project = drivenProject(QUICK, {
      source: DOUBLE,
      tests: '',
      base: { '.gitignore': 'dist\nnode_modules\n' },
    });
    project.write({
      ...(body && { [copy]: `exports.double = (n) => ${body};\n` }),
      [project.test]: `it('doubles', () => require('assert').equal(require('../${copy}').double(2), 4));\n`,
    });
    const { verdict, nextStep } = await project.verify();
    assert.deepEqual([verdict, nextStep.includes(copy)], ['setup-required', true], nextStep);
  }
});

test('a test file that does not load says why, under Mocha and node:test too', async () => {
  for (const runner of [QUICK, DRIVEN['node:test with CommonJS']]) {
    const answer = await verify(`require('./absent.js');\n${LOOSE}`, {}, runner);
    assert.equal(answer.verdict, 'no-tests');
    assert.match(answer.failures[0].message, /absent/);
  }
});
