// Times whole processes on a generated forest, beside programs that do a part of the same job.
// usage: run.mjs [--files 20000] [--report-mb 30] [--runs 5] [--calls 1000] [--keep FOLDER]
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { generateTestPlan } from 'automation-coverage-mcp';
import { generate, WORKSPACE } from './forest.mjs';

const DEFAULTS = { files: '20000', 'report-mb': '30', runs: '5', calls: '1000', keep: '' };
const options = Object.entries(DEFAULTS).map(([name, value]) => [
  name,
  { type: 'string', default: value },
]);
const { values } = parseArgs({ options: Object.fromEntries(options) });
// Loading a bundle of certificates would pad every start of Node.
delete process.env.NODE_EXTRA_CA_CERTS;
const here = (file) => fileURLToPath(new URL(file, import.meta.url));

const scratch = fs.realpathSync(
  fs.mkdtempSync(path.join(os.tmpdir(), 'automation-coverage-bench-')),
);
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
const root = path.resolve(values.keep || scratch, 'rhdh-plugins');
const workspace = path.join(root, WORKSPACE);
console.error(`Generating ${values.files} files in ${root}`);
const { changed } = generate(root, {
  files: Number(values.files),
  reportMb: Number(values['report-mb']),
});

const ours = (...args) => [process.execPath, here('../dist/bin.js'), ...args, '--json'];
const jest = [
  process.execPath,
  here('../node_modules/jest/bin/jest.js'),
  `--cacheDirectory=${scratch}`,
  '--listTests',
];
const CASES = [
  ['Node alone', root, [process.execPath, '-e', '0']],
  [
    '`git diff` of the workspace',
    workspace,
    ['git', 'diff', '-U0', '-M', '--merge-base', 'main', '--', '.'],
  ],
  ['diff-cover', root, ['diff-cover', `${WORKSPACE}/coverage/lcov.info`, '--compare-branch=main']],
  ['`gaps` of the workspace', workspace, ours('gaps')],
  ['`plan` of the workspace', workspace, ours('plan')],
  [
    '`gaps` with the large report',
    workspace,
    ours('gaps', '--report-path', '../../large.report.json'),
  ],
  ['`get-coverage` of all of it', root, ours('get-coverage', '--report-path', 'large.report.json')],
  [
    'Jest `--findRelatedTests`',
    workspace,
    [...jest, '--findRelatedTests', path.join(root, changed)],
  ],
  ['`find-tests --related`', workspace, ours('find-tests', '--related', changed)],
  ['`git grep` of the repository', root, ['git', 'grep', '-c', 'import', '--', '*.ts', '*.tsx']],
  ['`discover-packages`', root, ours('discover-packages')],
  ['`plan` of the repository', root, ours('plan', '--mode', 'workspace')],
  ['`test-summary` of the repository', root, ours('test-summary')],
];

const memoryFile = path.join(scratch, 'memory');
const GNU_TIME = ['/usr/bin/time', '--format=%M', `--output=${memoryFile}`];
const hasTime = spawnSync(GNU_TIME[0], [...GNU_TIME.slice(1), 'true']).status === 0;

function measure(cwd, argv) {
  const [program, ...args] = hasTime ? [...GNU_TIME, ...argv] : argv;
  const started = performance.now();
  const { status, stderr, error } = spawnSync(program, args, { cwd, maxBuffer: 1 << 30 });
  if (error?.code === 'ENOENT' || status === 127) return undefined;
  if (status !== 0) throw new Error(`${argv.join(' ')} failed:\n${stderr}`);
  return {
    ms: performance.now() - started,
    mb: hasTime ? fs.readFileSync(memoryFile, 'utf8') / 1024 : NaN,
  };
}

const median = (numbers) => Math.round(numbers.sort((a, b) => a - b)[numbers.length >> 1]);
console.log('| Case | ms | Peak MB |\n| --- | ---: | ---: |');
for (const [name, cwd, argv] of CASES) {
  // The first run warms the file system's cache, and Jest's.
  const samples =
    measure(cwd, argv) && Array.from({ length: Number(values.runs) }, () => measure(cwd, argv));
  const figures = samples
    ? ['ms', 'mb'].map((key) => median(samples.map((sample) => sample[key])) || 'needs GNU time')
    : ['not installed', ''];
  console.log(`| ${name} | ${figures.join(' | ')} |`);
}

const resident = [];
for (let call = 1; call <= Number(values.calls); call++) {
  fs.appendFileSync(path.join(root, changed), `run(${call});\n`);
  await generateTestPlan({ cwd: workspace });
  if (call % Math.ceil(values.calls / 5) === 0)
    resident.push(`${Math.round(process.memoryUsage.rss() / 2 ** 20)} after ${call}`);
}
if (resident.length > 0)
  console.log(
    `\nResident MB of one process over plans with an edit before each: ${resident.join(', ')}.`,
  );
