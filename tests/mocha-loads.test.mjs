// Mocha loads all test files in one process, so the load of one may bear on the faults of another.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DOUBLE, drivenProject, QUICK } from './support/driven.mjs';

const SIZE = 'export function size() {\n  return 3;\n}\n';
const DOUBLES = "it('doubles', () => same(m.double(2), 4));";

const rowsOf = ({ faults }) =>
  faults.map(({ symbol, outcome, fresh }) => `${symbol} ${outcome} ${fresh ?? 'warm'}`).sort();

/** The other file is loaded first, and its tests are not asked for. */
async function rowsBeside(other, files) {
  const project = drivenProject(QUICK, { ...files, others: { 'src/earlier': other } });
  return rowsOf(await project.verify({ testFiles: [project.test] }));
}

test('a fault that throws inside a `describe` does not spoil the later reloads', async () => {
  const source = `${SIZE}${DOUBLE}`;
  const tests = `describe('fees', () => {
  same(m.size(), 3);
  it('runs', () => same(m.double(2) === undefined, false));
});`;
  const rows = rowsOf(await drivenProject(QUICK, { source, tests }).verify());
  assert.deepEqual(rows, ['double missed warm', 'size caught warm']);
});

test('a fault that only the load of another file gets to needs no fresh process', async () => {
  const other = "const size = m.size();\nit('has a size', () => same(size, 3));";
  assert.deepEqual(await rowsBeside(other, { source: SIZE + DOUBLE, tests: DOUBLES }), [
    'double caught warm',
    'size not-reached warm',
  ]);
});

const LEFT_FOR_THE_TEST = {
  'a global that another file sets': {
    other: 'globalThis.size = m.size();',
    seen: 'globalThis.size',
  },
  'what another file puts into a shared module': { other: 'm.kept = m.size();', seen: 'm.kept' },
  'what its own source does only on the first load': {
    once: 'process.env.SIZE ??= size(); // dismiss-fault: It is no part of this.\n',
    seen: 'Number(process.env.SIZE)',
  },
};

for (const [title, { other = '', once = '', seen }] of Object.entries(LEFT_FOR_THE_TEST))
  test(`a test still catches a fault in ${title}`, async () => {
    const rows = await rowsBeside(`${other}\nit('passes', () => {});`, {
      source: SIZE + once,
      tests: `it('has a size', () => same(${seen}, 3));`,
    });
    assert.match(rows.join(), /^size caught (unsteady|noReload)$/);
  });
