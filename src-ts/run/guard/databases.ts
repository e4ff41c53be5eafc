// SQLite opens its files outside `fs`. A fault that picks another database is stopped as it opens it.
import { loadBeside } from '../../home.js';
import { pathIn } from '../plain.js';
import { noteRead } from '../reads.js';
import { wrap, wrapClass } from '../wrap.js';
import { beforeChange } from './changes.js';

function beforeOpening(args: unknown[]): unknown[] {
  const name = pathIn(args[0]) ?? '';
  const isInMemory = /:memory:|mode=memory/.test(name);
  if (isInMemory) return args;
  const file = name.replace(/^file:([^?]*).*/, '$1');
  beforeChange(file, 'use');
  if (file) noteRead(file, 'content');
  return args;
}

/** Loading it warns that it is experimental, which is for the project's own code to be told. */
function builtInSqlite(): object | undefined {
  const emitWarning = Object.getOwnPropertyDescriptor(process, 'emitWarning') ?? {};
  process.emitWarning = (): void => undefined;
  try {
    return loadBeside('node:sqlite') as object;
  } catch {
    // Node 20 has none.
    return undefined;
  } finally {
    Object.defineProperty(process, 'emitWarning', emitWarning);
  }
}

export function guardDatabases(): void {
  wrapClass(builtInSqlite() ?? {}, 'DatabaseSync', beforeOpening);
  // The addons of better-sqlite3 and sqlite3 both export this class.
  wrap(process, 'dlopen', (proceed, args) => {
    const result = proceed(...args);
    if (/sqlite/i.test(String(args[1])))
      wrapClass((args[0] as { exports: object }).exports, 'Database', beforeOpening);
    return result;
  });
}
