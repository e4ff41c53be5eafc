import type { Place } from '../events.js';
import { runner } from '../orders.js';
import type { Adapter } from './adapter.js';
import { jest } from './jest.js';
import { mocha } from './mocha.js';
import { node } from './node.js';
import { playwright } from './playwright.js';
import { vitest } from './vitest.js';

/** Tells a process that a test started which test that is. */
export const PLACE_VARIABLE = 'AUTOMATION_COVERAGE_PLACE';

/** A runner that a test starts is left as it is. */
function insideTest(inherited: string): Adapter {
  const place = JSON.parse(inherited) as Place;
  return { place: () => place };
}

const inherited = process.env[PLACE_VARIABLE];

export const adapter = inherited
  ? insideTest(inherited)
  : { jest, vitest, mocha, node, playwright }[runner];
