// What a check does to keep the wait short, and to make use of it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, test } from 'node:test';
import { checkChanges } from 'automation-coverage-mcp';
import { idsOf, nodeProject, scaled, tests } from './support/checked.mjs';
import { BIN, withServer } from './support/client.mjs';
import { DOUBLE, DRIVEN, drivenProject, guarded, outcomesOf, QUICK } from './support/driven.mjs';
import { processesIn, until } from './support/processes.mjs';
import { installed, RUNNERS } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';

async function stepsOf(project) {
  const steps = [];
  const request = { cwd: project.root, timeoutMs: 600_000 };
  const answer = await checkChanges(request, { onProgress: (step) => steps.push(step) });
  return { ...answer, plainRuns: steps.filter((step) => step.endsWith('on the real code')).length };
}

describe('a file is loaded once, and must still pass on the code as it is written', () => {
  for (const name of ['Jest 30 with SWC', 'Vitest 4', 'Mocha 11 with CommonJS'])
    test(name, async () => {
      const doubles = "it('doubles', () => same(m.double(2), 4));";
      const check = (more) =>
        stepsOf(drivenProject(DRIVEN[name], { source: DOUBLE, tests: more + doubles }));
      const clean = await check('');
      assert.deepEqual([clean.verdict, clean.plainRuns], ['proven', 0]);
      const bound = await check("it('has points', () => same(/automation/.test(m.double), true));");
      assert.equal(bound.verdict, 'failing');
    });
});

test('a file that changes a file starts over with a plain run, which shows what it leaves behind', async () => {
  const leaves = "require('node:fs').writeFileSync('lock', '', { flag: 'wx' })";
  const repo = nodeProject({
    'src/fee.js': scaled(2),
    'src/fee.test.js': tests('./fee.js', `${leaves}; assert.equal(m.scale(3), 6)`),
  });
  assert.equal((await stepsOf(repo)).verdict, 'flaky');
});

test('a test with nothing to wait for hangs, and needs no fresh process', async () => {
  const source = guarded('stuck', 'await new Promise(() => {})').replace(
    'function',
    'async function',
  );
  for (const runner of [DRIVEN['Jest 30 with SWC'], DRIVEN['Mocha 11 with CommonJS']]) {
    const tests = runner.limited(
      'stuck',
      'async () => same(await m.stuck(false), undefined)',
      1500,
    );
    const { faults } = await drivenProject(runner, { source, tests }).verify();
    const hang = faults.find(({ edit }) => edit.replacement === 'true');
    assert.deepEqual([hang.outcome, hang.fresh], ['timeout', undefined]);
  }
});

describe('a test is ended early only where nothing could let it go on', () => {
  const builtin = (name) => `process.getBuiltinModule('node:${name}')`;
  const waits = {
    never: 'done',
    timer: 'setTimeout(done, 700).unref?.()',
    quiet: `${builtin('timers/promises')}.setTimeout(700, 0, { ref: false }).then(done)`,
    signal: "AbortSignal.timeout(700).addEventListener('abort', done)",
    thread: `${builtin('crypto')}.pbkdf2('a', 'b', 1e6, 64, 'sha512', done)`,
  };
  const QUEUE = 'const queue = [], drain = () => queue.splice(0).forEach((it) => it());\n';
  const ticks = "setInterval(() => require('worker_threads').parentPort.postMessage(0), 700)";
  const drains = {
    'an interval': `${builtin('timers')}.setInterval(drain, 700).unref();`,
    'a thread': `new (${builtin('worker_threads')}.Worker)("${ticks}", { eval: true }).on('message', drain).unref();`,
  };
  const late = ([name]) => `export async function ${name}(isLate) {
  if (isLate) await later.${name}(); // dismiss-fault statement, await: Only the wait matters.
}\n`;
  const outcomes = async (runner, ways, prelude = '') => {
    // The first hang of a file lasts until its limit.
    const entries = Object.entries({ first: 'done', ...ways });
    const limitOf = (name) => (name === 'first' ? 300 : 600_000);
    const members = entries.map(([name, wait]) => `${name}: () => new Promise((done) => ${wait})`);
    const tests = entries.map(([name]) =>
      runner.limited(name, `async () => same(await m.${name}(false), undefined)`, limitOf(name)),
    );
    const project = drivenProject(runner, {
      source: entries.map(late).join(''),
      tests: `${prelude}\nglobalThis.later = { ${members.join(',\n')} };\n${tests.join('\n')}`,
    });
    const faults = (await project.verify()).faults.filter(
      ({ edit }) => edit.replacement === 'true',
    );
    // A fresh process would end the hang too, by the time limit of the whole run.
    assert.ok(faults.every(({ outcome, fresh }) => outcome === 'missed' || !fresh));
    return outcomesOf({ faults }).sort();
  };
  for (const name of ['Jest 30 with SWC', 'Vitest 4', 'Mocha 11 with CommonJS'])
    test(name, async () => {
      assert.deepEqual(await outcomes(DRIVEN[name], waits), [
        'first timeout',
        'never timeout',
        'quiet missed',
        'signal missed',
        'thread missed',
        'timer missed',
      ]);
    });
  for (const [name, prelude] of Object.entries(drains))
    test(`${name} that is older than the test`, async () => {
      assert.deepEqual(await outcomes(QUICK, { queued: 'queue.push(done)' }, QUEUE + prelude), [
        'first timeout',
        'queued missed',
      ]);
    });
});

test('a `waitFor` is ended only where nothing could still make it succeed', async () => {
  const late = (name, delay) =>
    `export function ${name}(node, isLate) {\n  const show = () => (node.id = 'shown'); // dismiss-fault: Only the delay matters.\n  if (isLate) return ${delay}; // dismiss-fault value, statement, number: Likewise.\n  return show(); // dismiss-fault: Likewise.\n}\n`;
  const waits = (name) => `it('${name}', async () => {
  const node = document.createElement('p');
  m.${name}(node, false);
  await waitFor(() => expect(node.id).toBe('shown'), { timeout: 4000 });
});`;
  const delays = {
    never: 'null',
    timer: 'setTimeout(show, 400)',
    hidden: "require('node:timers').setTimeout(show, 400)",
  };
  const names = Object.keys(delays);
  const repo = installed({
    ...RUNNERS.jest,
    change: {
      'src/fee.ts': names.map((name) => late(name, delays[name])).join(''),
      'src/fee.test.ts': `/** @jest-environment jsdom */\nimport { waitFor } from '@testing-library/dom';\nimport * as m from './fee';\n${names.map(waits).join('\n')}`,
    },
  });
  const answer = await withServer({}, ({ call }) =>
    call('verify_tests', { cwd: repo.root, timeoutMs: 600_000 }),
  );
  const faults = answer.faults.filter(({ edit }) => edit.replacement === 'true');
  assert.deepEqual(outcomesOf({ faults }), ['never caught', 'timer missed', 'hidden missed']);
});

/** Of two sources with weak tests, the second has a test that waits until `go` exists. */
function halfWaiting() {
  const go = path.join(scratch(), 'go');
  const wait = `while (!require('node:fs').existsSync('${go}')) await new Promise((done) => setTimeout(done, 20))`;
  const repo = nodeProject({
    'src/a.js': scaled(2),
    'src/a.test.js': tests('./a.js', 'assert.ok(m.scale(3))'),
    'src/b.js': scaled(3),
    'src/b.test.js': tests('./b.js', `${wait}; assert.ok(m.scale(3))`),
  });
  return { ...repo, go: () => fs.writeFileSync(go, '') };
}

test('an item comes while other files of its run still load, and the answer names those', async () => {
  const repo = halfWaiting();
  await withServer({}, async ({ call }) => {
    const page = (last) =>
      call('check_changes', { cwd: repo.root, timeoutMs: 500, cursor: last?.nextCursor });
    let answer = await page();
    while (answer.workItems.length === 0) answer = await page(answer);
    assert.deepEqual(idsOf(answer), ['unit:src/a.js']);
    assert.equal(answer.testFiles.next[0], 'src/b.test.js');
    assert.match(answer.summary, /yet to run \(`b\.test\.js`.*\), in about \d+ s/);
    repo.go();
    while (answer.nextCursor) answer = await page(answer);
    assert.deepEqual([answer.verdict, answer.total], ['weak', 2]);
  });
});

for (const signal of ['SIGINT', 'SIGTERM'])
  test(`on ${signal} a check prints what it has, and is no pass`, async () => {
    const repo = halfWaiting();
    const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
    const child = spawn(process.execPath, [BIN, 'check', '--json'], { cwd: repo.root, env });
    const isWaiting = (command) => command.endsWith('b.test.js') && !command.includes('--test ');
    await until(() => processesIn(repo.root).some(isWaiting), 'the second file runs');
    child.kill(signal);
    const [printed, [code]] = await Promise.all([child.stdout.toArray(), once(child, 'close')]);
    const { testFiles, nextCursor } = JSON.parse(printed.join(''));
    assert.ok([1, 3].includes(code) && nextCursor && testFiles.next.includes('src/b.test.js'));
    assert.deepEqual(processesIn(repo.root), []);
  });

test("Jest gets a worker for each core, unless the project's config asks for one", async () => {
  const verdictWith = async (jest, isAlone) => {
    const spec = (name) =>
      `const m = require('./${name}.js');\nit('works', () => expect([m.scale(3), !process.argv[1].includes('jest-worker')]).toEqual([6, ${isAlone}]));\n`;
    const files = ['a', 'b'].flatMap((name) => [
      [`src/${name}.js`, scaled(2)],
      [`src/${name}.test.js`, spec(name)],
    ]);
    const manifest = { scripts: { test: 'jest --no-cache' }, jest };
    const { verdict, plainRuns } = await stepsOf(
      installed({ manifest, change: Object.fromEntries(files) }),
    );
    return `${verdict} ${plainRuns}`;
  };
  assert.equal(await verdictWith({ maxWorkers: 1 }, true), 'proven 0');
  assert.equal(await verdictWith({}, os.availableParallelism() === 1), 'proven 0');
});
