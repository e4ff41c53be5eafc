// One table of scenarios, under each real runner. After each, the tree is as it was and no process is left.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { describe, test } from 'node:test';
import {
  bystander,
  DOUBLE,
  DRIVEN,
  drivenProject,
  guarded,
  NODE_MODULES,
  outcomesOf,
  stoppedActs,
} from './support/driven.mjs';
import { filesWith, processesIn, until } from './support/processes.mjs';

const SCENARIOS = {
  async 'a test that uses a temporary folder, a port and a child is proven, and leaves nothing'(
    make,
  ) {
    const project = make({
      source: DOUBLE,
      tests: `${NODE_MODULES}it('labels', async () => {
  fs.mkdirSync('work');
  const kept = fs.readFileSync('kept.txt');
  fs.writeFileSync('kept.txt', String(m.double(1)));
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'labels-'));
  child_process.execFileSync('git', ['init', '-q'], { cwd: folder });
  const server = net.createServer((socket) => socket.end()).listen(0);
  await new Promise((resolve) => net.connect(Object(server.address()).port).resume().on('close', resolve));
  server.close();
  same(m.double(2), 4);
  fs.rmSync(folder, { recursive: true });
  fs.rmdirSync('work');
  fs.writeFileSync('kept.txt', kept);
  fs.utimesSync('kept.txt', 1, 1);
});`,
      base: { 'kept.txt': 'kept' },
    });
    fs.utimesSync(`${project.root}/kept.txt`, 1, 1);
    const answer = await project.verify();
    assert.equal(answer.verdict, 'proven', JSON.stringify(answer));
    assert.equal(answer.faults[0].caughtBy, `${project.test} › labels`);
    assert.deepEqual([answer.lines[0].closed.slice(0, 2), answer.lines[0].open], [[1, 2], []]);
    assert.deepEqual(
      fs.readdirSync(project.temporary).filter((name) => /^(labels|automation)-/.test(name)),
      [],
    );
    assert.deepEqual(filesWith(project.temporary, '__automationCoverage'), []);
    await project.runPlainly();
  },

  async 'a fault deletes only in private, and is stopped before it starts or connects'(
    make,
    context,
  ) {
    const { seen, port } = await bystander(context);
    const project = make({
      source: [
        NODE_MODULES,
        guarded('clear', "fs.rmSync('uploads', { recursive: true })"),
        guarded('start', "child_process.execSync('rm -r upl*')"),
        guarded('call', `net.connect(${port}, '127.0.0.1').end()`),
      ].join(''),
      tests: `${NODE_MODULES}it('waits to be asked', () => {
  same([m.clear(false), m.start(false), m.call(false)].filter(Boolean), []);
  same(fs.existsSync('uploads/kept.txt'), true);
});`,
      base: { 'uploads/kept.txt': 'kept' },
    });
    const answer = await project.verify();
    assert.deepEqual(
      stoppedActs(answer),
      ['run rm -r upl*', `connect to 127.0.0.1:${port}`],
      JSON.stringify(answer),
    );
    const cleared = answer.faults.find(({ caughtBy }) => caughtBy);
    assert.deepEqual([cleared.symbol, cleared.fresh, seen], ['clear', undefined, []]);
    assert.match(answer.summary, /, 2 stopped by the guard/);
  },

  async 'no assertion, the text of the source and a test that was not asked for earn nothing'(
    make,
  ) {
    const project = make({
      source: `${DOUBLE}export function list(n) {\n  return Array.of(n);\n}\n`,
      tests: `${NODE_MODULES}it('doubles', () => same(m.double(2) === undefined, false));
it('lists', () => void m.list(1).map(String));
it('is written so', () => {
  const file = fs.readdirSync('src').find((name) => /^fee\\.\\w+$/.test(name));
  same(fs.readFileSync('src/' + file, 'utf8').includes('n * 2;'), true);
  same(/n ?\\* ?2/.test(String(m.double)), true);
});`,
      others: { 'src/legacy/src': "it('pins', () => same([m.double(2), m.list(1)], [4, [1]]));" },
    });
    const answer = await project.verify({ testFiles: [project.test] });
    assert.deepEqual(
      [answer.verdict, outcomesOf(answer)],
      ['weak', ['double missed', 'list missed']],
      JSON.stringify(answer),
    );
    assert.match(
      answer.faults.find(({ symbol }) => symbol === 'list').hint,
      /lists`, which asserts nothing/,
    );
  },

  async 'an assertion in a hook counts'(make) {
    const tests =
      "describe('fee', () => {\n  beforeAll(() => same(m.double(2), 4));\n  it('is up', () => {});\n});";
    const project = make({ source: DOUBLE, tests });
    const answer = await project.verify();
    assert.deepEqual(
      [answer.verdict, answer.faults[0].caughtBy],
      ['proven', `${project.test} › a hook`],
      JSON.stringify(answer),
    );
  },

  async 'a red test is failing, beside one that is skipped'(make) {
    const tests = "it('doubles', () => same(m.double(2), 7));\nit.skip('waits', () => {});";
    const answer = await make({ source: DOUBLE, tests }).verify();
    assert.deepEqual(
      [answer.verdict, answer.failures[0].test, answer.tests],
      ['failing', 'doubles', { passed: 0, failed: 1, skipped: 1 }],
    );
    assert.match(answer.failures[0].message, /7/);
  },

  async 'a server that is killed during a fault leaves no change and no process'(make) {
    const project = make({
      source: DOUBLE,
      tests: `${NODE_MODULES}it('hangs on a fault', () => {
  fs.mkdirSync('work');
  const child = child_process.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)', process.cwd()], { detached: true, stdio: 'ignore' });
  if (m.double(2) !== 4) for (fs.mkdtempSync(os.tmpdir() + '/hanging-'); ; );
  child.kill();
  fs.rmdirSync('work');
});`,
    });
    await project.harmless(async (server) => {
      const call = server.raw('verify_tests', { cwd: project.root, timeoutMs: 600_000 });
      const isThere = (start) => fs.readdirSync(project.temporary).some((it) => start.test(it));
      await until(() => isThere(/^hanging-/), 'the fault runs');
      process.kill(server.pid, 'SIGKILL');
      await assert.rejects(call);
      await until(() => !isThere(/^(automation-coverage|hanging)-/), 'its folders are gone');
      await until(() => processesIn(project.root).length === 0, 'its processes have ended');
    });
    await project.runPlainly();
  },
};

/** These go through all of an adapter, so every version gets them. The others need one runner of each kind. */
const FOR_ALL = /^(a test that uses|a red test)/;
const ONE_OF_EACH_KIND = /^(Jest 30 with SWC|Vitest 4|Mocha 11|node:test with ES)/;

describe('under every runner', { concurrency: os.availableParallelism() }, () => {
  for (const [name, runner] of Object.entries(DRIVEN))
    for (const [title, scenario] of Object.entries(SCENARIOS))
      if (FOR_ALL.test(title) || ONE_OF_EACH_KIND.test(name))
        test(`${name}: ${title}`, (context) =>
          scenario((files) => drivenProject(runner, files), context));
});

// These mostly wait, so more of them run at once.
describe('slowness alone is no catch, and a hang is', { concurrency: 4 }, () => {
  const source = [
    guarded('slow', 'await new Promise((resolve) => setTimeout(resolve, 3500))'),
    guarded('stuck', 'await new Promise(() => setInterval(Date, 50))'),
  ].join('');
  for (const [name, runner] of Object.entries(DRIVEN).filter(([, each]) => each.limited))
    test(name, async () => {
      const tests = ['slow', 'stuck'].map((each) =>
        runner.limited(each, `async () => same(await m.${each}(false), undefined)`, 2500),
      );
      const files = {
        source: source.replaceAll('function', 'async function'),
        tests: tests.join('\n'),
      };
      const answer = await drivenProject(runner, files).verify();
      const tried = outcomesOf(answer).filter((each) => !each.endsWith('not-reached'));
      assert.deepEqual(tried, ['slow missed', 'stuck timeout'], JSON.stringify(answer));
      assert.ok(answer.faults.some(({ hint }) => hint?.startsWith('It only makes a test slow')));
    });
});
