// The user's Playwright config as a run of ours has it. Playwright is given a file that hands theirs to `configFor`.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { PlaywrightTestConfig as Config } from '@playwright/test';
import { upFrom } from '../../plain.js';
import { PASSES_FOLDER } from './roles.js';

export type { Config };
export type Project = NonNullable<Config['projects']>[number];
export type WebServer = Extract<NonNullable<Config['webServer']>, { command: string }>;

const ENDINGS = ['ts', 'js', 'mts', 'mjs', 'cts', 'cjs'];
export const EVERY_FILE = /^/;

export const ownFile = (name: string): string => path.join(__dirname, name);
export const literal = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
export const serversOf = ({ webServer = [] }: Config): WebServer[] => [webServer].flat();

function isModule(file: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  const manifests = [...upFrom(file)].slice(1).map((folder) => path.join(folder, 'package.json'));
  const manifest = manifests.find((each) => fs.existsSync(each));
  return !!manifest && (createRequire(file)(manifest) as { type?: string }).type === 'module';
}

/** The engine has spelt the script's own choice as `--config`. Gives nothing where there is no config. */
export function takeConfigFrom(args: string[]): string | undefined {
  const at = args.indexOf('--config');
  const given = path.resolve(at < 0 ? '.' : (args.splice(at, 2)[1] ?? '.'));
  const usual = ENDINGS.map((ending) => path.join(given, `playwright.config.${ending}`));
  return [...usual, given].find((file) => fs.existsSync(file) && fs.statSync(file).isFile());
}

/** Writes our config, and gives its path. */
export function writeConfigAround(file: string): string {
  const [own, preload] = [file, __filename].map((each) => JSON.stringify(each));
  const [name, text] = isModule(file)
    ? [
        'playwright.config.mjs',
        `import { createRequire } from 'node:module';
import config from ${JSON.stringify(pathToFileURL(file))};
export default createRequire(import.meta.url)(${preload}).playwrightConfig(config, ${own});`,
      ]
    : [
        'playwright.config.cjs',
        `const config = require(${own});
module.exports = require(${preload}).playwrightConfig(config.default ?? config, ${own});`,
      ];
  fs.writeFileSync(path.join(PASSES_FOLDER, name), text);
  return path.join(PASSES_FOLDER, name);
}

/** Playwright counts a relative path from the folder of the config, which ours does not lie in. */
function withWholePaths<Part extends Project>(part: Part, folder: string): Part {
  const whole = (given: string): string =>
    /^\{(testDir|snapshotDir)\}/.test(given) ? given : path.resolve(folder, given);
  const withWhole = <Owner extends object>(owner: Owner, keys: string[]): Owner => {
    const changed = Object.entries(owner).map(([key, value]: [string, unknown]) => {
      if (!keys.includes(key) || value === undefined) return [key, value];
      return [key, Array.isArray(value) ? (value as string[]).map(whole) : whole(value as string)];
    });
    return Object.fromEntries(changed) as Owner;
  };
  const matchers = Object.entries(part.expect ?? {}).map(([name, value]) => [
    name,
    typeof value === 'object' ? withWhole(value, ['pathTemplate', 'stylePath']) : value,
  ]);
  const keys = ['testDir', 'snapshotDir', 'snapshotPathTemplate', 'tsconfig'];
  const expect = Object.fromEntries(matchers) as Project['expect'];
  return { ...withWhole(part, keys), ...(part.expect && { expect }) };
}

export function usesChromium(config: Config, project: Project): boolean {
  const use = { ...config.use, ...project.use };
  return (use.browserName ?? use.defaultBrowserType ?? 'chromium') === 'chromium';
}

/** What the host and each pass have alike: one try of each test, one at a time, that leaves no file. */
export function common(config: Config, file: string): Config & { projects: Project[] } {
  const folder = path.dirname(file);
  const quiet = { trace: 'off', video: 'off', screenshot: 'off', headless: true } as const;
  const outputDir = path.join(PASSES_FOLDER, 'results');
  const projects = (config.projects ?? [{}]).map((project) => ({
    ...withWholePaths(project, folder),
    ...{ outputDir, retries: 0, repeatEach: 1, use: { ...project.use, ...quiet } },
  }));
  return {
    ...withWholePaths({ ...config, testDir: config.testDir ?? '.' }, folder),
    ...{ projects, outputDir, workers: 1, shard: null, forbidOnly: false, globalTimeout: 0 },
    ...{ updateSnapshots: 'none', maxFailures: 0, captureGitInfo: { commit: false, diff: false } },
  };
}
