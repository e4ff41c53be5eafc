// Installs what is missing, then builds the addon and the TypeScript into dist/.
// usage: build.mjs [--dev]      DEV_BUILD=1 does the same as --dev
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const LIBRARIES = { darwin: 'libacm_node.dylib', win32: 'acm_node.dll' };
const TSC = 'node_modules/typescript/bin/tsc';

function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit', ...options });
  if (error)
    console.error(`Cannot run ${program}: ${error.message}. The README lists what to install.`);
  if (status !== 0) process.exit(status ?? 1);
}

// `npm pack --ignore-scripts` runs `prepare` all the same under npm 10.
const { npm_lifecycle_event: script, npm_config_ignore_scripts: ignoresScripts } = process.env;
if (script === 'prepare' && ignoresScripts === 'true') process.exit(0);

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const isDev = process.argv.includes('--dev') || Boolean(process.env.DEV_BUILD);

if (!fs.existsSync(TSC))
  run('npm', ['ci', '--include=dev', '--ignore-scripts'], { shell: process.platform === 'win32' });
run('cargo', ['build', '--locked', '--package', 'acm-node', ...(isDev ? [] : ['--release'])]);

// Removed and not overwritten, because a running server has the old addon mapped.
fs.rmSync('dist', { recursive: true, force: true });
fs.mkdirSync('dist');
const { CARGO_TARGET_DIR = 'target', CARGO_BUILD_TARGET = '' } = process.env;
const built = path.join(CARGO_TARGET_DIR, CARGO_BUILD_TARGET, isDev ? 'debug' : 'release');
fs.copyFileSync(
  path.join(built, LIBRARIES[process.platform] ?? 'libacm_node.so'),
  'dist/automation-coverage.node',
);

const { bundle } = await import('./bundle.mjs');
await bundle();
run(process.execPath, [TSC]);
