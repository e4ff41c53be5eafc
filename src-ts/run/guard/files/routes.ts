// Sends every call that names a file through the run's view.
import fs from 'node:fs';
import v8 from 'node:v8';
import { orders } from '../../orders.js';
import { basename, dirname, join, pathIn, plain, realPath } from '../../plain.js';
import { wrap, type Call } from '../../wrap.js';
import { isOwnFile, noteMade, TEMPORARY } from '../made.js';
import { refuseIfSealed } from '../seal.js';
import { planCopy } from './copy.js';
import { planAllForms, planCallbackForm, planWaitingForm, type Plan } from './forms.js';
import { originalOf } from './layer.js';
import { planListing, planOpenFolder } from './listing.js';
import { isDiskReal, pathFor, type Intent } from './private.js';
import { View } from './view.js';

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_EXCL } = fs.constants;
const NAME_CHARS = 'abcdefghijklmnopqrstuvwxyz0123456789';
const { random } = Math;

const optionsIn = (given: unknown): { flag?: unknown; recursive?: unknown } =>
  Object(given) as object;

function byFlags(flags: unknown): Intent {
  const writes =
    typeof flags === 'number'
      ? flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND)
      : typeof flags === 'string' && /[wa+]/.test(flags);
  const isExclusive = typeof flags === 'number' ? flags & O_EXCL : String(flags).includes('x');
  if (!writes) return 'read';
  return isExclusive ? 'make' : 'write';
}

const removal = ([, options]: unknown[]): Intent[] => [
  optionsIn(options).recursive ? 'clear' : 'remove',
];

const writing = ([, , options]: unknown[]): Intent[] => [byFlags(optionsIn(options).flag ?? 'w')];

/** For each function, what it does with each of its first arguments. */
const INTENTS: Record<string, (Intent | undefined)[] | ((args: unknown[]) => Intent[])> = {
  access: ['read'],
  stat: ['read'],
  statfs: ['read'],
  lstat: ['look'],
  readlink: ['look'],
  readFile: ([, options]) => [byFlags(optionsIn(options).flag)],
  writeFile: writing,
  appendFile: writing,
  truncate: ['write'],
  copyFile: ['read', 'write'],
  mkdir: ([, options]) => [optionsIn(options).recursive ? 'makeAll' : 'make'],
  symlink: [undefined, 'make'],
  // A write to the new name would change the old one too.
  link: ['move', 'make'],
  rename: ['move', 'move'],
  unlink: ['remove'],
  rm: removal,
  rmdir: removal,
  chmod: ['touch'],
  chown: ['touch'],
  utimes: ['touch'],
  lchmod: ['move'],
  lchown: ['move'],
  lutimes: ['move'],
};

/** An error must name the path that the caller knows. */
function renamed(error: unknown, pairs: [given: string, used: string][]): unknown {
  const fields = Object(error) as Record<string, unknown>;
  for (const key of ['message', 'stack', 'path', 'dest'])
    for (const [given, used] of pairs)
      if (typeof fields[key] === 'string')
        Reflect.set(
          fields,
          key,
          fields[key].replaceAll(used, () => given),
        );
  return error;
}

function translated(args: unknown[], intents: (Intent | undefined)[]): Plan | undefined {
  const pairs: [string, string][] = [];
  const used = args.map((arg, at) => {
    const [intent, given] = [intents[at], pathIn(arg)];
    if (!intent || given === undefined) return arg;
    const path = pathFor(given, intent);
    if (path !== given) pairs.push([given, path]);
    return path === given ? arg : path;
  });
  return pairs.length > 0 ? { args: used, error: (error) => renamed(error, pairs) } : undefined;
}

function giving(result: (value: unknown) => unknown, plan: Plan | undefined): Plan | undefined {
  return plan && { ...plan, result };
}

const asOriginal = (path: unknown): unknown => (typeof path === 'string' ? originalOf(path) : path);
const planRead = (args: unknown[]): Plan | undefined => translated(args, ['read']);
const planRealPath = (args: unknown[]): Plan | undefined => giving(asOriginal, planRead(args));

function planTemporaryFolder(args: unknown[]): Plan | undefined {
  refuseIfSealed();
  const prefix = pathIn(args[0]);
  if (prefix === undefined || !isDiskReal()) return undefined;
  const folder = new View().resolve(dirname(`${prefix}X`));
  const noting = (value: unknown): unknown => {
    const path = pathIn(value) ?? (value as { path: string }).path;
    noteMade({ temporary: join(folder, basename(path)) });
    return value;
  };
  const isAsOnDisk = realPath(dirname(`${prefix}X`)) === folder;
  if (isAsOnDisk && folder === TEMPORARY) return { args, result: noting };
  if (isAsOnDisk && isOwnFile(folder)) return undefined;
  const letters = Array.from({ length: 6 }, () => NAME_CHARS[Math.floor(random() * 36)]);
  const name = prefix + letters.join('');
  if (pathFor(name, 'make') === name) return undefined;
  return { now: () => (fs.mkdirSync(name, 0o700), name) };
}

/** From Node 24 on. */
function planDisposableFolder(args: unknown[]): Plan | undefined {
  const plan = planTemporaryFolder(args);
  if (!plan || !('now' in plan)) return plan;
  const now = (): object => {
    const path = String(plan.now());
    const remove = (): void => fs.rmSync(path, { recursive: true, force: true });
    return { path, remove, [Symbol.dispose]: remove, [Symbol.asyncDispose]: remove };
  };
  return { now };
}

/** A descriptor that is only for reading can still change the rights and times of its file. */
const readOnly = new Map<unknown, string>();
const BY_DESCRIPTOR = ['chmod', 'chown', 'utimes'] as const;

function planOpen(args: unknown[]): Plan | undefined {
  const [intent, given] = [byFlags(args[1]), pathIn(args[0])];
  const plan = translated(args, [intent]);
  if (!orders.isGuarded || given === undefined) return plan;
  const file = intent === 'read' ? given : undefined;
  const result = (opened: unknown): unknown => {
    const descriptor = typeof opened === 'number' ? opened : (opened as { fd: number }).fd;
    if (file === undefined) readOnly.delete(descriptor);
    else readOnly.set(descriptor, file);
    for (const name of file === undefined || typeof opened === 'number' ? [] : BY_DESCRIPTOR)
      wrap(opened as object, name, (_, rest) => (fs.promises[name] as Call)(file, ...rest));
    return opened;
  };
  return { args, ...plan, result };
}

export function guardFiles(): void {
  for (const [name, intents] of Object.entries(INTENTS))
    planAllForms(name, (args) => {
      const plan = translated(args, Array.isArray(intents) ? intents : intents(args));
      return name === 'mkdir' ? giving(asOriginal, plan) : plan;
    });
  planAllForms('open', planOpen);
  planAllForms('cp', planCopy);
  planAllForms('mkdtemp', planTemporaryFolder);
  planAllForms('mkdtempDisposable', planDisposableFolder);
  if (!orders.isGuarded) return;

  planAllForms('readdir', (args) => planListing(args) ?? planRead(args));
  planAllForms('opendir', (args) => planOpenFolder(args) ?? planRead(args));
  planWaitingForm(fs.realpathSync, 'native', planRealPath);
  planCallbackForm(fs.realpath, 'native', planRealPath);
  planAllForms('realpath', planRealPath);
  for (const name of BY_DESCRIPTOR) {
    const byPath = fs[`${name}Sync`] as Call;
    planAllForms(`f${name}`, ([descriptor, ...rest]) =>
      readOnly.has(descriptor)
        ? { now: () => byPath(readOnly.get(descriptor), ...rest) }
        : undefined,
    );
  }
  for (const name of ['existsSync', 'watch', 'watchFile', 'unwatchFile', 'openAsBlob'])
    planWaitingForm(fs, name, planRead);
  planWaitingForm(fs.promises, 'watch', planRead);
  planWaitingForm(process, 'loadEnvFile', ([file = '.env']) => planRead([file]));
  planWaitingForm(v8, 'writeHeapSnapshot', (args) => translated(args, ['write']));
  planWaitingForm(process.report, 'writeReport', (args) => translated(args, ['write']));
  planWaitingForm(process, 'chdir', planRead);
  wrap(process, 'cwd', () => originalOf(plain.cwd()));
}
