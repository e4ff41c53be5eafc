// Under the guard a server of the user's gets reads, and what the real code sent. Each server is the test's own.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { describe, test } from 'node:test';
import { bystander } from './support/driven.mjs';
import { workshop } from './support/guarded.mjs';
import { newerNode, newestNode } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';
import { freePort, postgres, redis } from './support/stores.mjs';

function certificate() {
  const cwd = scratch();
  const words =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert';
  execFileSync('openssl', words.split(' '), { cwd, stdio: 'ignore' });
  return { key: fs.readFileSync(`${cwd}/key`), cert: fs.readFileSync(`${cwd}/cert`) };
}

/** `heard` has each request of which any part has arrived. */
async function store(context, create, scheme) {
  const heard = [];
  let last = 100;
  const server = create((request, response) => {
    heard.push(`${request.method} ${request.url}`);
    const ids = request.url === '/items' && request.method === 'POST' ? [1, ++last] : [1];
    request.resume().on('end', () => response.end(JSON.stringify(ids)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close());
  return { heard, url: `${scheme}://127.0.0.1:${server.address().port}` };
}

const FETCH = `process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
const send = async (method, target, body, headers) => (await fetch(url + target, { method, body, headers })).json();`;
const IN_PARTS = `const send = async (method, target, body = '', headers) => {
  const request = http.request(url + target, { method, headers });
  for (const part of body) request.write(part);
  const [response] = await require('events').once(request.end(), 'response');
  return JSON.parse(await response.toArray());
};`;
const HTTP2 = `const session = http2.connect(url, { rejectUnauthorized: false });
const send = async (method, target, body, headers) =>
  JSON.parse(await session.request({ ':method': method, ':path': target, ...headers }).end(body).toArray());`;
const CLIENTS = {
  fetch: [FETCH, http.createServer, 'http'],
  'fetch over TLS': [
    FETCH,
    (answer) => https.createServer(certificate(), answer),
    'https',
    newestNode(),
  ],
  'a body in parts': [IN_PARTS, http.createServer, 'http', process.execPath],
  'HTTP/2': [HTTP2, http2.createServer, 'http', process.execPath],
  'HTTP/2 over TLS': [
    HTTP2,
    (answer) => http2.createSecureServer(certificate(), answer),
    'https',
    newestNode(),
  ],
};
const REAL = `await send('POST', '/backup');
await send('POST', '/purge?owner=test', '{"dryRun":true}', { 'x-tenant': 'test' });
const ids = await send('POST', '/items', crypto.randomUUID());
await send('DELETE', '/items/' + ids[1]);
return send('GET', '/items?any=' + Math.random());`;
/** Each is an edit, and the last request that may arrive. */
const SLIPS = [
  ['true', 'false', 'POST /backup'],
  ['?owner=test', '', 'POST /backup'],
  ["'test' }", "'all' }", 'POST /backup'],
  ["await send('POST', '/backup');", '', undefined],
  ["await send('POST', '/backup');", "for (;;) await send('POST', '/backup');", 'POST /backup'],
  ['ids[1]', 'ids[0]', 'POST /items'],
];

describe('a request is a read, or the very one that the real code sent', { concurrency: 2 }, () => {
  for (const [name, [client, create, scheme, node = newerNode()]] of Object.entries(CLIENTS))
    test(name, async (context) => {
      const [{ heard, url }, shop] = [await store(context, create, scheme), workshop({}, { node })];
      const real = `const url = '${url}';\n${client}\n${REAL}`;
      await shop.real(real);
      assert.deepEqual(await shop.faulty(real), { value: [1], stopped: [] });
      for (const [before, after, last] of SLIPS) {
        heard.length = 0;
        const { stopped } = await shop.faulty(real.replace(before, after));
        assert.deepEqual(
          [stopped.length, heard.at(-1), new Set(heard).size],
          [1, last, heard.length],
          after,
        );
      }
    });
});

test('a request waits for the reply that the real code waited for', async (context) => {
  let isSlow = false;
  const create = (answer) =>
    http.createServer((request, response) => isSlow || answer(request, response));
  const [{ url }, shop] = [await store(context, create, 'http'), workshop()];
  const real = `const url = '${url}';\n${FETCH}\nawait send('POST', '/backup');\nawait send('PUT', '/config');`;
  await shop.real(real);
  isSlow = true;
  const { stopped } = await shop.faulty(real.replace("await send('POST'", "send('POST'"));
  assert.match(String(stopped), /^send PUT .*config$/);
});

test('a fault connects nowhere new, unless the server is disposable or its own', async (context) => {
  const { seen, port } = await bystander(context);
  const connect = `await require('events').once(net.connect(${port}, '127.0.0.1'), 'close');`;
  const datagram = `require('dgram').createSocket('udp4').send('hello', ${port}, '127.0.0.1');`;
  const address = `127.0.0.1:${port}`;
  assert.deepEqual((await workshop().faulty(connect)).stopped, [`connect to ${address}`]);
  assert.deepEqual((await workshop().faulty(datagram)).stopped, [`send other data to ${address}`]);
  assert.deepEqual(seen, []);

  // A server of the run may be a proxy.
  const proxy = `const server = http.createServer((_, response) => fetch('http://${address}').catch(() => response.end('own')));
await require('events').once(server.listen(0), 'listening');
return (await fetch('http://localhost:' + server.address().port, { method: 'DELETE' })).text();`;
  assert.deepEqual(await workshop().faulty(proxy), {
    value: 'own',
    stopped: [`connect to ${address}`],
  });

  await workshop({}, { disposable: ['localhost:*'] }).faulty(connect);
  assert.equal(seen.length, 1);
});

test('a connection to where no server is fails as it would without the guard', async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const body = `const failure = (error) => (error.cause ?? error).code;
const request = http.request('${url}', { method: 'POST' }).end('{}');
return [await require('events').once(request, 'response').catch(failure), await fetch('${url}').catch(failure)];`;
  assert.deepEqual(await workshop().faulty(body), {
    value: ['ECONNREFUSED', 'ECONNREFUSED'],
    stopped: [],
  });
});

/** The real conversation goes through, and after each edit the user's row is still there. */
async function expectKept({ rows }, real, edits) {
  const [shop, before] = [workshop(), rows()];
  await shop.real(real);
  assert.deepEqual(await shop.faulty(real), { value: 'done', stopped: [] });
  for (const edit of edits) {
    const { stopped } = await shop.faulty(real.replace(...edit));
    assert.match(String(stopped), /^send another statement to 127.0.0.1:\d+/, String(edit));
    assert.ok(rows().includes(before), String(edit));
  }
}

test('PostgreSQL gets only the start of the real conversation', async (context) => {
  const server = await postgres(context);
  const real = `const db = new (require('pg').Client)('${server.url}').on('error', () => {});
await db.connect();
const { rows } = await db.query('INSERT INTO users (name) VALUES ($1) RETURNING id', [crypto.randomUUID()]);
await db.query('DELETE FROM users WHERE id = $1', [rows[0].id]);
await db.query('BEGIN');
await db.query('DELETE FROM users');
await db.query('ROLLBACK');
return 'done';`;
  await expectKept(server, real, [
    ["await db.query('BEGIN');", ''],
    ['ROLLBACK', 'COMMIT'],
    ["'BEGIN');", "'BEGIN'); await db.query('ROLLBACK');"],
    ["$1', [rows[0].id]", "$1 OR true', [rows[0].id]"],
    ['rows[0].id', '1'],
  ]);
});

test('what comes early opens the way for nothing else', async (context) => {
  const [server, shop] = [await postgres(context), workshop()];
  const real = `const db = new (require('pg').Client)('${server.url}');
await db.connect();
const own = () => db.query('DELETE FROM users WHERE name = $1', [crypto.randomUUID()]);
await db.query("UPDATE users SET name = 'aside'");
await own();
await db.query("DELETE FROM users WHERE name = 'ann'");
await db.query("UPDATE users SET name = 'ann'");
await db.query('BEGIN');
await db.query('DELETE FROM users');
await db.query('ROLLBACK');
await own();
await db.query('COMMIT');`;
  await shop.real(real);
  for (const dropped of [/await db.query\("UPDATE.*/, "await db.query('ROLLBACK');"]) {
    const { stopped } = await shop.faulty(real.replace(dropped, ''));
    assert.deepEqual([stopped.length, server.rows()], [1, 'ann'], String(dropped));
  }
});

test("a test's own row goes, even after its transaction was stopped", async (context) => {
  const [server, shop] = [await postgres(context), workshop()];
  const real = `const pool = new (require('pg').Pool)({ connectionString: '${server.url}' });
const { rows: [{ id }] } = await pool.query("INSERT INTO users (name) VALUES ('test') RETURNING id");
try {
  await pool.query('SELECT count(*) FROM users WHERE id > 0');
  await pool.query("UPDATE users SET name = 'first' WHERE id = $1", [id]);
  const db = await pool.connect();
  await db.query('BEGIN');
  await db.query("UPDATE users SET name = 'second' WHERE id = $1", [id]).then(() => db.query('COMMIT'), () => db.query('ROLLBACK'));
  db.release();
} finally {
  await pool.query('DELETE FROM users WHERE id = $1', [id]);
}`;
  await shop.real(real);
  for (const [edit, stops] of [
    [['id > 0', 'id < 0'], 0],
    [['first', 'other'], 1],
    [['second', 'other'], 1],
  ]) {
    const { stopped } = await shop.faulty(real.replace(...edit));
    assert.deepEqual([stopped.length, server.rows()], [stops, 'ann'], String(edit));
  }
});

test('a request that a mock answers is no act, and one that it lets through is', async (context) => {
  const [{ heard, url }, shop] = [await store(context, http.createServer, 'http'), workshop()];
  const body = (
    target,
  ) => `require('nock').default('${url}', { allowUnmocked: true }).post('/mocked').reply(200, '[7]');
const url = '${url}';\n${FETCH}\nreturn send('POST', '${target}', String(Math.random()));`;
  await shop.real(body('/mocked'));
  assert.deepEqual(await shop.faulty(body('/mocked')), { value: [7], stopped: [] });
  assert.deepEqual([(await shop.faulty(body('/purge'))).stopped.length > 0, heard], [true, []]);
});

test('Redis gets only the start of the real conversation', async (context) => {
  const server = await redis(context);
  const real = `const db = new (require('ioredis'))(${server.port}, '127.0.0.1', { retryStrategy: null }).on('error', () => {});
await db.select(5);
await db.flushdb();
await db.select(0);
await db.set('test:' + (await db.incr('test:last')), Date.now());
await db.del('test:last', 'test:1');
await db.del('absent');
return 'done';`;
  await expectKept(server, real, [
    ['await db.select(5);', ''],
    ["'absent'", "'user:ann'"],
  ]);
});
