// Loaded into every Node process and worker of a verify run, before its own code. It puts up the guard, serves
// the engine's text to module loaders, and lets the runner's adapter take hold.
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers';
import vm from 'node:vm';
import { adapter } from './adapters/index.js';
import { putUpGuard } from './guard/index.js';
import { isServing, isUnderFault, orders, runner } from './orders.js';
import { bePatient } from './patience.js';
import { POINT, watchPoints } from './points.js';
import { watchReads } from './reads.js';
import { serveToNode } from './serving.js';
import { trackQuietTimers } from './timers.js';
import { watchVariables } from './variables.js';
import { watchTheOutside } from './warm/unseen.js';
import { hastenWaits } from './warm/waiting.js';
import { wrap } from './wrap.js';

// Thin files in dist/ hand these on.
export { JestReporter } from './adapters/jest.js';
export { MochaReporter } from './adapters/mocha.js';
export { nodeReporter } from './adapters/node.js';
export { playwrightConfig, playwrightOpening, playwrightPasses } from './adapters/playwright.js';
export { bundlerLoader } from './browser/bundlers.js';
export { SpecReporter } from './browser/playwright/pass.js';
export { VitestReporter } from './adapters/vitest.js';

putUpGuard();
const offerPoints = isServing ? watchPoints(adapter) : undefined;
offerPoints?.(globalThis);
serveToNode(adapter.loader);
if (!isUnderFault) watchReads();
watchVariables(process);
if (orders.warm !== null) {
  trackQuietTimers();
  watchTheOutside();
}
if (runner !== 'jest') hastenWaits(globalThis);
if (adapter.timer) for (const owner of [globalThis, timers]) bePatient(owner, adapter.timer);
wrap(vm, 'createContext', (proceed, args) => {
  const global = proceed(...args) as object;
  offerPoints?.(global);
  adapter.enterRealm?.(global);
  return global;
});
// `runInNewContext` makes its context by itself, and may be handed a function's text with points in it.
if (offerPoints)
  wrap(vm.Script.prototype, 'runInContext', (proceed, args) => {
    const [global] = args as [object];
    if (vm.isContext(global) && !Object.hasOwn(global, POINT)) offerPoints(global);
    return proceed(...args);
  });
syncBuiltinESMExports();
adapter.install?.();
