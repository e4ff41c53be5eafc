// Times `verify` on a generated source under Jest and Vitest, beside one plain run of its tests.
// With --scale it times `check` on three large changes instead, each beside a tenth of it.
// usage: verify.mjs [--functions 5] [--stryker FOLDER] [--scale]
// FOLDER is a node_modules that holds both runners and StrykerJS with its two plugins. It is then used for all.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const { values } = parseArgs({
  options: {
    functions: { type: 'string', default: '5' },
    stryker: { type: 'string' },
    scale: { type: 'boolean' },
  },
});
const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const modules = path.resolve(values.stryker ?? here('../node_modules'));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'automation-coverage-bench-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

const source = (n) => `function fee${n}(order) {
  if (order.total > ${100 + n} && order.isMember) {
    return { fee: 0, note: 'free' };
  }
  const heavy = order.items.filter((item) => item.weight >= 10).length;
  return { fee: Math.round(heavy * 2.5) + ${n}, note: \`\${heavy} heavy\` };
}
`;
const tests = (
  n,
) => `it('is free ${n}', () => expect(m.fee${n}({ total: 9000, isMember: true }).fee).toBe(0));
it('charges ${n}', () => {
  const order = { total: 5, items: [{ weight: 20 }, { weight: 1 }] };
  expect(m.fee${n}(order)).toEqual({ fee: ${3 + n}, note: '1 heavy' });
});
`;
const RUNNERS = {
  jest: {
    script: 'jest',
    exporting: 'module.exports =',
    header: "const m = require('./fees.js');",
  },
  vitest: {
    script: 'vitest run',
    exporting: 'export',
    header: "import { expect, it } from 'vitest';\nimport * as m from './fees.js';",
  },
};

/** Each file has so many functions, and each function its two tests so many times. */
function project(runner, { files = 1, functions = 1, repeats = 1 }) {
  const { script, exporting, header } = RUNNERS[runner];
  const root = fs.mkdtempSync(path.join(scratch, runner));
  const write = (name, text) => fs.writeFileSync(path.join(root, name), text);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], {
      cwd: root,
    });
  const numbers = Array.from({ length: functions }, (_, n) => n);
  const type = runner === 'vitest' ? 'module' : 'commonjs';
  write('package.json', JSON.stringify({ type, scripts: { test: script } }));
  write('.gitignore', 'node_modules\n');
  fs.symlinkSync(modules, path.join(root, 'node_modules'), 'junction');
  git('init', '-qb', 'main');
  git('add', '-A');
  git('commit', '-qm', 'Start');
  const names = numbers.map((n) => `fee${n}`).join(', ');
  const cases = numbers.map(tests).join('');
  const repeated = Array.from({ length: repeats }, (_, n) => cases.replaceAll("it('", `it('${n} `));
  for (let file = 0; file < files; file++) {
    const stem = `fees${file || ''}`;
    write(`${stem}.js`, `${numbers.map(source).join('')}${exporting} { ${names} };\n`);
    write(`${stem}.test.js`, `${header.replace('fees', stem)}\n${repeated.join('')}`);
  }
  return root;
}

/** The memory is that of the largest process, and needs GNU `time`. */
function measure(cwd, argv) {
  const memory = path.join(scratch, 'memory');
  const timed = fs.existsSync('/usr/bin/time')
    ? ['/usr/bin/time', '--quiet', '--format=%M', `--output=${memory}`]
    : [];
  const [program, ...args] = [...timed, ...argv];
  const started = performance.now();
  const { stdout } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, CI: 'true' },
  });
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  return {
    stdout,
    seconds,
    mb: timed.length > 0 ? Math.round(fs.readFileSync(memory, 'utf8') / 1024) : '',
  };
}

function stryker(root, testRunner) {
  const config = path.join(scratch, 'stryker.json');
  const plugins = [`@stryker-mutator/${testRunner}-runner`];
  const settings = {
    testRunner,
    plugins,
    mutate: ['fees.js'],
    coverageAnalysis: 'perTest',
    reporters: [],
  };
  fs.writeFileSync(config, JSON.stringify(settings));
  const run = measure(root, [
    process.execPath,
    path.join(modules, '@stryker-mutator/core/bin/stryker.js'),
    'run',
    config,
  ]);
  return { ...run, faults: /with (\d+) mutant/.exec(run.stdout)[1] };
}

const row = (runner, name, { faults = '', seconds, mb }) =>
  console.log(`| ${runner} | ${name} | ${faults} | ${seconds} | ${mb} |`);

function compare(runner, command, name, size) {
  const root = project(runner, size);
  // The first run warms the runner's cache.
  measure(root, ['npm', 'test']);
  row(runner, `\`npm test\`, ${name}`, measure(root, ['npm', 'test']));
  const ours = measure(root, [
    process.execPath,
    here('../dist/bin.js'),
    command,
    '--base',
    'HEAD',
    '--json',
  ]);
  const { caught, timeout, missed, notReached, unviable } = JSON.parse(ours.stdout).counts;
  const faults = caught + timeout + missed + notReached + unviable;
  row(runner, `\`${command}\`, ${name}`, { ...ours, faults });
  return root;
}

console.log('| Runner | Case | Faults | s | Peak MB |\n| --- | --- | ---: | ---: | ---: |');
if (values.scale)
  for (const tenths of [1, 10]) {
    compare('jest', 'check', `${30 * tenths} files`, { files: 30 * tenths });
    compare('jest', 'check', `${300 * tenths} tests`, { repeats: 150 * tenths });
    compare('jest', 'check', `${20 * tenths} functions`, { functions: 20 * tenths });
  }
else
  for (const runner of Object.keys(RUNNERS)) {
    const functions = Number(values.functions);
    const root = compare(runner, 'verify', `${functions} functions`, { functions });
    if (values.stryker) row(runner, `StrykerJS, ${functions} functions`, stryker(root, runner));
    compare(runner, 'verify', `${10 * functions} functions`, { functions: 10 * functions });
  }
