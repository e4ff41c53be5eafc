// What a missed fault is seen to change, and the inputs that are made up to show it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { withServer } from './support/client.mjs';
import { bystander, DRIVEN, drivenProject, NODE_MODULES, QUICK } from './support/driven.mjs';

const fn = (parameters, body, name = 'f') =>
  `export function ${name}(${parameters}) {\n  ${body}\n}\n`;
const missedIn = ({ faults }) => faults.filter(({ outcome }) => outcome === 'missed');
const missed = async (source, tests, runner = QUICK) =>
  missedIn(await drivenProject(runner, { source, tests }).verify());
const witnesses = (rows) => rows.flatMap(({ witness }) => witness ?? []);
const only = (kinds) => `// dismiss-fault ${kinds}: These are not of interest here.`;

describe('each of the three states, under every runner', () => {
  const source = [
    fn('n', `return n * 2; ${only('arithmetic, number')}`, 'loose'),
    fn('n', 'return n > 100;', 'limit'),
    fn('n', 'if (n === 0) return 0;\n  return n / 10;', 'needless'),
  ].join('');
  const tests = [
    "it('runs', () => same(m.loose(4) === undefined, false));",
    "it('limits', () => same([5, 101].map(m.limit), [false, true]));",
    "it('divides', () => same([m.needless(0), m.needless(1), m.needless(30)], [0, 0.1, 3]));",
  ].join('\n');
  for (const [name, runner] of Object.entries(DRIVEN))
    test(name, async () => {
      const project = drivenProject(runner, { source, tests });
      const rows = missedIn(await project.verify());
      assert.deepEqual(
        rows.map(({ needs, witness, absorbedIn }) => [needs, witness, absorbedIn]),
        [
          ['assertion', { at: 'loose(4)', call: 'loose(4)', real: '8', faulty: '9' }, undefined],
          [
            'input',
            { at: 'limit(100)', call: 'limit(100)', real: 'false', faulty: 'true' },
            undefined,
          ],
          ['input', undefined, `${project.test} › divides`],
        ],
      );
      assert.match(rows[2].hint, /none among \d+ made-up calls/);
    });
});

test('pasting the witnesses ends in a proof', async () => {
  const source = fn('rows', 'return rows.filter((row) => row.open).some((row) => row.total > 50);');
  let tests =
    "it('finds', () => same([m.f([{ open: true, total: 80 }]), m.f([])], [true, false]));";
  let rounds = 0;
  for (let rows; (rows = await missed(source, tests)).length > 0; rounds += 1) {
    assert.ok(rounds < 3 && rows.every(({ witness }) => witness?.call), JSON.stringify(rows));
    for (const { call, real } of witnesses(rows))
      tests += `\nit('pasted', () => same(m.${call}, ${real}));`;
  }
  assert.ok(rounds > 0);
});

test('an input is found for code that runs as its module loads, and for a change that is no switch', async () => {
  const source = (words, call) => `const SMALL = /^(${words})$/;\n${fn('word', `return ${call};`)}`;
  for (const runner of [QUICK, DRIVEN['Vitest 4'], DRIVEN['Jest 30 with SWC']]) {
    const project = drivenProject(runner, {
      before: fn('word', "return word === 'of';"),
      source: source('of|the', 'SMALL.test(word)'),
      tests: "it('knows', () => same([m.f('of'), m.f('cat')], [true, false]));",
    });
    const rows = missedIn(await project.verify()).filter((it) => it.witness?.call === 'f("the")');
    assert.deepEqual([...new Set(rows.map(({ kind }) => kind))].sort(), ['change-undone', 'regex']);
  }
});

describe('a difference that a test could already assert', () => {
  const jest = DRIVEN['Jest 30 with SWC'];
  const cases = {
    'in a small part of a large result that is promised': [
      `export async function f(n) {\n  return { rows: Array(500).fill(1), tax: n / 5 };\n}\n`,
      "it('lists', async () => same((await m.f(40)).rows, Array(500).fill(1)));",
      { at: '(await m.f(40)).tax', real: '8' },
    ],
    'in an error': [
      fn('n', "throw Object.assign(new RangeError('Too many'), { status: 413 });"),
      "it('refuses', () => expect(() => m.f(1)).toThrow());",
      { at: 'the error of m.f(1)', real: 'RangeError { message: "Too many", status: 413 }' },
    ],
    'in an argument': [
      fn('cart', 'cart.total = 7;'),
      "it('sums', () => { const cart = { total: 0 }; same(m.f(cart), undefined); });",
      { at: 'cart after m.f(cart)', real: '{ total: 7 }' },
    ],
    'in a mock that a helper has made': [
      fn('{ store }', "store.save('draft');"),
      "const services = () => ({ store: { save: jest.fn() } });\nit('saves', () => same(m.f(services()), undefined));",
      { at: 'the calls of save', real: '[["draft"]]' },
    ],
    'in a response': [
      fn('req, res', "res.end(JSON.stringify({ state: 'open' }));"),
      `it('answers', async () => {
  const server = require('node:http').createServer(m.f).listen(0);
  const reply = await new Promise((done) => require('node:http').get({ port: server.address().port, path: '/cart', agent: false }, done));
  await new Promise((done) => reply.resume().on('end', () => server.close(done)));
  same(reply.statusCode, 200);
});`,
      { at: 'the response to GET /cart', real: '{ status: 200, body: { state: "open" } }' },
    ],
    'on the page': [
      fn('n', "document.querySelector('p').append(`Total ${n * 3}`);"),
      "it('shows', () => { document.body.innerHTML = '<h1>Cart</h1><p></p>'; m.f(14); same(document.body.textContent.includes('Total'), true); });",
      { at: 'the text of the page', real: 'Total 42' },
      { ...jest, header: `/** @jest-environment jsdom */\n${jest.header}` },
    ],
  };
  for (const [name, [source, tests, wanted, runner = jest]] of Object.entries(cases))
    test(name, async () => {
      const rows = (await missed(source, tests, runner)).filter((it) => it.needs === 'assertion');
      const seen = witnesses(rows).map(({ at, real }) => ({ at, real }));
      assert.ok(
        seen.some(({ at, real }) => at === wanted.at && real === wanted.real),
        JSON.stringify(seen),
      );
    });
});

test('of what differs from run to run, only the type is shown', async () => {
  const source = fn('n', 'return { id: Math.random(), at: new Date(), n };');
  const [{ witness }] = await missed(source, "it('keeps', () => same(m.f(1).n, 1));");
  assert.deepEqual(
    [witness.real, witness.call],
    ['{ id: (any number), at: (any Date), n: 1 }', undefined],
  );
});

test('looking at a value runs no getter and no trap', async () => {
  const tests = `it('sums', () => {
  let runs = 0;
  const cart = { n: 4, get spy() { return runs++; }, trap: new Proxy({}, { ownKeys: () => (runs++, []) }) };
  cart.self = cart;
  same(typeof m.f(cart), 'object');
  same(runs, 0);
});`;
  const rows = await missed(fn('cart', 'return { cart, total: cart.n * 3 };'), tests);
  assert.match(JSON.stringify(witnesses(rows)), /\[Getter\].*\[Proxy\].*\[Circular\]/);
});

test('no value of the environment is shown or stored, nor anything made of one', async () => {
  const secrets = { SHOP_TOKEN: 'tok-51f0c2aa97d3', SHOP_PIN: '739184' };
  const source = fn(
    'n',
    'const { SHOP_TOKEN: token, SHOP_PIN: pin } = process.env;\n  return [`Bearer ${token}`, btoa(token), token.slice(4), pin, n * 2];',
  );
  const project = drivenProject(QUICK, {
    source,
    tests: "it('runs', () => same(typeof m.f(2), 'object'));",
  });
  const answer = await withServer({ env: { ...project.env, ...secrets } }, ({ call }) =>
    call('verify_tests', { cwd: project.root }),
  );
  const stored = path.join(project.root, '.git/automation-coverage');
  const all = [
    JSON.stringify(answer),
    ...fs.readdirSync(stored).map((it) => fs.readFileSync(path.join(stored, it), 'utf8')),
  ];
  assert.doesNotMatch(all.join(), new RegExp(`51f0c2aa97d3|739184|${btoa(secrets.SHOP_TOKEN)}`));
  assert.match(JSON.stringify(witnesses(missedIn(answer))), /Bearer \$SHOP_TOKEN/);
  assert.ok(witnesses(missedIn(answer)).every(({ call }) => call === undefined));
});

test('a made-up input reaches no file, program or server, and may loop without end', async (context) => {
  const { seen, port } = await bystander(context);
  const acts = {
    read: "return fs.readFileSync('private.txt', 'utf8')",
    remove: "fs.rmSync('private.txt')",
    start: "child_process.execSync('touch made')",
    connect: `net.connect(${port}, '127.0.0.1').on('error', () => {})`,
    later: `setTimeout(() => { try { net.connect(${port}, '127.0.0.1'); } catch {} })`,
    leave: 'process.exit(1)',
    spin: 'for (;;);',
  };
  // No fault gets to the act, and the number in the source leads the search straight there.
  const source = Object.entries(acts).map(([name, act]) =>
    fn(
      'n',
      `if (n === 0) return 0;\n  // dismiss-fault: Only the search gets here.\n  if (n === 77) { ${act}; }\n  return n / 10;`,
      name,
    ),
  );
  const tests = Object.keys(acts).map(
    (name) => `it('${name}', () => same([0, 1, 30].map(m.${name}), [0, 0.1, 3]));`,
  );
  const project = drivenProject(QUICK, {
    source: NODE_MODULES + source.join(''),
    tests: tests.join('\n'),
    base: { 'private.txt': 'for no answer', '.automation-coverage.yaml': '' },
  });
  const answer = await project.verify();
  const rows = missedIn(answer);
  assert.deepEqual([rows.length, witnesses(rows), seen], [Object.keys(acts).length, [], []]);
  assert.ok(rows.every(({ hint }) => /made-up calls/.test(hint)));
});
