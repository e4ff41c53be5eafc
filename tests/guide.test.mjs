// Follows the guides as a reader would, and compares what each command prints with the page.
// With UPDATE_DOCS=1 it writes that output into the pages instead.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { BIN } from './support/client.mjs';
import { GUIDES, newerNode, PROJECT } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';

const BLOCK = /(?:^(Add to )?`([^`\n]+)`:\n\n)?^```(\w+)\n([^]*?)^```$/gm;
/** The test of the package installs the real tarball. Here a link to the build stands in for it. */
const INSTALL = `mkdir -p node_modules/.bin && ln -s '${BIN}' node_modules/.bin/automation-coverage-mcp`;
const env = { ...process.env, NODE_TEST_CONTEXT: undefined, GIT_CONFIG_GLOBAL: os.devNull };
env.PATH = [path.dirname(newerNode()), env.PATH].join(path.delimiter);
for (const role of ['AUTHOR', 'COMMITTER'])
  Object.assign(env, { [`GIT_${role}_NAME`]: 'Test', [`GIT_${role}_EMAIL`]: 'test@example.com' });

test('the guides lead to what they show', () => {
  let [cwd, printed, comparisons] = [scratch(), '', 0];

  function run(commands) {
    const script = commands.replace(/^npm install -D .*\.tgz$/m, INSTALL);
    const { status, stdout, stderr } = spawnSync('sh', ['-ec', script], {
      cwd,
      env,
      encoding: 'utf8',
    });
    const fails = stdout.startsWith('Weak') && !commands.includes(' hook ');
    assert.equal(status, fails ? 1 : 0, `${commands}${stdout}${stderr}`);
    cwd = path.join(cwd, /\bcd (\S+)/.exec(commands)?.[1] ?? '');
    printed = stdout;
  }

  function follow(block, adds, file, language, body) {
    if (file) fs.writeFileSync(path.join(cwd, file), body, { flag: adds ? 'a' : 'w' });
    if (language === 'sh') run(body);
    if (language !== 'text') return block;
    comparisons += 1;
    return `\`\`\`text\n${printed}\`\`\``;
  }

  for (const page of GUIDES.map((name) => path.join(PROJECT, name))) {
    const text = fs.readFileSync(page, 'utf8');
    const followed = text.replace(BLOCK, follow);
    if (process.env.UPDATE_DOCS) fs.writeFileSync(page, followed);
    else assert.equal(text, followed);
  }
  assert.equal(comparisons, 7);
  assert.match(printed, /^Proven/);
});
