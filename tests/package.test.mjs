// The packed tarball, installed outside the checkout, through each of its doors.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { PROGRAMS, PROJECT, RUNNERS, shell } from './support/programs.mjs';
import { repository, scratch, write } from './support/repository.mjs';
import { FEE_AFTER } from './support/shop.mjs';

const NAME = 'automation-coverage-mcp';
const packed = scratch();
const [{ filename, files }] = JSON.parse(
  spawnSync(`npm pack --ignore-scripts --json --pack-destination "${packed}"`, {
    cwd: PROJECT,
    shell: true,
    encoding: 'utf8',
  }).stdout,
);

function install(manifest = {}) {
  const repo = repository({
    base: {
      'package.json': { name: 'sample', version: '1.0.0', ...manifest },
      '.gitignore': 'node_modules\ncoverage\n',
    },
    change: { 'src/fee.ts': FEE_AFTER },
  });
  shell(
    `npm install --save-dev --offline --ignore-scripts --no-audit "${path.join(packed, filename)}"`,
    repo.root,
  );
  return { ...repo, home: path.join(repo.root, 'node_modules', NAME) };
}

test('the tarball holds only what runs, and needs no other package or install script', () => {
  const paths = files.map((file) => file.path);
  assert.deepEqual(paths.filter((file) => !/^(dist|config)\//.test(file)).sort(), [
    'LICENSE',
    'README.md',
    'action.yml',
    'package.json',
  ]);
  const { root, home } = install();
  const { scripts, dependencies } = JSON.parse(fs.readFileSync(path.join(home, 'package.json')));
  assert.deepEqual(
    [dependencies, Object.keys(scripts).filter((name) => name.endsWith('install'))],
    [undefined, []],
  );
  assert.match(shell(`npx --offline ${NAME} plan`, root), /\[unit\] src\/fee\.ts/);
});

test("the release's trial of a tarball passes", () => {
  const output = shell(`node scripts/try-package.mjs "${path.join(packed, filename)}"`, PROJECT);
  assert.match(output, /^Weak.*\nProven.*\nThe server of version/);
});

test('npx runs the tarball without installing it in the project', () => {
  const { root } = repository({
    base: { 'package.json': {} },
    change: { 'src/fee.ts': FEE_AFTER },
  });
  assert.match(
    shell(
      `npx --yes --offline --cache "${scratch()}" "file:${path.join(packed, filename)}" plan`,
      root,
    ),
    /\[unit\] src\/fee\.ts/,
  );
});

test('import and require give the same typed library', () => {
  const { root } = install();
  const use = (load) => `${load}
const signal = new AbortController().signal;
void library.generateTestPlan({}, { signal }).then(({ workItems }) => console.log(workItems[0]?.id));
// @ts-expect-error
export const wrong = () => library.generateTestPlan({ mode: 'all' });
`;
  write(root, {
    'esm.mts': use(`import * as library from '${NAME}';`),
    'cjs.cts': use(`import library = require('${NAME}');`),
  });
  const tsc = path.join(PROJECT, 'node_modules/typescript/bin/tsc');
  shell(`node "${tsc}" --strict --module node16 --outDir node_modules/.out esm.mts cjs.cts`, root);
  for (const file of ['esm.mjs', 'cjs.cjs'])
    assert.equal(shell(`node node_modules/.out/${file}`, root), 'unit:src/fee.ts\n');
});

test('backstage-cli gets the coverage commands, and keeps its own', () => {
  const repo = install(RUNNERS['backstage-cli'].manifest);
  const packages = path.join(PROGRAMS, 'node_modules');
  for (const name of fs.readdirSync(packages).filter((name) => !name.startsWith('.')))
    fs.symlinkSync(
      path.join(packages, name),
      path.join(repo.root, 'node_modules', name),
      'junction',
    );
  fs.symlinkSync(
    path.join(packages, '.bin/backstage-cli'),
    path.join(repo.root, 'node_modules/.bin/backstage-cli'),
  );
  const manifest = JSON.parse(fs.readFileSync(path.join(repo.root, 'package.json')));
  Object.assign(manifest.devDependencies, {
    '@backstage/cli': '*',
    '@backstage/cli-defaults': '*',
  });
  repo.write({
    'package.json': manifest,
    'src/fee.test.ts':
      "import { fee } from './fee';\nit('charges', () => expect([fee(0.5), fee(1), fee(2)]).toEqual([0, 2, 4]));\n",
  });
  const backstage = (words) =>
    shell(`node node_modules/@backstage/cli/bin/backstage-cli ${words}`, repo.root);
  assert.match(backstage('coverage plan'), /\[unit\] src\/fee\.ts/);
  assert.match(backstage('coverage plan --help'), /Usage: backstage-cli coverage plan/);
  assert.throws(() => backstage('coverage gaps --fail-under 80'), /cannot pass --fail-under/);
  assert.match(backstage('package test --watchAll=false --coverage'), /1 passed/);
  assert.match(backstage('coverage gaps --fail-under 80'), /\(100%\)/);
  assert.match(backstage('coverage verify'), /^Proven/);
});

test("a platform's package is loaded where no addon is bundled, and a broken one is explained", () => {
  const { root, home } = install();
  const [addon, run] = [
    path.join(home, 'dist/automation-coverage.node'),
    () => shell(`npx --offline ${NAME} plan`, root),
  ];
  const binary = fs.readFileSync(addon);
  fs.writeFileSync(addon, 'Not a binary, and long enough for a header. '.repeat(9));
  assert.throws(run, /cannot be loaded: .*automation-coverage\.node[^]*built for another platform/);
  fs.rmSync(addon);
  let prebuilt;
  assert.throws(run, ({ message }) =>
    Boolean(([, prebuilt] = /so that (\S+) comes/.exec(message))),
  );

  const manifest = JSON.parse(
    fs.readFileSync(path.join(PROJECT, 'npm', prebuilt.slice(NAME.length + 1), 'package.json')),
  );
  write(path.join(root, 'node_modules', manifest.name), {
    'package.json': manifest,
    [manifest.main]: binary,
  });
  assert.match(run(), /\[unit\]/);
});

test('staging a release puts each addon in its package, and makes the main one depend on them', () => {
  const [copy, addons] = [scratch(), scratch()];
  for (const name of ['npm', 'scripts', 'package.json', 'LICENSE'])
    fs.cpSync(path.join(PROJECT, name), path.join(copy, name), { recursive: true });
  const platforms = fs.readdirSync(path.join(copy, 'npm'));
  write(
    addons,
    Object.fromEntries(platforms.map((name) => [`${name}/automation-coverage.node`, name])),
  );
  shell(`node scripts/stage-release.mjs "${addons}"`, copy, {
    GITHUB_SERVER_URL: 'https://example.com',
    GITHUB_REPOSITORY: 'owner/name',
  });
  const {
    optionalDependencies,
    version,
    repository: origin,
  } = JSON.parse(fs.readFileSync(path.join(copy, 'package.json')));
  const workflow = fs.readFileSync(path.join(PROJECT, '.github/workflows/release.yml'), 'utf8');
  assert.equal(platforms.length, 7);
  assert.equal(origin.url, 'git+https://example.com/owner/name.git');
  for (const platform of platforms) {
    const {
      name,
      main,
      repository: platformOrigin,
    } = JSON.parse(fs.readFileSync(path.join(copy, 'npm', platform, 'package.json')));
    assert.deepEqual(
      [optionalDependencies[name], fs.readFileSync(path.join(copy, 'npm', platform, main), 'utf8')],
      [version, platform],
    );
    assert.deepEqual(platformOrigin, origin);
    assert.ok(workflow.includes(`platform: ${platform},`), platform);
  }
});
