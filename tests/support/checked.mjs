// Small projects under node:test, which is the quickest runner to start.
import { repository } from './repository.mjs';

export const scaled = (factor) => `exports.scale = (n) => n * ${factor};\n`;

/** One test, which has `module` as `m`. */
export const tests = (module, body) =>
  `const assert = require('node:assert');\nconst m = require('${module}');\nrequire('node:test').it('works', async () => {\n  ${body};\n});\n`;

export const nodeProject = (change, base = {}) =>
  repository({
    base: { 'package.json': { name: 'shop', scripts: { test: 'node --test' } }, ...base },
    change,
  });

export const idsOf = ({ workItems }) => workItems.map(({ id }) => id);
