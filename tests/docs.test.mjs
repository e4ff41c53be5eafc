// The commands, programs, configs and links in the documentation.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { listLayers } from 'automation-coverage-mcp';
import { BIN } from './support/client.mjs';
import { GUIDES, installed, PROJECT, RUNNERS, shell } from './support/programs.mjs';
import { scratch, write } from './support/repository.mjs';
import { FEE_AFTER } from './support/shop.mjs';

const pages = [
  'README.md',
  ...fs.readdirSync(path.join(PROJECT, 'docs')).map((name) => `docs/${name}`),
]
  .filter((page) => page.endsWith('.md'))
  .map((page) => ({ page, text: fs.readFileSync(path.join(PROJECT, page), 'utf8') }));
const blocks = (language) =>
  pages
    .filter(({ page }) => !GUIDES.includes(page))
    .flatMap(({ text }) =>
      [...text.matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, 'g'))].map(
        (match) => match[1],
      ),
    );

function sample() {
  const repo = installed({
    ...RUNNERS.jest,
    change: {
      'src/fee.ts': FEE_AFTER,
      'src/fee.test.ts':
        "import { fee } from './fee';\nit('charges', () => expect([fee(0.5), fee(1)]).toEqual([0, 2]));\n",
    },
  });
  repo.git('update-ref', 'refs/remotes/origin/main', 'main');
  shell('npx jest --coverage', repo.root);
  return repo;
}

test('each command succeeds on a tested branch', () => {
  const { root } = sample();
  const lines = [...blocks('sh'), ...blocks('yaml')].flatMap((block) => block.split('\n'));
  const commands = lines.flatMap(
    (line) => /(?:npx automation-coverage-mcp|backstage-cli coverage)( .*)/.exec(line)?.[1] ?? [],
  );
  assert.ok(commands.length > 15);
  for (const command of new Set(commands)) {
    const env = { ...process.env, GITHUB_STEP_SUMMARY: path.join(scratch(), 'summary') };
    const asInCi = command
      .replace(/\$\{\{ matrix\.shard \}\}|\$CI_NODE_INDEX/, '2')
      .replace('$CI_NODE_TOTAL', '3')
      .replace(' || true', '');
    const { status, stderr } = spawnSync(`"${process.execPath}" "${BIN}"${asInCi}`, {
      cwd: root,
      shell: true,
      input: '',
      env,
      encoding: 'utf8',
    });
    assert.equal(status, 0, `${command}: ${stderr}`);
  }
});

test('each program runs', () => {
  const [{ root }, folder] = [sample(), scratch()];
  fs.mkdirSync(path.join(folder, 'node_modules'));
  fs.symlinkSync(PROJECT, path.join(folder, 'node_modules/automation-coverage-mcp'), 'junction');
  assert.ok(blocks('js').length > 1);
  for (const program of blocks('js')) {
    const file = program.includes('require(') ? 'program.cjs' : 'program.mjs';
    write(folder, { [file]: program });
    assert.notEqual(shell(`node "${path.join(folder, file)}"`, root), '');
  }
});

test('each config is read without a warning', async () => {
  const configs = blocks('yaml').filter((block) => !/steps:|script:/.test(block));
  assert.ok(configs.length > 0);
  for (const config of configs) {
    const { root } = installed({ base: { '.automation-coverage.yaml': config } });
    assert.deepEqual((await listLayers({ cwd: root })).warnings, []);
  }
});

test('each link leads to a file and a heading', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  for (const { page, text } of pages) {
    for (const [link, file, anchor] of text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = fs.readFileSync(
        path.join(PROJECT, file ? path.join(path.dirname(page), file) : page),
        'utf8',
      );
      const anchors = [...target.matchAll(/^#+ (.*)/gm)].map((match) => anchorOf(match[1]));
      assert.ok(!anchor || anchors.includes(anchor), `${page}: ${link}`);
    }
  }
});
