// Generates programs of file operations, for a tree in which most names are taken by something.
import fs from 'node:fs';
import path from 'node:path';
import { write } from './repository.mjs';

const NAMES = [
  'a',
  'b',
  'd',
  'd/a',
  'd/e',
  'd/e/a',
  'n',
  'n/a',
  'n/m',
  'to-a',
  'to-d',
  'to-d/a',
  'to-d/e/../b',
  'to-n',
  'empty',
  'é f',
];

export function plant(root) {
  write(root, { a: 'A', b: 'B', 'd/a': 'DA', 'd/e/a': 'DEA', 'é f': 'É' });
  fs.mkdirSync(path.join(root, 'empty'));
  for (const name of ['a', 'd', 'n']) fs.symlinkSync(name, path.join(root, `to-${name}`));
}

/** Each is the name of a function of `fs`, and its arguments. `P` and `Q` are two paths. */
const CALLS = [
  "writeFile P, 'new'",
  "writeFile P, 'only', { flag: 'wx' }",
  "appendFile P, '+'",
  'truncate P, 1',
  "copyFile 'd/e/a', Q",
  'mkdir P',
  'mkdir P, { recursive: true }',
  'rename P, Q',
  'rename P, Q',
  'symlink P, Q',
  'link P, Q',
  'unlink P',
  'rmdir P',
  'rm P, { force: true }',
  'rm P, { recursive: true }',
  'chmod P, 0o750',
  'utimes P, 5, 5',
  "readFile P, 'utf8'",
  'readdir P',
  'access P',
  'readlink P',
];
const OTHERS = [
  "fs.cpSync('d', 'n/copy', { recursive: true })",
  "await fs.promises.cp('b', 'empty/b', { filter: async () => true })",
  "{ const fd = fs.openSync(P, 'r+'); fs.writeSync(fd, '!'); fs.closeSync(fd); }",
  "{ const fd = fs.openSync('b', 'r'); fs.fchmodSync(fd, 0o700); fs.closeSync(fd); }",
  "{ const file = await fs.promises.open('b'); await file.chmod(0o740); await file.close(); }",
  "await require('stream/promises').finished(fs.createWriteStream(P).end('stream'))",
  "fs.renameSync(P, path.join(own, 'moved')), fs.renameSync(path.join(own, 'moved'), 'back')",
  "fs.symlinkSync(path.resolve(P), own + '/link'), fs.writeFileSync(own + '/link', 'through')",
  "fs.rmdirSync(fs.mkdtempSync('d/temporary-'))",
  "process.chdir(P), fs.writeFileSync('inside', path.relative(home, process.cwd())), process.chdir(home)",
  'return path.relative(home, fs.realpathSync.native(P))',
  'return (await Array.fromAsync(await fs.promises.opendir(P))).map((each) => each.name).sort()',
  'return fs.existsSync(P)',
  "return child_process.spawnSync('rm', ['-rf', P]).status",
  "return child_process.spawnSync('mv', [P, Q]).status",
  "child_process.execFileSync(process.execPath, ['-e', 'fs.appendFileSync(process.argv[1], `child`)', 'b'], { stdio: 'ignore' })",
];

function step(random) {
  const pick = (list) => list[random(list.length)];
  const [, name, args] = /^(\w+) (.*)/.exec(pick(CALLS));
  const result = name.startsWith('read') ? 'return' : '';
  const forms = [
    `${result} fs.${name}Sync(${args})`,
    `${result} await fs.promises.${name}(${args})`,
    `${result} await require('util').promisify(fs.${name})(${args})`,
    pick(OTHERS),
  ];
  const [P, Q] = [pick(NAMES), pick(NAMES)].map((each) => JSON.stringify(each));
  return pick(forms).replace(/\bP\b/g, P).replace(/\bQ\b/g, Q);
}

/** The program prints a dot after each step. Its value is what each step gave, and then the tree as it sees it. */
export function programFrom(random, length) {
  const steps = Array.from({ length }, () => step(random));
  return `const [home, own, seen] = [process.cwd(), fs.mkdtempSync(os.tmpdir() + '/own-'), []];
const tree = (dir) => fs.readdirSync(dir, { withFileTypes: true }).map((entry) => {
  const file = path.join(dir, entry.name);
  if (entry.isSymbolicLink()) return [entry.name, fs.readlinkSync(file).replace(home, '')];
  return [entry.name, fs.statSync(file).mode, entry.isDirectory() ? tree(file) : fs.readFileSync(file, 'utf8')];
});
for (const step of [${steps.map((each) => `\n  async () => { ${each} }`)}\n]) {
  seen.push([String(step), await step().catch((error) => error.code ?? 'failed')]);
  process.chdir(home);
  fs.writeSync(1, '.');
}
return [...seen, tree('.')];`;
}
