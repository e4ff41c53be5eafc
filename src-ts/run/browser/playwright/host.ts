// The user's own `playwright test`. It starts their servers and their global set-up, and then waits in one more
// set-up of ours while the passes run.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { thisProgram } from '../../../launch/program.js';
import { tell } from '../../events.js';
import { noteMade } from '../../guard/made.js';
import { awaitedPorts, isOwnServer, isThisMachine } from '../../guard/servers/addresses.js';
import { isPortFree } from '../../guard/servers/listening.js';
import { NOT_CHROMIUM } from '../chromium.js';
import { addressOf } from '../requests.js';
import { common, EVERY_FILE, ownFile, serversOf, takeConfigFrom } from './config.js';
import { usesChromium, writeConfigAround, type Config, type WebServer } from './config.js';
import { Passes } from './passes.js';
import { HOSTED, PASSES_FOLDER } from './roles.js';

/** Playwright 1.49 brought a list of global set-ups. */
const OLDEST_MINOR = 49;
const USUAL_START_MS = 60_000;
/** The guard slows a server's start down. */
const START_FACTOR = 3;
const NO_SERVER =
  'The Playwright config has no `webServer`, so the specs would open an app that we did not start, and no fault could get into it. Add a `webServer` that starts the dev server.';

/** Nothing is running yet that would have to be stopped. */
function giveUp(message: string): never {
  tell({ event: 'refused', message });
  return process.exit(0);
}

export const notOurs = (url: string): string =>
  `The specs open ${new URL(url).origin}, which no Node process of \`webServer\` serves, so no fault could get into it. Point them at the dev server that \`webServer\` starts, and keep \`NODE_OPTIONS\` in its command.`;

const portOf = ({ port, url }: WebServer): number | undefined =>
  port ?? (url === undefined ? undefined : addressOf(url).port);

export class Host {
  private readonly args = process.argv.slice(2);
  private baseUrls: string[] = [];

  constructor() {
    process.env[HOSTED] = '1';
    const { version = '' } = thisProgram();
    if (Number(version.split('.')[1]) < OLDEST_MINOR)
      giveUp(`Playwright ${version} cannot be driven. Upgrade it to 1.${OLDEST_MINOR} or later.`);
    const file = takeConfigFrom(this.args) ?? giveUp(NO_SERVER);
    noteMade({ temporary: PASSES_FOLDER });
    fs.mkdirSync(PASSES_FOLDER);
    this.args.push('--config', writeConfigAround(file), '--pass-with-no-tests');
    process.argv.splice(2, Infinity, ...this.args);
  }

  configFor(given: Config, file: string): Config {
    const [config, folder] = [common(given, file), path.dirname(file)];
    const projects = config.projects.filter((project) => usesChromium(config, project));
    if (projects.length === 0) giveUp(NOT_CHROMIUM);
    if (serversOf(config).length === 0) giveUp(NO_SERVER);
    this.baseUrls = projects.flatMap(({ use }) => use?.baseURL ?? config.use?.baseURL ?? []);
    const urls = [...this.baseUrls, ...serversOf(config).flatMap(({ url }) => url ?? [])];
    for (const url of urls) if (!isThisMachine(addressOf(url).host)) giveUp(notOurs(url));
    for (const port of serversOf(config).flatMap((server) => portOf(server) ?? [])) {
      if (!isPortFree(port))
        giveUp(
          `A server is already listening on port ${port}, and no fault can get into one that we did not start. Stop it, and check again.`,
        );
      awaitedPorts.add(port);
    }
    const scripts = (names: string | string[] = []): string[] =>
      [names].flat().map((name) => {
        const beside = path.resolve(folder, name);
        return fs.existsSync(beside) ? beside : createRequire(file).resolve(name);
      });
    const webServer = serversOf(config).map((server) => ({
      ...server,
      cwd: path.resolve(folder, server.cwd ?? '.'),
      env: { ...server.env, BROWSER: 'none' },
      timeout: (server.timeout ?? USUAL_START_MS) * START_FACTOR,
    }));
    return {
      ...config,
      // Only a single server gives its address to the specs.
      webServer: Array.isArray(config.webServer) ? webServer : webServer[0],
      projects: config.projects.map((project) => ({ ...project, testIgnore: EVERY_FILE })),
      reporter: 'line',
      globalSetup: [
        ownFile('playwright-opening.cjs'),
        ...scripts(config.globalSetup),
        ownFile('playwright-passes.cjs'),
      ],
      globalTeardown: scripts(config.globalTeardown),
    };
  }

  /** The servers are up, and none of the user's code has talked to them yet. */
  open(): void {
    awaitedPorts.clear();
    const foreign = this.baseUrls.find((url) => !isOwnServer(addressOf(url), 'tcp'));
    if (foreign === undefined) return;
    tell({ event: 'refused', message: notOurs(foreign) });
    throw new Error(notOurs(foreign));
  }

  async runPasses(): Promise<void> {
    tell({ event: 'started', sharesModules: false });
    // A second run would want the same ports.
    tell({ event: 'exclusive' });
    await new Passes(this.args).run();
    tell({ event: 'finished' });
  }
}
