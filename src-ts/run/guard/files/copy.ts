// `fs.cp` in a guarded run. Node's own walks the disk natively, so ours is made of calls that go through the view.
import fs from 'node:fs';
import path from 'node:path';
import { orders } from '../../orders.js';
import { dirname, isAbsolute, isWithin, join, pathIn } from '../../plain.js';
import type { Plan } from './forms.js';
import { pathFor } from './private.js';

type Options = Omit<fs.CopyOptions, 'filter'> & { filter?: (from: string, to: string) => unknown };
/** It yields what the filter says, which may be a promise, and is given the answer. */
type Copying = Generator<unknown, void, unknown>;

const resolve = path.resolve.bind(path);
/** Taken once the guard is up, and before a test can put a spy in their place. */
let guarded = fs;

function fail(code: string, message: string): never {
  throw Object.assign(new Error(`cp returned ${code} (${message})`), { code, syscall: 'cp' });
}

function copyLink(from: string, to: string, options: Options, existing?: fs.Stats): void {
  const target = guarded.readlinkSync(from);
  if (existing?.isSymbolicLink()) guarded.unlinkSync(to);
  const isKept = options.verbatimSymlinks === true || isAbsolute(target);
  guarded.symlinkSync(isKept ? target : resolve(dirname(from), target), to);
}

function copyFile(from: string, to: string, options: Options, existing?: fs.Stats): void {
  if (existing && options.force === false) {
    if (options.errorOnExist) fail('ERR_FS_CP_EEXIST', `${to} already exists`);
    return;
  }
  if (existing) guarded.unlinkSync(to);
  guarded.copyFileSync(from, to, options.mode);
  const { atime, mtime } = guarded.statSync(from);
  if (options.preserveTimestamps) guarded.utimesSync(to, atime, mtime);
}

function* copy(from: string, to: string, options: Options): Copying {
  if (options.filter && !(yield options.filter(from, to))) return;
  const stat = options.dereference ? guarded.statSync : guarded.lstatSync;
  const [stats, existing] = [stat(from), stat(to, { throwIfNoEntry: false })];
  if (existing && existing.isDirectory() !== stats.isDirectory()) {
    const code = stats.isDirectory() ? 'ERR_FS_CP_DIR_TO_NON_DIR' : 'ERR_FS_CP_NON_DIR_TO_DIR';
    fail(code, `cannot overwrite ${to} with ${from}`);
  }
  if (
    resolve(from) === resolve(to) ||
    (stats.isDirectory() && isWithin(resolve(from), resolve(to)))
  )
    fail('ERR_FS_CP_EINVAL', `cannot copy ${from} into itself`);
  if (stats.isDirectory() && !options.recursive)
    fail('ERR_FS_EISDIR', `${from} is a directory (not copied)`);
  guarded.mkdirSync(stats.isDirectory() ? to : dirname(to), { recursive: true });
  if (stats.isSymbolicLink()) copyLink(from, to, options, existing);
  else if (!stats.isDirectory()) copyFile(from, to, options, existing);
  else {
    for (const name of guarded.readdirSync(from))
      yield* copy(join(from, name), join(to, name), options);
    if (!existing) guarded.chmodSync(to, stats.mode);
  }
}

export function keepGuardedCalls(): void {
  guarded = { ...fs };
}

export function planCopy([source, target, options]: unknown[]): Plan | undefined {
  const [from, to] = [pathIn(source), pathIn(target)];
  if (from === undefined || to === undefined) return undefined;
  if (!orders.isGuarded) return void pathFor(to, 'write');
  const copying = copy(from, to, Object(options) as Options);
  return {
    now() {
      for (let step = copying.next(); !step.done;) step = copying.next(step.value);
    },
    async later() {
      for (let step = copying.next(); !step.done;) step = copying.next(await step.value);
    },
  };
}
