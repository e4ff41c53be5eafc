// The real runners, for scratch projects, which reach them through links into an installed node_modules.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { repository, scratch } from './repository.mjs';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const PROGRAMS = path.join(PROJECT, 'tests/programs');
/** These pages are followed step by step, in this order. */
export const GUIDES = ['docs/guide.md', 'docs/missed-faults.md'];
export const OLDER = path.join(PROGRAMS, 'older');
export const OLDEST = path.join(PROGRAMS, 'oldest');
export const SECOND_OLDEST = path.join(PROGRAMS, 'second-oldest');
export const NEWER = path.join(PROGRAMS, 'newer');
export const COMPONENTS = path.join(PROGRAMS, 'components');
export const BROWSER = path.join(PROGRAMS, 'browser');

/** What a package needs to be tested by each runner, and how its tests get `it` and `expect`. */
export const RUNNERS = {
  jest: {
    home: PROJECT,
    manifest: { scripts: { test: 'jest' }, jest: { transform: { '\\.tsx?$': '@swc/jest' } } },
    header: '',
  },
  vitest: {
    home: PROJECT,
    manifest: { type: 'module', scripts: { test: 'vitest' } },
    header: "import { expect, it } from 'vitest';\n",
  },
  'backstage-cli': {
    home: PROGRAMS,
    manifest: {
      backstage: { role: 'node-library' },
      scripts: { test: 'backstage-cli package test' },
      packageManager: 'npm@11.0.0',
    },
    header: '',
  },
};

/** A repository with the packages of `home` installed. */
export function installed({ home = PROJECT, manifest = {}, base = {}, change = {} }) {
  const packages = path.join(home, 'node_modules');
  assert.ok(fs.existsSync(packages), `Run \`npm ci\` in ${home}.`);
  const repo = repository({
    base: {
      '.gitignore': 'coverage\nnode_modules\n',
      'package.json': { name: 'sample', version: '1.0.0', ...manifest },
      ...base,
    },
    change,
  });
  // A link for each package, so that a runner's caches stay in the project.
  fs.mkdirSync(path.join(repo.root, 'node_modules'));
  for (const name of fs.readdirSync(packages).filter((each) => /^([^.]|\.bin$)/.test(each)))
    fs.symlinkSync(
      path.join(packages, name),
      path.join(repo.root, 'node_modules', name),
      'junction',
    );
  return repo;
}

/** A `home` with one of the old Mochas under its usual name, and with Babel. */
export function homeOfMocha(major) {
  const [home, all] = [scratch(), path.join(OLDEST, 'node_modules')];
  const mocha = path.join(all, `@v${major}/mocha`);
  const { bin } = JSON.parse(fs.readFileSync(path.join(mocha, 'package.json'), 'utf8'));
  const links = { mocha, '.bin/mocha': path.join(mocha, bin.mocha), '@babel': `${all}/@babel` };
  fs.mkdirSync(path.join(home, 'node_modules/.bin'), { recursive: true });
  for (const [name, target] of Object.entries(links))
    fs.symlinkSync(target, path.join(home, 'node_modules', name));
  return home;
}

/** Vitest 5 does not run on the oldest Node that we support. */
export function newerNode() {
  const isNewer = Number(process.versions.node.split('.')[0]) >= 22;
  const found = process.env.NEWER_NODE ?? (isNewer ? process.execPath : undefined);
  assert.ok(found, 'These tests need Node 22 or later, or its path in NEWER_NODE.');
  return found;
}

/** The newest Node that we support. */
export function newestNode() {
  const isNewest = Number(process.versions.node.split('.')[0]) >= 24;
  const found = process.env.NEWEST_NODE ?? (isNewest ? process.execPath : undefined);
  assert.ok(found, 'These tests need Node 24 or later, or its path in NEWEST_NODE.');
  return found;
}

export function chromium() {
  const folders = process.env.PATH.split(path.delimiter);
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const found =
    process.env.CHROMIUM ??
    names.flatMap((name) => folders.map((dir) => path.join(dir, name))).find(fs.existsSync);
  assert.ok(found, 'These tests need Chromium on PATH, or its path in CHROMIUM.');
  return found;
}

/** Runs a command as a user would, and gives all that it printed. */
export function shell(command, cwd, env = {}) {
  const { status, stdout, stderr } = spawnSync(command, {
    cwd,
    shell: true,
    encoding: 'utf8',
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
    timeout: 300_000,
  });
  assert.equal(status, 0, `${command}\n${stdout}${stderr}`);
  return stdout + stderr;
}
