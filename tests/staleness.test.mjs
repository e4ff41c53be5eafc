// A report is evidence only for the text, the tests and the project that it was written for.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, warning } from './support/client.mjs';
import { installed, newerNode, RUNNERS, shell } from './support/programs.mjs';
import { repository, scratch } from './support/repository.mjs';

const server = await connect();
after(server.close);

const FEE = 'src/fee.js';
const fee = (rate) => `exports.fee = function fee(weight) {\n  return weight * ${rate};\n};\n`;
const TEST = "const { fee } = require('./fee');\nit('runs', () => fee(1));\n";
const covering = (file) => `SF:${file}\nDA:1,1\nDA:2,1\nend_of_record\n`;
/** File times advance in ticks of a few milliseconds. */
const nextTick = () => sleep(25);
const gaps = ({ root }) => server.call('coverage_gaps', { cwd: root });
const evidence = async (repo) =>
  Object.fromEntries((await gaps(repo)).gaps.map((gap) => [gap.file, gap.evidence]));
const project = (change, base) =>
  repository({ base: { 'package.json': { scripts: { test: 'jest' } }, ...base }, change });

async function report(repo, files = { 'coverage/lcov.info': covering(FEE) }) {
  repo.write(files);
  await nextTick();
}

const REPLACEMENTS = {
  stashed: (repo) => repo.git('stash'),
  restored: (repo) => repo.git('restore', FEE),
  'moved back from a copy': ({ root }) => fs.renameSync(`${root}/fee.bak`, `${root}/${FEE}`),
};
for (const [how, replace] of Object.entries(REPLACEMENTS))
  test(`a source that was ${how} after the run is stale`, async () => {
    const repo = project({ [FEE]: fee(2) });
    repo.write({ 'fee.bak': fee(2), [FEE]: fee(3) });
    await report(repo);
    assert.deepEqual(await evidence(repo), { [FEE]: 'measured' });
    replace(repo);
    assert.deepEqual(await evidence(repo), { [FEE]: 'stale' });
  });

test("a fresh clone with CI's report, and a change of owner or rights, stay current", async () => {
  const repo = project({ [FEE]: fee(2), 'src/fee.test.js': TEST });
  // A file's clock lags git's, so a report that is written at once can seem older than the commit.
  await nextTick();
  await report(repo);
  const root = path.join(scratch(), 'clone');
  repo.git('clone', '.', root);
  fs.cpSync(`${repo.root}/coverage`, `${root}/coverage`, {
    recursive: true,
    preserveTimestamps: true,
  });
  for (const file of ['coverage/lcov.info', FEE]) fs.chmodSync(path.join(repo.root, file), 0o600);
  for (const each of [{ root }, repo]) {
    const answer = await gaps(each);
    assert.deepEqual([answer.patch.pct, answer.warnings], [100, []]);
  }
});

test('a report is stale for a file once a test that bears on it has changed', async () => {
  const named = async (edit) => {
    const repo = project(
      { [FEE]: fee(2), 'src/fee.test.js': TEST, 'src/prices.test.js': TEST },
      { 'src/other.test.js': "it('stands alone', () => {});\n" },
    );
    await nextTick();
    await report(repo);
    edit(repo);
    const { patch, warnings } = await gaps(repo);
    return [patch.pct, ...warnings.map(({ message }) => /since `(.*?)`/.exec(message)[1])];
  };
  const skipped = { 'src/fee.test.js': TEST.replace('it(', 'it.skip(') };
  assert.deepEqual(await named((repo) => repo.write(skipped)), [0, 'src/fee.test.js']);
  assert.deepEqual(await named((repo) => repo.commit(skipped)), [0, 'src/fee.test.js']);
  for (const text of [null, "it('loads nothing', () => {});\n"])
    assert.deepEqual(await named((repo) => repo.commit({ 'src/prices.test.js': text })), [
      0,
      'src/prices.test.js',
    ]);
  assert.deepEqual(await named((repo) => repo.write({ 'src/other.test.js': '' })), [100]);
});

test('so it is once their data or a caller has, and not for another source', async () => {
  const base = {
    'src/cases.json': '[1]',
    'src/cart.js': "module.exports = require('./fee');\n",
    'src/tax.js': '',
    'jest.config.js': 'module.exports = {};\n',
    'src/cart.test.js':
      "require('./cases.json'); require('./cart'); require('./tax'); it('runs', () => {});\n",
  };
  for (const [file, expected] of [
    ['src/cases.json', 'stale'],
    ['src/cart.js', 'stale'],
    ['jest.config.js', 'stale'],
    ['src/tax.js', 'measured'],
  ]) {
    const repo = project({ [FEE]: fee(2) }, base);
    await nextTick();
    await report(repo);
    repo.write({ [file]: base[file] });
    assert.equal((await evidence(repo))[FEE], expected, file);
  }
});

test('a deleted test is named although its folder is left, empty', async () => {
  const lone = 'test/prices/fee.test.js';
  const repo = project({
    [FEE]: fee(2),
    'src/fee.test.js': TEST,
    [lone]: TEST.replace('./', '../../src/'),
  });
  await nextTick();
  await report(repo);
  fs.rmSync(path.join(repo.root, lone));
  assert.ok(warning(await gaps(repo), 'REPORT_STALE').message.includes(lone));
});

test('a test that git never knew, and that is gone, is missed', async () => {
  const repo = project({ [FEE]: fee(2) });
  repo.write({ 'src/fee.test.js': TEST });
  await report(repo);
  repo.write({ 'src/fee.test.js': null });
  assert.deepEqual(await evidence(repo), { [FEE]: 'stale' });
});

test("the record of a mock, or one without lines, is not the file's", async () => {
  const repo = project({
    [FEE]: fee(2),
    'src/page.test.mjs': `import { mock, test } from 'node:test';
mock.module('./fee.js', { namedExports: { fee: () => 1 } });
const { fee } = await import('./fee.js');
test('shows', () => void fee());\n`,
    'coverage/.keep': '',
  });
  const flags =
    '--experimental-test-module-mocks --experimental-test-coverage --test-reporter=lcov';
  shell(
    `"${newerNode()}" --test ${flags} --test-reporter-destination=coverage/lcov.info`,
    repo.root,
  );
  assert.match(warning(await gaps(repo), 'REPORT_STALE').message, /mocked module/);
  repo.write({ 'coverage/lcov.info': `SF:${FEE}\nend_of_record\n` });
  assert.deepEqual(await evidence(repo), { [FEE]: 'stale' });
});

test('a missing report comes with its likely cause', async () => {
  const repo = installed({
    manifest: RUNNERS.vitest.manifest,
    change: { 'src/a.js': 'run();\n', 'src/a.test.js': "throw new Error('Fails');\n" },
  });
  const cause = async () => warning(await gaps(repo), 'NO_REPORT').message;
  assert.match(await cause(), /Vitest writes none when a test fails/);
  repo.write({ 'coverage/index.html': '' });
  assert.match(await cause(), /only a page or a summary/);
});

test('a report away from its project is credited to that project, or to none', async () => {
  const LIB = 'libs/a/src/index.js';
  const credited = async (files, base = {}) => {
    const repo = project(
      { [LIB]: fee(2), 'src/index.js': fee(3) },
      { 'nx.json': {}, 'libs/a/project.json': {}, ...base },
    );
    await report(repo, files);
    const answer = await gaps(repo);
    const measured = answer.gaps.filter((gap) => gap.evidence === 'measured');
    return [...measured.map(({ file }) => file), warning(answer, 'REPORT_PATHS_AMBIGUOUS')?.code];
  };
  const entry = covering('src/index.js');
  const writesTo = (folder) => ({
    'libs/a/jest.config.js': `module.exports = { coverageDirectory: '../../${folder}' };\n`,
  });
  const [toLibrary, toNone] = [[LIB, undefined], ['REPORT_PATHS_AMBIGUOUS']];
  assert.deepEqual(await credited({ 'coverage/libs/a/lcov.info': entry }), toLibrary);
  assert.deepEqual(await credited({ 'coverage/libs/a/lcov.info': covering(LIB) }), toLibrary);
  assert.deepEqual(await credited({ 'coverage/a/lcov.info': entry }), toLibrary);
  assert.deepEqual(
    await credited({ 'coverage/x/lcov.info': entry }, writesTo('coverage/x')),
    toLibrary,
  );
  assert.deepEqual(
    await credited({ 'coverage/lcov.info': entry }, writesTo('coverage')),
    toLibrary,
  );
  assert.deepEqual(await credited({ 'coverage/x/lcov.info': entry }), toNone);
  assert.deepEqual(await credited({ 'coverage/lcov.info': entry + entry }), toNone);
  assert.deepEqual(await credited({ 'coverage/lcov.info': entry }), ['src/index.js', undefined]);
});
