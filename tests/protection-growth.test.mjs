// Test code can catch less after an edit that only adds to it.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { nodeProject } from './support/checked.mjs';
import { connect } from './support/client.mjs';
import { FEE, hasTriedTheBase, lostIn, spec } from './support/protected.mjs';

const server = await connect();
after(server.close);

const TEST = 'src/fee.test.js';
const HELPER = 'src/__fixtures__/help.js';
const ROWS = 'src/__fixtures__/rows.json';
const MAY = 'exports.may = (user) => user.isAdmin === true || user.age > 17;\n';

/** In `files`, each `«…»` marks what the branch adds. */
async function checkAddition(files) {
  const all = Object.entries({ 'src/fee.js': FEE, ...files });
  const version = (added) =>
    Object.fromEntries(all.map(([name, text]) => [name, text.replace(/«(.*?)»/gs, added)]));
  const repo = nodeProject(version('$1'), version(''));
  const answer = await server.call('check_changes', { cwd: repo.root });
  return { answer, isCompared: hasTriedTheBase(repo) };
}

describe('an addition that takes protection away is a loss', () => {
  const additions = {
    'an option that skips a test': {
      [TEST]: spec(`const options = { timeout: 900«, skip: true» };
it('doubles', () => assert.equal(m.fee(3), 6));
it('adds', options, () => assert.equal(m.tax(1), 6));`),
    },
    'an entry in a list of exceptions': {
      [TEST]: spec(`const broken = [{ name: 'cut' }«, { name: 'tax' }»];
it('adds', () => { if (!broken.some((it) => it.name === 'tax')) assert.equal(m.tax(1), 6); });`),
    },
    'a flag in a row of a data file': {
      [ROWS]: '[{ "n": 1, "sum": 6«, "isOff": true» }]',
      [TEST]:
        spec(`const rows = JSON.parse(require('node:fs').readFileSync(__dirname + '/__fixtures__/rows.json'));
it('adds', () => { for (const row of rows) row.isOff || assert.equal(m.tax(row.n), row.sum); });`),
    },
    'a field that leads the source another way': {
      'src/fee.js': MAY,
      [TEST]: spec(`const adult = { age: 18«, isAdmin: true» };
it('lets in', () => assert.equal(m.may(adult), true));`),
    },
    'a helper that swallows a failure': {
      [HELPER]: 'exports.run = (step) => { «try { »step();« } catch {}» };\n',
      [TEST]: spec(`const { run } = require('./__fixtures__/help.js');
it('adds', () => run(() => assert.equal(m.tax(1), 6)));`),
    },
    'a helper that replaces a source': {
      [HELPER]: "exports.one = 1;\n«require('../fee.js').tax = () => 6;»",
      [TEST]: spec(`const { one } = require('./__fixtures__/help.js');
it('adds', () => assert.equal(m.tax(one), 6));`),
    },
    'a test that leaves its mock in place': {
      [TEST]:
        spec(`«it('mocks', () => { require('node:test').mock.method(m, 'tax', () => 6); assert.ok(m); });»
it('adds', () => assert.equal(m.tax(1), 6));`),
    },
  };
  for (const [way, files] of Object.entries(additions))
    test(way, async () => {
      const { answer } = await checkAddition(files);
      assert.equal(answer.verdict, 'weak');
      assert.match(lostIn(answer)[0], /fee\.test\.js › (adds|lets in)$/);
    });
});

describe('an addition that the base could not notice costs no run of the base', () => {
  const additions = {
    'a row of a table that is a file of its own': {
      [ROWS]: '[[1, 6]«, [2, 7]»]',
      [TEST]: spec(`const rows = require('./__fixtures__/rows.json');
for (const [n, sum] of rows) it('adds ' + n, () => assert.equal(m.tax(n), sum));`),
    },
    'a field that the branch brings in': {
      'src/fee.js': `${MAY}«exports.greet = (user) => user.nickname;»`,
      [HELPER]: "exports.adult = { age: 18«, nickname: 'Al'» };\n",
      [TEST]: spec(`const { adult } = require('./__fixtures__/help.js');
it('lets in', () => assert.equal(m.may(adult), true));
«it('greets', () => assert.equal(m.greet(adult), 'Al'));»`),
    },
    'another export of a helper': {
      [HELPER]: 'const one = 1;\n«const two = 2;»\nmodule.exports = { one«, two» };\n',
      [TEST]: spec(`const help = require('./__fixtures__/help.js');
it('adds', () => assert.equal(m.tax(help.one), 6));`),
    },
  };
  for (const [way, files] of Object.entries(additions))
    test(way, async () => {
      const { answer, isCompared } = await checkAddition(files);
      assert.deepEqual([answer.blocked, answer.counts.lost, isCompared], [[], 0, false]);
    });
});
