// Installs the large programs that the tests run, unless they are there already.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

for (const folder of ['', 'oldest', 'second-oldest', 'older', 'newer', 'components', 'browser']) {
  const cwd = fileURLToPath(new URL(`../tests/programs/${folder}`, import.meta.url));
  const changed = (file) =>
    fs.statSync(path.join(cwd, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed('node_modules/.package-lock.json') >= changed('package-lock.json')) continue;
  const { status } = spawnSync('npm ci --include=dev', { cwd, shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
