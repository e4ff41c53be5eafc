import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for `holds`. The limit only keeps a broken test from hanging. */
export async function until(holds, what) {
  for (let tries = 0; !holds(); tries++) {
    assert.ok(tries < 2400, `Gave up waiting until ${what}.`);
    await sleep(50);
  }
}

export function isAlive(pid) {
  try {
    return !execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).includes(
      'Z',
    );
  } catch (error) {
    assert.equal(error.status, 1, 'These tests need `ps`.');
    return false;
  }
}

/** The process ids that a sample has appended to `file`. */
export const pidsIn = (file) =>
  fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split(/\s+/).filter(Boolean) : [];

/** The command lines that name `dir`, as those of a project's runner and its children do. */
export function processesIn(dir) {
  const all = execFileSync('ps', ['-Aww', '-o', 'command='], { encoding: 'utf8' });
  return all.split('\n').filter((line) => line.includes(dir));
}

/** Every file outside .git and Vite's own scratch folder, ignored ones too, with its content, its rights and its time. */
export function treeOf(dir) {
  const entries = fs.readdirSync(dir, { withFileTypes: true });
  return entries
    .filter(({ name }) => name !== '.git' && name !== '.vite-temp')
    .map((entry) => {
      const file = path.join(dir, entry.name);
      if (entry.isSymbolicLink()) return [entry.name, fs.readlinkSync(file)];
      const { mode, mtimeMs } = fs.statSync(file);
      if (entry.isDirectory()) return [entry.name, mode, treeOf(file)];
      const hash = createHash('sha1').update(fs.readFileSync(file)).digest('hex');
      return [entry.name, hash, mode, Math.round(mtimeMs / 10)];
    });
}

/** The files under `dir` that hold `text`. */
export function filesWith(dir, text) {
  const entries = fs.readdirSync(dir, { withFileTypes: true, recursive: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  return files.filter((file) => fs.readFileSync(file, 'latin1').includes(text));
}
