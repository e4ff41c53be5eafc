// A native addon works on the disk and the network without Node, so it cannot be given a private copy.
// A guarded run may call one with anything but a file or a server of the user's.
import { loadBeside } from '../../home.js';
import { orders } from '../orders.js';
import { dirname, isOfProject } from '../plain.js';
import { quietly, wrap, wrapClass } from '../wrap.js';
import { isSqliteAddon } from './databases.js';
import { View } from './files/view.js';
import { adoptIfNew, isOwnFile } from './made.js';
import { isRunnersOwnWork } from './programs/kinds.js';
import { refuseIfSealed } from './seal.js';
import { isDisposable } from './servers/addresses.js';
import { noteSharedByTests } from './sharing.js';
import { noteEffect, shown, stop } from './stop.js';

/** These only read, compile or watch. */
const TOOLS =
  /[\\/@-](swc|rollup|rolldown|rspack|oxc|oxide|lightningcss|unrs|resolver|fsevents|watcher|isolated.vm)[\\/._-]/i;
const SERVER =
  /^\w+:\/\/(?:[^@/]*@)?([^/?]*)|^([\w.-]+:\d{2,5})(?:[/,]|$)|\b(?:host|dbname|dsn|server)=/i;
const MOST_PATH_CHARS = 1024;
const DEEPEST_OPTION = 3;

function textsIn(value: unknown, depth: number): string[] {
  if (typeof value === 'string') return value.length < MOST_PATH_CHARS && value ? [value] : [];
  if (typeof value !== 'object' || !value || ArrayBuffer.isView(value) || depth === 0) return [];
  const fields = Object.values(Object.getOwnPropertyDescriptors(value));
  return fields.flatMap((field) => textsIn(field.value, depth - 1));
}

function usersFileIn(text: string): string | undefined {
  if (/[\0\n]/.test(text)) return undefined;
  const view = new View();
  const file = view.resolve(text);
  const couldBeMade =
    /[\\/]|\w\.[a-z]\w{0,6}$/.test(text) && view.stat(dirname(file))?.isDirectory();
  if (!couldBeMade && !view.stat(file)) return undefined;
  adoptIfNew(file);
  return isOwnFile(file) || !isOfProject(file) ? undefined : file;
}

function check(args: unknown[]): void {
  refuseIfSealed();
  for (const text of textsIn(args, DEEPEST_OPTION + 1)) {
    const path = text.replace(/^(file|sqlite):(\/\/)?([^?]*).*/, '$3');
    const [address, inUrl, server = inUrl] = SERVER.exec(path) ?? [];
    const file = address ? undefined : usersFileIn(path);
    if (file === undefined && (!address || isDisposable(server ?? ''))) continue;
    if (!orders.isGuarded) noteEffect('file', file && shown(file));
    else if (file) stop(`hand ${shown(file)} to a native addon`);
    else stop(`have a native addon connect to ${server ?? 'a server'}`, { server });
  }
}

/** An addon's own properties mostly cannot be replaced, so its exports are copied. */
function guarded(exported: unknown, depth: number): unknown {
  if (typeof exported === 'function')
    return new Proxy(exported, {
      apply(target, self, args: unknown[]): unknown {
        check(args);
        return Reflect.apply(target, self, args);
      },
      construct(target, args: unknown[], made) {
        check(args);
        return withGuardedMethods(Reflect.construct(target, args, made) as object, target);
      },
    });
  const isPlain = Boolean(exported) && Object.getPrototypeOf(exported) === Object.prototype;
  if (!isPlain || depth === 0) return exported;
  const fields = Object.getOwnPropertyDescriptors(exported);
  for (const field of Object.values(fields))
    if ('value' in field) field.value = guarded(field.value, depth - 1);
  return Object.defineProperties({}, fields);
}

/** A method that a subclass has replaced is left to it. */
function withGuardedMethods(object: object, { prototype }: { prototype?: unknown }): object {
  for (const [name, field] of Object.entries(Object.getOwnPropertyDescriptors(Object(prototype)))) {
    const isMethod = typeof field.value === 'function' && name !== 'constructor';
    if (isMethod && Reflect.get(object, name) === field.value)
      Reflect.defineProperty(object, name, {
        ...field,
        value: guarded(field.value, 0),
        enumerable: false,
      });
  }
  return object;
}

export function guardAddons(): void {
  wrapClass(
    quietly(() => loadBeside('node:wasi') as object),
    'WASI',
    (args) => {
      const { preopens = {} } = Object(args[0]) as { preopens?: object };
      if (!isRunnersOwnWork()) check(Object.values(preopens));
      return args;
    },
  );
  wrap(process, 'dlopen', (proceed, args) => {
    const [result, file] = [proceed(...args), String(args[1])];
    if (TOOLS.test(file.split('node_modules').at(-1) ?? '') || isSqliteAddon(file)) return result;
    noteSharedByTests();
    const module = args[0] as { exports: unknown };
    module.exports = guarded(module.exports, 2);
    return result;
  });
}
