// Real git repositories in scratch folders, which are removed when the tests end.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const scratchRoot = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'automation-coverage-')));
process.on('exit', () => fs.rmSync(scratchRoot, { recursive: true, force: true }));

export const scratch = () => fs.mkdtempSync(path.join(scratchRoot, 'case-'));

/** An object is written as JSON, and null deletes the file. */
export function write(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) fs.rmSync(file);
    else fs.writeFileSync(file, content.constructor === Object ? JSON.stringify(content) : content);
  }
}

/** A repository whose `main` holds `base`, on a branch that commits `change`. */
export function repository({ root = path.join(scratch(), 'project'), base = {}, change = {} }) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { ...process.env, GIT_CONFIG_GLOBAL: os.devNull };
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], {
      cwd: root,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  function commit(files = {}) {
    write(root, files);
    git('add', '--all');
    git('commit', '--allow-empty', '--message', 'Change');
  }
  function setTime(file, secondsFromNow) {
    const time = new Date(Date.now() + 1000 * secondsFromNow);
    fs.utimesSync(path.join(root, file), time, time);
  }

  fs.mkdirSync(root, { recursive: true });
  git('init', '--initial-branch=main');
  commit({ '.gitignore': 'coverage\n', ...base });
  git('checkout', '-b', 'feature');
  commit(change);
  return { root, git, commit, setTime, write: (files) => write(root, files) };
}
