// Playwright's own runner. `browser/playwright/roles.ts` shows the processes of a run.
import { isMainThread } from 'node:worker_threads';
import { isOfVite } from '../browser/bundlers.js';
import { watchBrowsers, type Pages } from '../browser/chromium.js';
import type { Config } from '../browser/playwright/config.js';
import { Host } from '../browser/playwright/host.js';
import * as pass from '../browser/playwright/pass.js';
import { roleOfThisProcess } from '../browser/playwright/roles.js';
import { Server } from '../browser/playwright/server.js';
import { tell } from '../events.js';
import { orders } from '../orders.js';
import { onRequire } from '../wrap.js';
import type { Adapter } from './adapter.js';

const NOWHERE = {};
let host: Host | undefined;
let server: Server | undefined;

/** A global set-up may open the app too, as to sign in, and does so only once. */
const pagesOfTheHost: Pages = {
  orders: () => ({ fault: orders.fault, mostSteps: null }),
  areOrdersPassing: false,
  hear({ points }) {
    for (const point of points) tell({ event: 'hit', point });
  },
};

export const playwright: Adapter = {
  install() {
    const role = roleOfThisProcess();
    if (role === 'server') server = new Server();
    if (role === 'host') host = new Host();
    if (role === 'pass' && isMainThread && process.argv[2] === 'test')
      process.argv.push(...pass.grepArguments());
    if (role === 'server') return;
    onRequire((request, exported) => {
      pass.noteTestApi(request, exported);
      watchBrowsers(() => (host ? pagesOfTheHost : pass.pagesOfAPass), request, exported);
    });
  },
  place: () => (host || server ? NOWHERE : pass.placeInAPass()),
  reach: (point) => server?.reach(point),
  loader: /^load\w* .*[\\/]playwright[\\/]lib[\\/]/,
  isRunnersFile: (file) => isOfVite(file) || file.includes('playwright-transform-cache'),
};

/** Our config and our two global set-ups call these. */
export const playwrightConfig = (config: Config, file: string): Config =>
  host ? host.configFor(config, file) : pass.configOfAPass(config, file);
export const playwrightOpening = (): void => host?.open();
export const playwrightPasses = async (): Promise<void> => host?.runPasses();
