// Readies the packages for publishing: each addon goes into its platform's, and the main one depends on
// those. The dependencies are not committed, because `npm ci` fails on any that is not published yet.
// usage: stage-release.mjs FOLDER      FOLDER has <platform>/automation-coverage.node for each platform
import fs from 'node:fs';
import path from 'node:path';
import { binaryOf, manifestOf, PLATFORMS } from './platforms.mjs';

const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
// npm refuses provenance unless each package names the repository whose workflow publishes it.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = process.env;
const origin = repository && {
  repository: { type: 'git', url: `git+${server}/${repository}.git` },
};

function save(dir, contents) {
  const text = JSON.stringify({ ...contents, ...origin }, null, 2);
  fs.writeFileSync(path.join(dir, 'package.json'), `${text}\n`);
}

manifest.optionalDependencies = {};
for (const platform of PLATFORMS) {
  const dir = path.join('npm', platform);
  fs.copyFileSync(
    path.join(process.argv[2], platform, 'automation-coverage.node'),
    path.join(dir, binaryOf(platform)),
  );
  fs.copyFileSync('LICENSE', path.join(dir, 'LICENSE'));
  const platformManifest = manifestOf(platform, manifest);
  save(dir, platformManifest);
  manifest.optionalDependencies[platformManifest.name] = manifest.version;
}
delete manifest.scripts;
fs.rmSync('dist/automation-coverage.node', { force: true });
save('.', manifest);
