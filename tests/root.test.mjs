// With --root, no read or write leaves that folder, by a default path or through a link.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { cli } from './support/client.mjs';
import { repository, scratch, write } from './support/repository.mjs';

const REPORT = 'SF:src/a.js\nDA:1,1\nend_of_record\n';

function linked(links) {
  const repo = repository({
    base: { 'package.json': { name: 'app' } },
    change: { 'src/a.js': 'run();\n' },
  });
  const outside = scratch();
  write(outside, { 'mine.txt': 'mine', 'lcov.info': REPORT, 'secret.yaml': 'hunter2: [' });
  for (const [name, target] of Object.entries(links)) {
    fs.mkdirSync(path.dirname(path.join(repo.root, name)), { recursive: true });
    fs.symlinkSync(path.join(outside, target), path.join(repo.root, name));
  }
  const isUntouched = () =>
    fs.readdirSync(outside).length === 3 &&
    fs.readFileSync(`${outside}/mine.txt`, 'utf8') === 'mine';
  return {
    ...repo,
    outside,
    isUntouched,
    run: (...args) => cli(repo.root, ...args, '--root', '.'),
  };
}

test('--output is refused outside, directly or through a link of any kind', () => {
  const repo = linked({ file: 'mine.txt', folder: '.', dangling: 'new.txt' });
  const outputs = [
    'file',
    'folder/new.txt',
    'dangling',
    `${repo.outside}/new.txt`,
    'no/../../new.txt',
  ];
  for (const [index, output] of outputs.entries()) {
    const command = ['gaps', 'plan', 'report', 'check', 'inventory'][index];
    const { status, stderr } = repo.run(command, '--output', output);
    assert.deepEqual([status, /outside the server's root/.test(stderr)], [2, true], output);
  }
  assert.equal(repo.run('--log-file', 'file').status, 2);
  assert.ok(repo.isUntouched());
  assert.equal(repo.run('gaps', '--output', 'out/gaps.txt').status, 0);
});

test('the default page stays in the project, with --root or without', () => {
  for (const links of [{ 'coverage/automation-coverage.html': 'mine.txt' }, { coverage: '.' }]) {
    const repo = linked(links);
    assert.deepEqual([repo.run('report').status, cli(repo.root, 'report').status], [2, 2]);
    assert.ok(repo.isUntouched());
  }
  const [repo, elsewhere] = [linked({}), scratch()];
  assert.equal(cli(elsewhere, 'report', '--root', repo.root).status, 0);
  assert.deepEqual(fs.readdirSync(elsewhere), []);
  assert.ok(fs.existsSync(`${repo.root}/coverage/automation-coverage.html`));
});

test('a report, a config or a manifest behind a link is not read, and the answer says so', () => {
  const withReport = linked({ 'coverage/lcov.info': 'lcov.info' });
  assert.match(cli(withReport.root, 'gaps').stdout, /1 covered/);
  assert.match(withReport.run('gaps').stdout, /1 unmeasured[^]*outside the server's root/);

  const { stderr } = linked({ '.automation-coverage.yaml': 'secret.yaml' }).run('gaps');
  assert.match(stderr, /outside the server's root/);

  const withManifest = linked({ 'src/package.json': 'secret.yaml' });
  assert.match(withManifest.run('gaps').stdout, /src\/package\.json.*outside the server's root/);
});
