// Readies the packages for publishing: each addon goes into its platform's, and the main one depends on
// those. The dependencies are not committed, because `npm ci` fails on any that is not published yet.
// usage: stage-release.mjs FOLDER      FOLDER has <platform>/automation-coverage.node for each platform
import fs from 'node:fs';
import path from 'node:path';
import { binaryOf, manifestOf, PLATFORMS } from './platforms.mjs';

const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
manifest.optionalDependencies = {};
for (const platform of PLATFORMS) {
  const dir = path.join('npm', platform);
  fs.copyFileSync(
    path.join(process.argv[2], platform, 'automation-coverage.node'),
    path.join(dir, binaryOf(platform)),
  );
  fs.copyFileSync('LICENSE', path.join(dir, 'LICENSE'));
  manifest.optionalDependencies[manifestOf(platform, manifest).name] = manifest.version;
}
delete manifest.scripts;
fs.rmSync('dist/automation-coverage.node', { force: true });
fs.writeFileSync('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
