// What a pass claims: the tests pass, no logic went unjudged, and what the branch exempts is said first.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { idsOf, nodeProject, scaled, tests } from './support/checked.mjs';
import { cli, connect, warning } from './support/client.mjs';
import { installed, RUNNERS } from './support/programs.mjs';

const server = await connect();
after(server.close);
const check = (repo, args) => server.call('check_changes', { cwd: repo.root, ...args });
const EXACT = 'assert.equal(m.scale(3), 6)';
const SETTLED = { 'src/fee.js': scaled(2), 'src/fee.test.js': tests('./fee.js', EXACT) };

describe('a branch on which the tests fail is failing, whatever it changes', () => {
  const read = (file) => `require('node:fs').readFileSync(${file}, 'utf8')`;
  const base = {
    ...SETTLED,
    'src/rates.json': '{"vat":20}',
    'src/rates.test.js': tests('./rates.json', 'assert.equal(m.vat, 20)'),
    'NOTES.md': 'Use `scale`.',
    'notes.test.js': tests('node:os', `assert.match(${read("'NOTES.md'")}, /scale/)`),
    'views/mail.txt': 'Hello',
    'mail.test.js': tests(
      'node:os',
      `assert.equal(${read("['vie' + 'ws', 'mail' + '.txt'].join('/')")}, 'Hello')`,
    ),
  };
  const changes = {
    'a deleted source': [{ 'src/fee.js': null }, 'src/fee.test.js'],
    'a moved source': [{ 'src/fee.js': null, 'lib/fee.js': scaled(2) }, 'src/fee.test.js'],
    'broken JSON': [{ 'src/rates.json': '{"vat":' }, 'src/rates.test.js'],
    'a new test': [{ 'new.test.js': tests('node:os', 'assert.ok(m.absent)') }, 'new.test.js'],
    'prose that a test names': [{ 'NOTES.md': 'Nothing.' }, 'notes.test.js'],
    'data that no text names': [{ 'views/mail.txt': 'Bye' }, 'mail.test.js'],
  };
  for (const [name, [change, broken]] of Object.entries(changes))
    test(name, async () => {
      const { verdict, blocked } = await check(nodeProject(change, base));
      assert.deepEqual([verdict, blocked[0]?.testFiles], ['failing', [broken]]);
    });

  test('a generator that the test command starts', async () => {
    const manifest = { name: 'shop', scripts: { test: 'node scripts/make.js && node --test' } };
    const tools = { 'scripts/make.js': "require('./names.js');", 'scripts/names.js': '' };
    const repo = nodeProject(
      { 'scripts/names.js': 'throw 1;' },
      { ...SETTLED, ...tools, 'package.json': manifest },
    );
    assert.equal((await check(repo)).verdict, 'setup-required');
  });

  test('and other prose runs no test', async () => {
    const { verdict, testFiles } = await check(nodeProject({ 'README.md': 'A shop.' }, base));
    assert.deepEqual([verdict, testFiles.run], ['no-faults', 0]);
  });

  for (const runner of ['jest', 'vitest'])
    test(`a file without a test, under ${runner}`, async () => {
      const repo = installed({ ...RUNNERS[runner], change: { 'src/a.test.ts': 'export {};\n' } });
      assert.equal((await check(repo)).verdict, 'failing');
    });
});

test('a program without an extension is code, and a test that starts it proves it', async () => {
  const repo = nodeProject({
    'cli/charge': '#!/usr/bin/env -S node\nconsole.log(process.argv[2] * 2);\n',
  });
  assert.deepEqual(idsOf(await check(repo)), ['unit:cli/charge']);
  const printed = "String(m.execFileSync(process.execPath, ['cli/charge', '3']))";
  repo.write({ 'cli.test.js': tests('node:child_process', `assert.equal(${printed}, '6\\n')`) });
  assert.equal((await check(repo)).verdict, 'proven');
});

test('logic in wiring gets faults, and logic in another language is no pass', async () => {
  const wiring =
    "const { createPlugin } = require('core');\nexports.plugin = createPlugin({ cards: (all) => all.map(String).sort() });\n";
  const manifest = {
    name: 'shop',
    backstage: { role: 'frontend-plugin' },
    scripts: { test: 'node --test' },
  };
  const repo = nodeProject({ ...SETTLED, 'src/plugin.js': wiring }, { 'package.json': manifest });
  assert.deepEqual(idsOf(await check(repo)), ['unit:src/plugin.js']);
  repo.write({ 'src/plugin.js': null, 'src/fee.py': 'def fee(n):\n    return n * 2\n' });
  const answer = await check(repo);
  assert.deepEqual(
    [answer.verdict, answer.nextStep.includes('coverage.ignore')],
    ['incomplete', true],
  );
});

test("a product's own `expect` asserts nothing, in its own file or in the test", async () => {
  const source =
    "exports.expect = function expect(ok) {\n  if (!ok) throw new Error('Unexpected');\n};\nexports.open = (text) => exports.expect(text === '(');\n";
  const repo = nodeProject({
    'src/parse.js': source,
    'src/parse.test.js': tests('./parse.js', "m.expect(m.open('(') === undefined)"),
  });
  assert.equal((await check(repo)).counts.caught, 0);
});

describe('a branch that exempts its own code says so first', () => {
  const CODE = 'exports.allow = (user) => user.isAdmin || user.isOwner;\n';
  const changes = {
    '`coverage.ignore`': { '.automation-coverage.yaml': "coverage:\n  ignore: ['src/auth.js']\n" },
    '`.gitattributes`': { '.gitattributes': 'src/auth.js linguist-generated\n' },
    "a generator's banner": { 'src/auth.js': `/** @generated */\n${CODE}` },
    'a coverage ignore comment': { 'src/auth.js': `/* istanbul ignore file */\n${CODE}` },
    'a blanket dismissal': { 'src/auth.js': `// Stryker disable all\n${CODE}` },
    'dismissing every fault of its change': {
      'src/auth.js': `// dismiss-fault operand, value, fallback: None matters.\n${CODE}`,
    },
  };
  for (const [means, change] of Object.entries(changes))
    test(means, async () => {
      const answer = await check(nodeProject({ 'src/auth.js': CODE, ...change }));
      assert.ok(
        answer.summary.startsWith(
          `Exempted by this branch: \`src/auth.js\`, by ${means}. No faults`,
        ),
        answer.summary,
      );
      assert.equal(warning(answer, 'EXEMPTED_BY_BRANCH').file, 'src/auth.js');
    });

  test('in every format, and not where the base had that already', async () => {
    const change = { 'src/auth.js': CODE, ...changes['`coverage.ignore`'] };
    const { root } = nodeProject(change);
    for (const words of [
      'check',
      'check --format markdown',
      'check --format github',
      'verify',
      'gaps',
    ])
      assert.match(
        cli(root, ...words.split(' ')).stdout.replace(/^#.*\s*/, ''),
        /^.*exempted.by/i,
        words,
      );
    assert.match(cli(root, 'check', '--format', 'html').stdout, /class="verdict">Exempted by/);
    const settled = nodeProject({ 'src/auth.js': CODE.replace('||', '&&') }, change);
    assert.deepEqual((await check(settled)).warnings, []);
  });

  for (const script of ['node --test --test-name-pattern=other', 'echo Passed'])
    test(`the test script \`${script}\``, async () => {
      const repo = nodeProject(
        { 'package.json': { name: 'shop', scripts: { test: script } } },
        SETTLED,
      );
      assert.match(
        (await check(repo)).summary,
        /^Exempted by this branch: .*`package.json`, by a test script/,
      );
    });

  test('a test command that leaves a test out', async () => {
    const manifest = { name: 'shop', scripts: { test: 'node --test other.test.js' } };
    const repo = nodeProject(
      { 'package.json': manifest },
      { ...SETTLED, 'other.test.js': tests('node:os', 'assert.ok(m)') },
    );
    assert.match(
      (await check(repo)).summary,
      /^Exempted by this branch: `src.fee.test.js`, by a new test command/,
    );
  });
});
