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

/** Every file outside .git and node_modules, with its content and its time. */
export function treeOf(dir) {
  const entries = fs.readdirSync(dir, { withFileTypes: true });
  const kept = entries.filter(({ name }) => !['.git', 'node_modules'].includes(name));
  return kept.map((entry) => {
    const file = path.join(dir, entry.name);
    if (entry.isDirectory()) return [entry.name, treeOf(file)];
    const hash = createHash('sha1').update(fs.readFileSync(file)).digest('hex');
    return [entry.name, hash, fs.statSync(file).mtimeMs];
  });
}
