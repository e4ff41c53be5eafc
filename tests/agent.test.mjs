// The stop hook, the skill and the plugin.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { nodeProject, scaled, tests } from './support/checked.mjs';
import { BIN, cli } from './support/client.mjs';
import { PROJECT } from './support/programs.mjs';
import { scratch } from './support/repository.mjs';

const LOOSE = tests('./fee.js', 'assert.ok(m.scale(2) > 0)');
const weak = (base) => nodeProject({ 'src/fee.js': scaled(3), 'src/fee.test.js': LOOSE }, base);
const read = ({ root }, file) => fs.readFileSync(path.join(root, file), 'utf8');

function stop(client, event, input = JSON.stringify(event)) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, 'hook', client], {
    cwd: scratch(),
    input,
    encoding: 'utf8',
  });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

test('the hook holds an agent once for each state of a weak branch, and lets it go when that is proven', () => {
  const repo = weak();
  const again = () => stop('claude', { cwd: repo.root });
  const { decision, reason } = again();
  assert.equal(decision, 'block');
  assert.match(
    reason,
    /^Weak[^]*Extend `src\/fee\.test\.js`[^]*`scale\(2\)` is `6`[^]*Never weaken/,
  );
  const unchanged = again();
  assert.deepEqual(Object.keys(unchanged), ['systemMessage']);
  assert.match(unchanged.systemMessage, /changed nothing.*Weak/);
  assert.deepEqual(again(), {});

  repo.write({ 'src/fee.test.js': tests('./fee.js', 'assert.equal(m.scale(2), 7)') });
  assert.match(again().reason, /^Failing[^]*`src\/fee\.test\.js`: Mend/);
  repo.write({ 'src/fee.test.js': tests('./fee.js', 'assert.equal(m.scale(5), 15)') });
  assert.match(again().systemMessage, /Proven/);
});

test('an agent that edits and gets nowhere is let go', () => {
  const repo = nodeProject({ 'src/fee.js': scaled(3) });
  const decisions = [1, 2, 3, 4, 5, 6].map((turn) => {
    repo.write({ 'notes.md': `Try ${turn}\n` });
    return stop('codex', { cwd: repo.root }).decision;
  });
  assert.deepEqual(decisions, [...Array(5).fill('block'), undefined]);
});

test('a set-up problem or bad input lets the agent go, and tells the user', () => {
  const unrunnable = weak({ 'package.json': { scripts: { test: 'no-such-runner' } } });
  for (const [reply, words] of [
    [stop('claude', { cwd: unrunnable.root }), /Setup required/],
    [stop('claude', { cwd: scratch() }), /not checked/],
    [stop('claude', {}, '{'), /no JSON/],
  ]) {
    assert.equal(reply.decision, undefined);
    assert.match(reply.systemMessage, words);
  }
});

test('Cursor and Copilot get their own protocols', () => {
  const event = { workspace_roots: [weak().root], status: 'completed' };
  assert.deepEqual(stop('cursor', { ...event, status: 'aborted' }), {});
  assert.deepEqual(Object.keys(stop('cursor', event)), ['followup_message']);
  const { decision, reason, hookSpecificOutput } = stop('copilot', { cwd: weak().root });
  assert.deepEqual(hookSpecificOutput, { hookEventName: 'Stop', decision: 'block', reason });
  assert.equal(decision, 'block');
});

test("init adds a hook that works only on request, once, beside the user's own", () => {
  const own =
    '{\n  // Mine.\n  "hooks": { "Stop": [{ "hooks": [{ "command": "echo mine" }] }] }\n}\n';
  const repo = weak({
    '.claude/settings.json': own,
    '.cursor/a': '',
    '.vscode/a': '',
    '.codex/a': '',
  });
  repo.write({ '.git/info/exclude': 'node_modules\n', 'node_modules/.keep': '' });
  fs.symlinkSync(PROJECT, path.join(repo.root, 'node_modules/automation-coverage-mcp'), 'junction');
  cli(repo.root, 'init');
  assert.doesNotMatch(repo.git('status', '--porcelain', '-uall'), /hooks|settings/);

  cli(repo.root, 'init', '--hook');
  assert.match(cli(repo.root, 'init', '--hook').stdout, /already/);
  assert.match(read(repo, '.claude/settings.json'), /Mine\.[^]*echo mine[^]* hook claude"/);
  const hooksIn = (file) => JSON.parse(read(repo, file)).hooks;
  assert.match(hooksIn('.cursor/hooks.json').stop[0].command, / hook cursor$/);
  assert.match(hooksIn('.github/hooks/automation-coverage.json').Stop[0].command, / hook copilot$/);
  const [{ command }] = hooksIn('.codex/hooks.json').Stop[0].hooks;
  const options = { cwd: path.join(repo.root, 'src'), shell: true, encoding: 'utf8' };
  const { stdout } = spawnSync(command, { ...options, input: JSON.stringify({ cwd: repo.root }) });
  assert.equal(JSON.parse(stdout).decision, 'block');
});

test('init sets up Codex and Gemini, and keeps a skill that the user has edited', () => {
  const toml =
    '# Mine.\r\nmodel = "a"\r\n\r\n[mcp_servers.browser]\r\nargs = ["@playwright/mcp"]\r\n';
  const repo = weak({ '.codex/config.toml': toml, 'GEMINI.md': '' });
  assert.equal(cli(repo.root, 'init').status, 0);
  const added = read(repo, '.codex/config.toml').replace(toml, '');
  assert.match(
    added,
    /^\r\n\[mcp_servers\.automation-coverage\]\r\ncommand = "node"\r\nargs = .*\r\n$/,
  );
  const { mcpServers } = JSON.parse(read(repo, '.gemini/settings.json'));
  assert.deepEqual(Object.keys(mcpServers), ['automation-coverage', 'playwright']);

  const skill = '.agents/skills/automation-coverage/SKILL.md';
  assert.match(read(repo, skill), /^---\nname: automation-coverage\n[^]*check_changes/);
  repo.write({ [skill]: 'Ours.\n' });
  assert.match(cli(repo.root, 'init').stdout, /skill differs/);
  assert.equal(read(repo, skill), 'Ours.\n');
});

test('the plugin starts the server as init does', () => {
  const repo = weak();
  repo.write({ 'node_modules/automation-coverage-mcp/dist/bin.js': '' });
  cli(repo.root, 'init', 'claude');
  const { command, args } = JSON.parse(read(repo, '.mcp.json')).mcpServers['automation-coverage'];
  const { mcpServers } = JSON.parse(read({ root: PROJECT }, '.claude-plugin/plugin.json'));
  assert.deepEqual(mcpServers, { 'automation-coverage': { command, args } });
});
