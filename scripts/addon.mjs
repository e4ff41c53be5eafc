// What the built addon declares.
import { createRequire } from 'node:module';

const addon = createRequire(import.meta.url)('../dist/automation-coverage.node');

export const declared = {
  ...JSON.parse(addon.describe('{}')).ok,
  ...JSON.parse(addon.describeMore()).ok,
};
