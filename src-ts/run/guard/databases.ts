// SQLite opens its files outside `fs`, so each driver is given the path of a private copy.
import { pathToFileURL } from 'node:url';
import { loadBeside } from '../../home.js';
import { orders } from '../orders.js';
import { pathIn } from '../plain.js';
import { noteRead } from '../reads.js';
import { beforeFirstPass, isArmed } from '../warm/arming.js';
import { quietly, wrap, type Call } from '../wrap.js';
import { pathFor } from './files/private.js';
import { keepForPasses, View } from './files/view.js';
import { stop } from './stop.js';

type Class = new (...args: unknown[]) => object;
interface Driver {
  Database?: Class;
  DatabaseSync?: Class;
  Statement?: Class;
  Backup?: Class;
}

const NAMES_A_FILE =
  /(?<=(?:^|;|\*\/|--.*\n)\s*)(ATTACH\s+(?:DATABASE\s+)?|VACUUM\s+(?:\S+\s+)?INTO\s+)('(?:[^']|'')*'(?!\s*\|)|"[^"]*")?/gi;
const LOGS = ['-wal', '-journal', '-shm'];

function privateDatabase(given: unknown): unknown {
  const name = pathIn(given) ?? '';
  if (/^(file:)?(:memory:|\?|$)|^file:.*[?&](mode=memory|vfs=memdb)/.test(name)) return given;
  const [, inUri, query = ''] = /^file:(?:\/\/[^/]*)?([^?#]*)(.*)/.exec(name) ?? [];
  const named = inUri === undefined ? name : decodeURIComponent(inUri);
  noteRead(named, 'content');
  // SQLite keeps its logs beside the file that a link leads to.
  const file = new View().resolve(named);
  const path = pathFor(file, 'write');
  if (!orders.isGuarded) return given;
  for (const log of LOGS) pathFor(file + log, 'write');
  if (!isArmed())
    beforeFirstPass.push(() => ['', ...LOGS].forEach((log) => keepForPasses(file + log)));
  return inUri === undefined ? path : pathToFileURL(path).href + query;
}

function privateStatement(sql: unknown): unknown {
  if (typeof sql !== 'string' || !/attach|vacuum/i.test(sql)) return sql;
  return sql.replace(NAMES_A_FILE, (all, command: string, literal?: string) => {
    if (literal === undefined)
      return orders.isGuarded ? stop('open a SQLite file that a statement computes') : all;
    const path = String(privateDatabase(literal.slice(1, -1).replaceAll("''", "'")));
    return orders.isGuarded ? `${command}'${path.replaceAll("'", "''")}'` : all;
  });
}

/** An addon's methods cannot be replaced, so each object gets its own in front of them. */
function guardMethods(database: object): void {
  // The addon of better-sqlite3 is asked for a backup with the file in third place.
  const changes = [
    ['exec', 0, privateStatement],
    ['prepare', 0, privateStatement],
    ['backup', 2, privateDatabase],
  ] as const;
  for (const [name, place, change] of changes) {
    const method = (database as Record<string, Call | undefined>)[name];
    if (!method) continue;
    const value = function (this: unknown, ...args: unknown[]): unknown {
      return method.apply(
        this,
        args.map((arg, at) => (at === place ? change(arg) : arg)),
      );
    };
    Object.defineProperty(database, name, { value, writable: true, configurable: true });
  }
}

function guardDriver(driver: Driver): void {
  const changes = [
    ['Database', 0, privateDatabase],
    ['DatabaseSync', 0, privateDatabase],
    // These two are sqlite3's, and take the database first.
    ['Statement', 1, privateStatement],
    ['Backup', 1, privateDatabase],
  ] as const;
  for (const [name, place, change] of changes) {
    const original = driver[name];
    if (!original) continue;
    driver[name] = new Proxy(original, {
      construct(target, args: unknown[], made) {
        const used = args.map((arg, at) => (at === place ? change(arg) : arg));
        const object = Reflect.construct(target, used, made) as object;
        if (place === 0) guardMethods(object);
        return object;
      },
    });
  }
}

function builtInSqlite(): Driver {
  try {
    return quietly(() => loadBeside('node:sqlite') as Driver);
  } catch {
    // Node 20 has none.
    return {};
  }
}

export const isSqliteAddon = (file: string): boolean =>
  /[\\/](better|node)_sqlite3\.node$|[\\/]better-sqlite3[\\/]/.test(file);

export function guardDatabases(): void {
  const builtIn = builtInSqlite();
  guardDriver(builtIn);
  wrap(builtIn, 'backup', (proceed, [database, file, ...rest]) =>
    proceed(database, privateDatabase(file), ...rest),
  );
  wrap(process, 'dlopen', (proceed, args) => {
    const result = proceed(...args);
    if (isSqliteAddon(String(args[1]))) guardDriver((args[0] as { exports: Driver }).exports);
    return result;
  });
}
