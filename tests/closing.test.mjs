// Every weak verdict can be closed: the test that a person would write for such code proves it.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { nodeProject, scaled, tests } from './support/checked.mjs';
import { connect } from './support/client.mjs';
import { DRIVEN, drivenProject } from './support/driven.mjs';
import { installed, RUNNERS } from './support/programs.mjs';

const server = await connect();
after(server.close);
const check = (repo) => server.call('check_changes', { cwd: repo.root });
const proven = (source, body, change, base) =>
  nodeProject(
    { 'src/fee.js': source, 'src/fee.test.js': tests('./fee.js', body), ...change },
    base,
  );

test('a fault that crashes one test file is not missed because another passes, in check as in verify', async () => {
  const repo = proven(
    "const { object } = require('./schema.js');\nexports.schema = object({ id: { parse: String } });\n",
    "assert.deepEqual(m.schema.parse({ id: 7 }), ['7'])",
    { 'src/other.test.js': tests('./fee.js', "assert.equal(typeof m.schema, 'object')") },
    {
      'src/schema.js':
        'exports.object = (fields) => ({ parse: (it) => Object.entries(fields).map(([key, field]) => field.parse(it[key])) });\n',
    },
  );
  const checked = await check(repo);
  const fresh = await server.call('verify_tests', { cwd: repo.root, fresh: true });
  assert.deepEqual([checked.verdict, checked.counts], ['no-faults', fresh.counts]);
  assert.deepEqual([checked.counts.unviable, checked.counts.missed], [1, 0]);
});

test('a function that runs from its text in another context has run', async () => {
  const repo = proven(
    "const { elsewhere } = require('./run.js');\nexports.fee = (n) => elsewhere((x) => x * 2, n);\n",
    'assert.equal(m.fee(3), 6)',
    {},
    {
      'src/run.js':
        "exports.elsewhere = (work, n) => require('node:vm').runInNewContext(`(${work})(${n})`);\n",
    },
  );
  assert.equal((await check(repo)).verdict, 'proven');
});

test('code that a compiler plugin needs as it is written is still tried', async () => {
  const plugin = `export default { plugins: [{ name: 'words', enforce: 'pre', transform(code, id) {
  if (!id.endsWith('fee.ts')) return;
  if (/word\\([^']/.test(code)) throw new Error('word takes a literal');
  return code.replace(/word\\(('\\w*')\\)/g, '$1.toUpperCase()');
} }] };`;
  const repo = installed({
    ...RUNNERS.vitest,
    base: { 'vitest.config.js': plugin, 'src/pages/a.ts': 'export default 1;\n' },
    change: {
      'src/fee.ts': "export const greet = () => word('hello');\n",
      'src/fee.test.ts': `${RUNNERS.vitest.header}import { greet } from './fee';\nit('greets', () => expect(greet()).toBe('HELLO'));\n`,
    },
  });
  const { verdict, counts } = await check(repo);
  assert.deepEqual([verdict, counts.caught], ['proven', 2]);
});

describe('a fault that fails the run and no single test is caught by the test that came to it', () => {
  for (const name of ['Vitest 4', 'node:test with CommonJS'])
    test(name, async () => {
      const repo = drivenProject(DRIVEN[name], {
        before: 'export function fire(send) {\n  send();\n}\n',
        source: 'export function fire(send) {\n  send().catch(() => {});\n}\n',
        tests: `it('outlives a failed send', () => {
  let sent = 0;
  m.fire(() => (sent++, Promise.reject(new Error('Down'))));
  same(sent, 1);
});
it('waits', () => new Promise((done) => setTimeout(done, 20)));`,
      });
      const undone = (await repo.verify()).faults.find(({ kind }) => kind === 'change-undone');
      assert.equal(undone.caughtBy, `${repo.test} › outlives a failed send`);
    });
});

test('undoing a change brings back the files that the branch deletes', async () => {
  const { header } = RUNNERS.vitest;
  const spec = (wanted) =>
    `${header}import { label } from './label';\nit('labels', () => expect(label(2)).${wanted});\n`;
  const repo = installed({
    ...RUNNERS.vitest,
    base: {
      'src/old/frame.ts':
        "import { EOL } from 'node:os';\nimport type { Text } from './types';\nimport mark from './mark';\nexport const frame = (text: Text) => mark + text + EOL;\n",
      'src/old/mark.ts': "export default '#';\n",
      'src/label.ts':
        "import { frame } from './old/frame';\nexport const label = (n) =>\n  frame(n);\n",
    },
    change: {
      'src/old/frame.ts': null,
      'src/old/mark.ts': null,
      'src/label.ts':
        'export const label = (n) =>\n  // dismiss-fault argument, value, wrapper: Only the change is of interest.\n  String(n);\n',
      'src/label.test.ts': spec('toMatch(/^#?2\\s*$/)'),
    },
  });
  const [{ faults }] = (await check(repo)).workItems;
  assert.deepEqual(
    faults.map(({ kind, outcome }) => `${kind} ${outcome}`),
    ['change-undone missed'],
  );
  repo.write({ 'src/label.test.ts': spec("toBe('2')") });
  assert.equal((await check(repo)).verdict, 'proven');
});

test('a line that cannot run here is closed by dismissing its faults, or the line itself', async () => {
  const source = (comment) => `exports.separator = () => {
  // dismiss-fault condition, comparison: It holds only on another platform.
  if (process.platform === 'other') {
    console.warn('Another platform');
    ${comment}
    return ';';
  }
  return ':';
};\n`;
  const repo = proven(source(''), "assert.equal(m.separator(), ':')");
  assert.equal((await check(repo)).workItems[0].unrunLines, '4, 6');
  repo.write({ 'src/fee.js': source('// dismiss-fault value: It runs only there.') });
  const { verdict, workItems } = await check(repo);
  assert.deepEqual([verdict, workItems], ['proven', []]);
});

test('a committed file in `lib` is no build of a script that has its name', async () => {
  const repo = nodeProject(
    { 'bin/cli.js': "process.exitCode = require('../lib/cli.js').scale(process.argv.length);\n" },
    {
      'lib/cli.js': scaled(2),
      'test/cli.test.js': tests('../lib/cli.js', 'assert.equal(m.scale(3), 6)'),
    },
  );
  const { blocked, workItems } = await check(repo);
  assert.deepEqual([blocked, workItems[0].sourceFile], [[], 'bin/cli.js']);
});
