// Installs the large programs that the tests run, unless they are there already.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('../tests/programs', import.meta.url)));
const changed = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (changed('node_modules/.package-lock.json') < changed('package-lock.json'))
  process.exitCode =
    spawnSync('npm ci --include=dev', { shell: true, stdio: 'inherit' }).status ?? 1;
