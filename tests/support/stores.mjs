// A real PostgreSQL and a real Redis on loopback, each started for one test and holding a row of the user's.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { until } from './processes.mjs';

const DEBIAN = '/usr/lib/postgresql';
const PASSWORD = 'only-for-tests';

function program(name) {
  const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN) : [];
  const folders = [
    ...versions.map((each) => `${DEBIAN}/${each}/bin`),
    ...process.env.PATH.split(path.delimiter),
  ];
  const found = folders.map((folder) => path.join(folder, name)).find(fs.existsSync);
  assert.ok(found, `These tests need \`${name}\`, from PostgreSQL or Redis.`);
  return found;
}

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function keepUp(context, child, cleanUp) {
  context.after(async () => {
    child.kill('SIGINT');
    await once(child, 'exit');
    cleanUp?.();
  });
}

export async function postgres(context) {
  // It refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const [folder, port] = [fs.mkdtempSync(path.join(os.tmpdir(), 'postgres-')), await freePort()];
  fs.chmodSync(folder, 0o777);
  fs.writeFileSync(`${folder}/password`, PASSWORD);
  const options = { ...user, cwd: folder, stdio: 'ignore' };
  execFileSync(
    program('initdb'),
    ['-NU', 'ann', '-A', 'scram-sha-256', '--pwfile=password', 'data'],
    options,
  );
  const server = spawn(
    program('postgres'),
    ['-FD', 'data', '-h', '127.0.0.1', '-p', port, '-k', ''],
    options,
  );
  keepUp(context, server, () => fs.rmSync(folder, { recursive: true }));
  const url = `postgres://ann:${PASSWORD}@127.0.0.1:${port}/postgres`;
  const ask = (sql) => spawnSync(program('psql'), [url, '-XAtc', sql], { encoding: 'utf8' });
  await until(() => ask('SELECT 1').status === 0, 'PostgreSQL is up');
  ask(
    "CREATE TABLE users (id serial PRIMARY KEY, name text UNIQUE); INSERT INTO users (name) VALUES ('ann')",
  );
  return { url, port, rows: () => ask('SELECT name FROM users ORDER BY id').stdout.trim() };
}

export async function redis(context) {
  const port = await freePort();
  const words = ['--bind', '127.0.0.1', '--port', port, '--save', ''];
  keepUp(context, spawn(program('redis-server'), words, { stdio: 'ignore', cwd: os.tmpdir() }));
  const ask = (...command) =>
    spawnSync(program('redis-cli'), ['-p', port, ...command], { encoding: 'utf8' });
  await until(() => ask('SET', 'user:ann', '1').stdout.startsWith('OK'), 'Redis is up');
  return {
    port,
    rows: () => ask('KEYS', '*').stdout.trim(),
    valueOf: (key) => ask('GET', key).stdout.trim(),
  };
}
