// What the tests of lost protection share.
import fs from 'node:fs';
import path from 'node:path';

export const FEE = 'exports.fee = (n) => n * 2;\nexports.tax = (n) => n + 5;\n';

export const spec = (body, module = './fee.js') =>
  `const assert = require('node:assert');\nconst { describe, it } = require('node:test');\nconst m = require('${module}');\n${body}\n`;

export const hasTriedTheBase = (repo) =>
  fs
    .readdirSync(path.join(repo.root, '.git/automation-coverage'))
    .some((it) => it.endsWith('.catches'));

export const lostIn = ({ workItems }) => [
  ...new Set(workItems.flatMap(({ faults }) => faults.map((it) => `${it.line} ${it.wasCaughtBy}`))),
];
