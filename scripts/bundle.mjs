// Bundles src-ts into dist/. The bundles are CommonJS, which Node starts faster, with a thin entry for `import`.
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';

const ENTRIES = {
  index: 'src-ts/index.ts',
  cli: 'src-ts/cli/main.ts',
  server: 'src-ts/server/serve.ts',
  supervise: 'src-ts/run/supervise.ts',
  preload: 'src-ts/run/preload.ts',
  hook: 'src-ts/launch/hook.ts',
  'jest-entry': 'src-ts/run/jest-entry.ts',
  'playwright-reporter': 'src-ts/run/playwright-reporter.ts',
};
const TYPES = "export * from './types/index.js';\n";
// A reporter is a part of the preload, whose state it shares. Vite would bundle a plain `import` of it.
const required = (name) => `module.exports = require('./preload.cjs').${name};\n`;
const imported = (name) =>
  `import { createRequire } from 'node:module';\nexport default createRequire(import.meta.url)('./preload.cjs').${name};\n`;
const THIN_FILES = {
  'jest-reporter.cjs': required('JestReporter'),
  'bundler-loader.cjs': required('bundlerLoader'),
  'playwright-opening.cjs': required('playwrightOpening'),
  'playwright-passes.cjs': required('playwrightPasses'),
  'playwright-spec-reporter.cjs': required('SpecReporter'),
  'mocha-reporter.cjs': required('MochaReporter'),
  'node-reporter.mjs': imported('nodeReporter'),
  'package.json': '{ "type": "commonjs" }\n',
  'index.js': "module.exports = require('./index.cjs');\n",
  'index.mjs':
    "import library from './index.cjs';\nexport * from './index.cjs';\nexport default library.default;\n",
  'index.d.ts': TYPES,
  'index.d.mts': TYPES,
  'bin.js': "#!/usr/bin/env node\nrequire('./cli.cjs').main(process.argv.slice(2));\n",
};

function licences(inputs) {
  const packages = new Set(
    inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const texts = [...packages].sort().map((dir) => {
    const licence = fs.readdirSync(dir).find((name) => /^licen[cs]e/i.test(name));
    return `${dir.split('node_modules/').at(-1)}\n\n${fs.readFileSync(path.join(dir, licence), 'utf8')}`;
  });
  return texts.join('\n\n');
}

export async function bundle() {
  const { metafile } = await build({
    entryPoints: ENTRIES,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20',
    alias: { '@modelcontextprotocol/server/_shims': './src-ts/server/no-validator.ts' },
    minifyWhitespace: true,
    lineLimit: 200,
    metafile: true,
    logLevel: 'warning',
  });
  const files = { ...THIN_FILES, 'BUNDLED-LICENSES.txt': licences(Object.keys(metafile.inputs)) };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join('dist', name), text);
  fs.chmodSync('dist/bin.js', 0o755);
}
