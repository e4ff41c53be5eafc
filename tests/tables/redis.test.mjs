// Redis gets a command only once all of it is known, and the guard has allowed it.
import { expect, test, vi } from 'vitest';
import { RedisStream, startsRedis } from '../../src-ts/run/guard/servers/redis.js';

const command = (...words) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join('')}`;

function connection(isAllowed = () => true) {
  const conversation = { state: vi.fn(isAllowed), hear: vi.fn() };
  return { ...conversation, stream: new RedisStream(conversation) };
}

const withAKey = (names) => names.split(/\s+/).flatMap((name) => [name, `${name} a`]);

const COMMANDS = {
  read: [
    ...withAKey(`GET MGET STRLEN EXISTS KEYS SCAN HSCAN TYPE TTL PTTL DBSIZE PING INFO QUIT HELLO AUTH HGET HMGET HGETALL
      HKEYS HVALS HLEN HEXISTS LRANGE LLEN LINDEX SMEMBERS SISMEMBER SCARD ZRANGE ZREVRANGEBYSCORE ZSCORE ZCARD ZCOUNT`),
    'CLIENT SETNAME a',
    'CLIENT SETINFO a',
  ],
  row: withAKey(`SET MSET SETEX PSETEX SETNX DEL UNLINK INCR DECRBY EXPIRE PEXPIRE HSET HMSET HDEL HINCRBY LPUSH RPOP SADD
    SREM ZADD ZREM PUBLISH`),
  begin: ['MULTI'],
  end: ['EXEC', 'DISCARD'],
  session: withAKey('SELECT SWAPDB RESET WATCH'),
  other: [
    'FLUSHALL',
    'GETDEL a',
    'SETBIT a',
    'SELECTS',
    'CLIENT KILL',
    'EVAL get',
    'EVAL set',
    'EVAL multi',
    'EVAL exec',
    'EVAL select',
    'MULTI a',
    'EXEC a',
  ],
};

for (const [kind, lines] of Object.entries(COMMANDS))
  test.for(lines)(`%s is of the kind ${kind}`, (line) => {
    const { stream, state } = connection();
    stream.write(command(...line.split(' ')));
    expect(state.mock.calls).toEqual([[line.replaceAll(' ', '\0'), kind]]);
  });

test('a command is held until its last character, wherever it is cut', () => {
  const whole = command('SET', 'a', 'two\r\nlines of text');
  for (let cut = 0; cut < whole.length; cut++) {
    const { stream } = connection();
    const released = [whole.slice(0, cut), whole.slice(cut)].map((part) => stream.write(part));
    expect(released).toEqual(['', whole]);
  }
});

test('a stopped command becomes an unknown one, and those around it pass', () => {
  const { stream } = connection((_, kind) => kind === 'read');
  const [read, stopped] = [command('GET', 'a'), command('stopped_by_the_guard')];
  expect(stream.write(read + command('FLUSHALL') + read)).toBe(read + stopped + read);
});

test('a reply is heard without the lengths of its values', () => {
  const { stream, hear } = connection();
  stream.hear('*2\r\n$10\r\nprice is$5\r\n$1\r\na\r\n');
  expect(hear.mock.calls).toEqual([['*2\r\nprice is$5\r\na\r\n']]);
});

test('a connection is told by its first line', () => {
  expect(['*12\r\n', 'GET *1\r\n', '*\r\n'].map(startsRedis)).toEqual([true, false, false]);
});
