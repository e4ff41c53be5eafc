// Faults in a test file that stays loaded. Fresh processes are the oracle.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, test } from 'node:test';
import { withServer } from './support/client.mjs';
import {
  PLAIN_RUN_FIRST,
  DOUBLE,
  DRIVEN,
  drivenProject,
  guarded,
  NODE_MODULES,
} from './support/driven.mjs';
import { isAlive, pidsIn, processesIn, until } from './support/processes.mjs';
import { scratch } from './support/repository.mjs';
import { freePort } from './support/stores.mjs';

const [JEST, VITEST] = [DRIVEN['Jest 30 with SWC'], DRIVEN['Vitest 4']];
const NODE = DRIVEN['node:test with CommonJS'];
const edits = ({ faults }) =>
  faults.map(({ symbol, edit, outcome }) => `${symbol} ${edit.replacement} ${outcome}`).sort();

/** Each has a fault that running a test again, as it stands, would get wrong. */
const TRAPS = {
  source: `const LIMIT = 5;
let cached;
export function limit() {
  return LIMIT; // dismiss-fault: Its value has one.
}
export function name() {
  cached ??= 'shop'; // dismiss-fault arithmetic, statement: Its value has one.
  return cached; // dismiss-fault: Its value has one.
}
export function notify(listener) {
  listener();
}
export function first(list) {
  return list.head;
}
export function stable(list) {
  return list.id;
}
export function last(list) {
  return list.tail;
}
`,
  tests: `let calls = 0;
let kept;
it('limits', () => same(m.limit(), 5));
it('names', () => same(m.name(), 'shop'));
it('notifies', () => {
  m.notify(() => calls++);
  same(calls > 0, true);
});
it('takes the first', () => void (kept = m.first({ head: 1 })));
it('has kept it', () => same(kept, 1));
it('notes the id', () => void (kept = m.stable({ id: 1 })));
it('gives the same again', () => same(m.stable({ id: 1 }), kept));
it('takes the last', () => same(m.last({ tail: 1 }) === undefined, false));`,
};
const TRAPPED = [
  'LIMIT 6 caught',
  "first 'wrong' caught",
  "last 'wrong' missed",
  "name 'wrong' caught",
  'notify undefined caught',
  "stable 'wrong' missed",
];

describe(
  'a value at load, a cache, an old call and an order of tests mislead no runner',
  { concurrency: os.availableParallelism() },
  () => {
    for (const name of Object.keys(DRIVEN))
      test(name, async () => {
        const answer = await drivenProject(DRIVEN[name], TRAPS).verify();
        assert.deepEqual(edits(answer), TRAPPED, JSON.stringify(answer));
        const fresh = answer.faults.filter((fault) => fault.fresh);
        assert.deepEqual(fresh, []);
      });
  },
);

describe('a change that can be no switch gets a load of its own', { concurrency: 2 }, () => {
  const before = `export function fee(order) {\n  return order.net;\n}\nexport function tax(order) {\n  return order.net;\n}\n`;
  const source = before
    .replace('fee(order) {\n  return order.net;', 'fee(order, key) {\n  return order[key];')
    .replace('tax(order) {\n  return order.net;', 'tax(order, key) {\n  return order[key];');
  const tests = `it('fee', () => same(m.fee({ net: 1, gross: 2 }, 'gross'), 2));
it('tax', () => same(m.tax({ net: 1 }, 'net'), 1));`;
  for (const name of Object.keys(DRIVEN))
    test(name, async () => {
      const { faults } = await drivenProject(DRIVEN[name], { before, source, tests }).verify();
      const undone = faults.filter(({ kind }) => kind === 'change-undone');
      const outcomes = undone.map(({ line, outcome }) => `${line < 4 ? 'fee' : 'tax'} ${outcome}`);
      assert.deepEqual([...new Set(outcomes)].sort(), ['fee caught', 'tax missed']);
      // The loader of tsx has a thread of its own, which keeps the text that it started with.
      if (!name.includes('tsx'))
        assert.deepEqual(
          faults.filter(({ fresh }) => fresh),
          [],
        );
    });
});

test('a loaded file may use temporary folders of its own, and none is left', async () => {
  const source = `${NODE_MODULES}export function save(folder) {\n  fs.writeFileSync(folder + '/a', 'x'); // dismiss-fault text: One is enough.\n}\n`;
  const tests = `${NODE_MODULES}it('saves', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'saved-'));
  m.save(folder);
  same(fs.readFileSync(folder + '/a', 'utf8'), 'x');
  fs.rmSync(folder, { recursive: true });
});`;
  for (const runner of [VITEST, NODE]) {
    const project = drivenProject(runner, { source, tests });
    const { verdict, faults } = await project.verify();
    assert.deepEqual([verdict, faults.filter(({ fresh }) => fresh)], ['proven', []]);
    assert.deepEqual(
      fs.readdirSync(project.temporary).filter((it) => /^saved/.test(it)),
      [],
    );
  }
});

test('a test may take a global away that our own code uses too', async () => {
  const tests = `it('doubles', () => {
  const { Buffer } = globalThis;
  globalThis.Buffer = undefined;
  const result = m.double(2);
  globalThis.Buffer = Buffer;
  same(result, 4);
});`;
  const { verdict, faults } = await drivenProject(NODE, { source: DOUBLE, tests }).verify();
  assert.deepEqual([verdict, faults[0].fresh], ['proven', undefined]);
});

test('a file that a fault has spoilt is loaded anew, and only that fault takes fresh processes', async () => {
  const source = `export function first() {\n  return 1;\n}\n${DOUBLE}export function idle() {\n  return 3;\n}\n`;
  const tests = `it('starts', () => {
  same(globalThis.isBusy, undefined);
  globalThis.isBusy = true;
  same(m.first(), 1);
  globalThis.isBusy = undefined;
});
it('doubles', () => same([m.double(2), m.idle() > 0], [4, true]));`;
  const { faults } = await drivenProject(NODE, { source, tests }).verify();
  assert.deepEqual(
    faults.map(({ symbol, outcome, fresh }) => `${symbol} ${outcome} ${Boolean(fresh)}`).sort(),
    ['double caught false', 'first caught true', 'idle missed false'],
  );
});

describe('slow tests get further copies of their file', () => {
  const source = `export function sizes() {\n  return [${[...Array(40).keys()]}];\n}\n`;
  const ONE_RUN = 1;
  /** The most processes of runners that were up at once. */
  async function mostCopies(first, manifest) {
    const tests = `${NODE_MODULES}${first}\nit('waits', async () => {
  await new Promise((resolve) => setTimeout(resolve, 100));
  same(m.sizes().length > 0, true);
});`;
    const project = drivenProject(NODE, { source, tests, manifest });
    let most = 0;
    const look = () => {
      const commands = processesIn(project.root);
      most = Math.max(most, commands.filter((it) => it.includes('--test-reporter')).length);
    };
    const timer = setInterval(look, 50);
    const { counts } = await project.verify().finally(() => clearInterval(timer));
    assert.deepEqual([counts.missed, counts.caught], [40, 1]);
    return most;
  }

  test('also where they write a file, since each has its own copy', async () => {
    assert.ok((await mostCopies("fs.writeFileSync(os.tmpdir() + '/lock', '');")) > ONE_RUN);
  });

  test('but not where they listen on a fixed port, or are set to run one at a time', async () => {
    const listens = `net.createServer().listen(${await freePort()}).on('error', String).unref();`;
    const serial = { scripts: { test: 'node --test --test-concurrency=1' } };
    const most = await Promise.all([mostCopies(listens), mostCopies('', serial)]);
    assert.deepEqual(most, [ONE_RUN, ONE_RUN]);
  });
});

describe('both paths agree on every fault', { concurrency: 2 }, () => {
  const files = {
    source: `export function fee(order) {
  if (order.total > 100 && order.isMember) return 0;
  return order.items.filter((item) => item.isHeavy).length;
}
`,
    tests: `it('is free', () => same(m.fee({ total: 200, isMember: true }), 0));
it('counts', () => same(m.fee({ total: 5, items: [{ isHeavy: true }] }), 1));`,
  };
  for (const name of ['Jest 30 with SWC', 'Vitest 4', 'node:test with CommonJS'])
    test(name, async () => {
      const project = drivenProject(DRIVEN[name], files);
      const [warm, fresh] = [await project.verify(), await project.verify({ fresh: true })];
      assert.deepEqual([edits(warm), warm.counts], [edits(fresh), fresh.counts]);
      assert.ok(warm.counts.missed > 3 && warm.counts.caught > 3, warm.summary);
      assert.ok(warm.faults.every((fault) => fault.outcome === 'missed' || !fault.fresh));
    });
});

test('a runaway loop is ended by counting, and an exit by a fresh process', async () => {
  const source = `export function spin(isAsked) {
  if (isAsked) for (;;) Date.now();
}
${guarded('quit', 'process.abort()')}`;
  const tests =
    "it('spins', () => same(m.spin(false), undefined));\nit('quits', () => same(m.quit(false), undefined));";
  for (const runner of [JEST, VITEST, NODE]) {
    const { faults } = await drivenProject(runner, { source, tests }).verify();
    const tried = faults.filter(({ edit }) => edit.replacement === 'true');
    const [quit, spin] = tried.toSorted((a, b) => b.line - a.line);
    assert.deepEqual([quit.fresh, spin.outcome, spin.fresh], ['unsteady', 'timeout', undefined]);
  }
});

test("a fault's timer is still guarded once its test file is over", async () => {
  const later = "setTimeout(() => { try { fs.rmSync('kept.txt'); } catch {} }, 700)";
  const project = drivenProject(JEST, {
    source: NODE_MODULES + guarded('clear', later),
    // Jest takes the longer file first.
    tests: `it('waits to be asked', () => same(m.clear(false), undefined));\n//${' '.repeat(500)}`,
    others: { test: "it('lingers', () => new Promise((resolve) => setTimeout(resolve, 1500)));" },
    manifest: { scripts: { test: 'jest --runInBand --no-cache' } },
    base: { 'kept.txt': 'kept' },
  });
  assert.equal((await project.verify()).verdict, 'weak');
});

test('mocks and snapshots start anew in each pass', async () => {
  for (const [runner, mocks] of [
    [JEST, 'jest'],
    [VITEST, "(await import('vitest')).vi"],
  ]) {
    const project = drivenProject(runner, {
      source: 'export function send(post) {\n  post(1);\n  return 2;\n}\n',
      tests: `const post = ${mocks}.fn();\nit('sends', () => {\n  expect(m.send(post)).toMatchSnapshot();\n  expect(post.mock.calls).toEqual([[1]]);\n});`,
      base: {
        'src/__snapshots__/fee.test.ts.snap': `// ${runner === JEST ? 'Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing' : 'Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html'}\n\nexports[\`sends 1\`] = \`2\`;\n`,
      },
    });
    const { verdict, faults } = await project.verify();
    assert.deepEqual(
      [verdict, faults.length, faults.filter(({ fresh }) => fresh)],
      ['proven', 3, []],
    );
  }
});

describe('a server keeps its runner from one page to the next', () => {
  /** Its test file notes each load that is not guarded, and waits there until `go` exists. The first is such a one. */
  function slowProject(first = '') {
    const [log, go] = ['loads', 'go'].map((name) => path.join(scratch(), name));
    fs.writeFileSync(log, '');
    const wait = `while (!fs.existsSync('${go}')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`;
    const tests = `${NODE_MODULES}${first}fs.appendFileSync('${log}', process.pid + ' ');\n${wait}\nit('doubles', () => same(m.double(2), 4));`;
    const project = drivenProject(VITEST, {
      source: DOUBLE,
      tests,
      base: { 'notes.txt': 'old', ...PLAIN_RUN_FIRST },
    });
    const loads = () => pidsIn(log);
    /** Makes short calls, from a first one on, until the file has begun to load `count` times. */
    async function pageUntil(call, count) {
      let page = {};
      do {
        const args = { cwd: project.root, timeoutMs: 100, cursor: page.nextCursor };
        page = await call('verify_tests', args);
        assert.equal(page.verdict, 'incomplete');
      } while (loads().length < count);
      return page;
    }
    return { ...project, loads, pageUntil, go: () => fs.writeFileSync(go, '') };
  }

  test('so a load that outlasts the call is not begun again', async () => {
    const project = slowProject();
    await project.harmless(async ({ call }) => {
      const page = (args) => call('verify_tests', { cwd: project.root, ...args });
      const first = await project.pageUntil(call, 1);
      const second = await page({ timeoutMs: 100, cursor: first.nextCursor });
      assert.deepEqual([first.verdict, second.verdict], ['incomplete', 'incomplete']);
      project.go();
      const last = await page({ timeoutMs: 600_000, cursor: second.nextCursor });
      assert.deepEqual([last.verdict, project.loads().length], ['proven', 1]);
    });
  });

  test('and ends it for another verification or as it closes, and keeps what the user saved meanwhile', async () => {
    const project = slowProject(
      "if (fs.readFileSync('notes.txt', 'utf8') === 'old') fs.writeFileSync('notes.txt', 'test');\n",
    );
    await withServer({ env: project.env }, async ({ call }) => {
      await project.pageUntil(call, 1);
      project.write({ 'notes.txt': 'mine' });
      await project.pageUntil(call, 2);
      assert.equal(isAlive(project.loads()[0]), false);
    });
    await until(() => !project.loads().some(isAlive), 'its processes have ended');
    assert.equal(fs.readFileSync(path.join(project.root, 'notes.txt'), 'utf8'), 'mine');
  });
});

test('pages in new processes come to the outcomes of one call, also past code that no test runs', async () => {
  const source = `export function idle() {\n  throw new Error();\n}\n${DOUBLE}export function half(n) {\n  return n / 2;\n}\n`;
  const project = drivenProject(JEST, {
    source,
    tests: "it('doubles', () => same([m.double(2), m.half(4) > 0], [4, true]));",
    others: { test: "it('halves', () => same(m.half(2) < 2, true));" },
  });
  const whole = await project.verify();
  let page = await project.verify({ maxFaults: 1 });
  for (let pages = 1; page.nextCursor; pages++) {
    assert.ok(pages < 3);
    page = await project.verify({ maxFaults: 2, cursor: page.nextCursor });
  }
  assert.deepEqual([page.counts, edits(page)], [whole.counts, edits(whole)]);
});
