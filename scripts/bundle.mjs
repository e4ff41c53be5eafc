// Bundles src-ts into dist/. The bundles are CommonJS, which Node starts faster, behind thin ESM entries.
import fs from 'node:fs';
import { build } from 'esbuild';

export async function bundle() {
  await build({
    entryPoints: {
      index: 'src-ts/index.ts',
      bin: 'src-ts/bin.ts',
      supervise: 'src-ts/run/supervise.ts',
      preload: 'src-ts/run/preload.ts',
      'playwright-reporter': 'src-ts/run/playwright-reporter.ts',
      'jest-reporter': 'src-ts/run/jest-reporter.ts',
    },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20',
    logLevel: 'warning',
  });
  fs.writeFileSync('dist/index.js', "export * from './index.cjs';\n");
  fs.writeFileSync('dist/bin.js', "#!/usr/bin/env node\nimport './bin.cjs';\n", { mode: 0o755 });
}
