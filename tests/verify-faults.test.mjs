// Which faults a change gets, as the answer shows them. Each operator has its table in crates/faults.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect, warning } from './support/client.mjs';
import { installed, RUNNERS, shell } from './support/programs.mjs';

const server = await connect();
after(server.close);

const FEE = 'src/fee.ts';
const fee = (body, top = '') => `${top}export function fee(n) {\n  ${body}\n}\n`;
const spec = (got, wanted) => ({
  'src/fee.test.ts': `import { fee } from './fee';\nit('works', () => expect(${got}).toEqual(${wanted}));\n`,
});
const project = (base, change) => installed({ ...RUNNERS.jest, base, change });
const verify = (repo, args) => server.call('verify_tests', { cwd: repo.root, ...args });
const undoing = ({ faults }) => faults.filter(({ kind }) => kind === 'change-undone');

test('a fix is not proven by the tests that missed it, and the plan says that it is unproven', async () => {
  const repo = project(
    { [FEE]: fee('return parseInt(n);'), ...spec("fee('12')", '12') },
    { [FEE]: fee('return parseInt(n, 10);') },
  );
  shell('npx jest --coverage', repo.root);
  const plan = await server.call('generate_test_plan', { cwd: repo.root });
  assert.deepEqual([plan.total, plan.unprovenLines], [0, 1]);
  assert.match(
    plan.summary,
    /Covered but unproven: 1 changed line\. To find out, call check_changes/,
  );

  const { verdict, faults } = await verify(repo);
  assert.deepEqual(
    [verdict, faults[0].kind, faults[0].outcome],
    ['weak', 'change-undone', 'missed'],
  );
  assert.match(faults[0].hint, /the argument `10` changes what `parseInt` does/);

  const refactor = await verify(repo, { refactor: true });
  assert.deepEqual([refactor.verdict, undoing(refactor)], ['proven', []]);
  assert.match(refactor.summary, /as a refactor, it was not tried undone \(1 fault left out\)/);

  repo.write(spec("[fee('12'), fee('0x1f')]", '[12, 0]'));
  assert.equal((await verify(repo)).verdict, 'proven');
});

test('changes that each break the tests alone are also undone together, across files', async () => {
  const files = (key) => ({
    'src/rate.ts': `export const RATE = { ${key}: 2 };\n`,
    [FEE]: fee(`return RATE.${key};`, "import { RATE } from './rate';\n"),
  });
  const answer = await verify(project({ ...files('net'), ...spec('fee()', '2') }, files('gross')));
  assert.deepEqual(
    undoing(answer).map(({ outcome }) => outcome),
    ['missed', 'caught', 'caught'],
  );
  assert.match(answer.faults[0].description, /the changes in all 2 files are undone together/);
});

test('a change that cannot be undone, or parsed, is never a pass by default', async () => {
  const uses = (name) => fee('return ok(n);', `import { ok } from './${name}';\n`);
  const ok = 'export const ok = (n) => n;\n';
  const repo = project(
    { [FEE]: uses('gone'), 'src/lax.ts': ok, ...spec('fee(1)', '1') },
    { [FEE]: uses('lax') },
  );
  const gone = await verify(repo);
  assert.deepEqual(
    [gone.verdict, gone.faults.map(({ outcome }) => outcome)],
    ['incomplete', ['unviable']],
  );
  assert.match(gone.faults[0].hint, /what it imports from `\.\/gone` is gone/);

  const unparsed = await verify(
    project({ [FEE]: 'export function (', ...spec('fee(1)', '1') }, { [FEE]: fee('return n;') }),
  );
  assert.deepEqual([unparsed.verdict, unparsed.counts.caught], ['incomplete', 1]);
  assert.match(unparsed.summary, /`src\/fee.ts` cannot be judged/);
});

test('faults that one assertion would catch have one row', async () => {
  const body = 'return { net: n * 2, tax: n / 5, note: `${n} kg` };';
  const answer = await verify(
    project({}, { [FEE]: fee(body), ...spec('typeof fee(1)', "'object'") }),
  );
  assert.deepEqual(
    answer.faults.map(({ kind, alike }) => [kind, alike]),
    [['value', answer.total - 1]],
  );
  assert.ok(answer.counts.missed > 5);
});

test('a dismissed fault is listed apart, and an unused dismissal is a warning', async () => {
  const guard = 'if (n === 0) return 0;';
  const repo = project(
    {},
    { [FEE]: fee(`${guard}\n  return n * 2;`), ...spec('[fee(0), fee(3)]', '[0, 6]') },
  );
  const [{ file, id, outcome }] = (await verify(repo)).faults;
  assert.equal(outcome, 'missed');

  const entry = (each) => `  - { file: ${file}, id: ${each}, reason: It only saves time }\n`;
  repo.write({
    '.automation-coverage.yaml': `dismissedFaults:\n${entry(id)}${entry('f00000000000')}`,
  });
  const answer = await verify(repo);
  assert.deepEqual(
    [
      answer.verdict,
      answer.counts.dismissed,
      answer.dismissed.map((each) => [each.id, each.reason]),
    ],
    ['proven', 1, [[id, 'It only saves time']]],
  );
  assert.match(answer.summary, /1 fault dismissed/);
  assert.match(warning(answer, 'DISMISSAL_UNUSED').message, /f00000000000/);

  repo.write({
    '.automation-coverage.yaml': `dismissedFaults:\n  - { file: ${file}, id: ${id} }\n`,
  });
  assert.match((await server.error('verify_tests', { cwd: repo.root })).message, /has no `reason`/);
});

test('a file with thousands of faults is a page', async () => {
  const rates = Array.from({ length: 3000 }, (_, n) => `  k${n}: n + 1,\n`).join('');
  const repo = project(
    {},
    {
      [FEE]: fee(`return {\n${rates}};`),
      ...spec('new Set(Object.values(fee(1)))', 'new Set([2])'),
    },
  );
  const { verdict, total, counts, nextCursor } = await verify(repo, { maxFaults: 20 });
  assert.deepEqual(
    [verdict, total, counts.caught, Boolean(nextCursor)],
    ['incomplete', 9001, 20, true],
  );
});
