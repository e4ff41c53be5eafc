// Writes every file that derives from the built addon's declarations, or checks that none has drifted.
// usage: generate.mjs [--check]
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import prettier from 'prettier';
import { declared } from './addon.mjs';
import { library } from './generate/library.mjs';
import { reference } from './generate/reference.mjs';
import { manifestOf, PLATFORMS } from './platforms.mjs';

const SNAPSHOTS = 'tests/snapshots';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const files = new Map([
  ['src-ts/generated/tools.ts', await library(declared.tools)],
  ['docs/tool-reference.md', reference(declared)],
  ['config/automation-coverage.schema.json', JSON.stringify(declared.configSchema)],
  ...declared.tools.map((tool) => [`${SNAPSHOTS}/${tool.name}.json`, JSON.stringify(tool)]),
  ...PLATFORMS.map((platform) => [
    `npm/${platform}/package.json`,
    JSON.stringify(manifestOf(platform, manifest)),
  ]),
]);

const faults = [];
for (const [filepath, text] of files) {
  const formatted = await prettier.format(text, {
    ...(await prettier.resolveConfig(filepath)),
    filepath,
  });
  if (fs.existsSync(filepath) && fs.readFileSync(filepath, 'utf8') === formatted) continue;
  if (process.argv.includes('--check')) {
    faults.push(`${filepath} is out of date. Run \`npm run generate\`.`);
  } else {
    fs.mkdirSync(path.dirname(filepath), { recursive: true });
    fs.writeFileSync(filepath, formatted);
  }
}
for (const name of fs.readdirSync(SNAPSHOTS).filter((name) => !files.has(`${SNAPSHOTS}/${name}`)))
  faults.push(
    `The tool of ${SNAPSHOTS}/${name} is gone. Delete that file, and say so in the changelog.`,
  );
faults.forEach((fault) => console.error(fault));
process.exitCode = faults.length > 0 ? 1 : 0;
