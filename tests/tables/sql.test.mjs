// The guard lets a fault send any statement that counts as a read, so each doubt must give another kind.
import { expect, test } from 'vitest';
import { isRollback, kindOf } from '../../src-ts/run/guard/servers/sql.js';

const HARMLESS_CALLS =
  `select from join where and or not in on as any all exists values over using by count sum min max
  avg coalesce lower upper cast now version varchar numeric`.split(/\s+/);

const STATEMENTS = {
  read: [
    ...HARMLESS_CALLS.map((name) => `SELECT ${name}(1)`),
    'SELECT * FROM users;',
    '  show timezone ',
    "SELECT'a'",
    'SELECT COUNT (*), current_schema() FROM users WHERE id IN (1)',
    "SELECT 'a; drop()', 'it''s; so', ''",
    'SELECT offset_of, intox, xinto FROM users',
  ],
  row: ['INSERT INTO users VALUES (1)', 'update users set a = 1', 'DELETE FROM xselect, selectx'],
  begin: ['BEGIN', 'START  TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY'],
  end: ['COMMIT', 'rollback;', 'END'],
  session: [
    'SET search_path = test',
    'DISCARD ALL',
    'PREPARE a AS SELECT 1',
    'LISTEN a',
    'SELECT 1; RESET ALL',
    'CREATE TEMP TABLE a ()',
    'CREATE  LOCAL  TEMP TABLE a ()',
    'CREATE GLOBAL  TEMP TABLE a ()',
    "SELECT set_config('a', 'b', false)",
    'BEGIN; DELETE FROM users',
    'SELECT 1; START TRANSACTION',
  ],
  other: [
    'SELECT purge ()',
    'SELECT count(purge())',
    'SELECT discount(1)',
    'SELECT counter(1)',
    'SELECT "count"(1)',
    'SELECT * INTO copy FROM users',
    'SELECT 1; DELETE FROM users',
    'SELECT 1 -- xbegin beginx',
    'SELECT 1 /* a */',
    'SELECT $$ a $$',
    'SELECT $tag$ a $tag$',
    "SELECT E'\\''",
    'INSERT INTO copy SELECT * FROM users',
    'WITH gone AS (DELETE FROM users) SELECT 1',
    'EXPLAIN ANALYZE SELECT 1',
    'EXPLAIN ANALYZE DELETE FROM users',
    'DO begin',
    'COMMIT PREPARED a',
    'DO commit',
    'beginning',
    'selection',
    'deletion',
  ],
};

for (const [kind, statements] of Object.entries(STATEMENTS))
  test.for(statements)(`%s is of the kind ${kind}`, (sql) => expect(kindOf(sql)).toBe(kind));

test.for([
  ['rollback', true],
  ['  ROLLBACK  ;  ', true],
  ['ROLLBACK TO saved', false],
  ['DELETE FROM users; ROLLBACK', false],
])('%s is a rollback: %s', ([sql, expected]) => expect(isRollback(sql)).toBe(expected));
