// A Backstage workspace whose branch adds a free-shipping rule to one function.
import path from 'node:path';
import { repository, scratch } from './repository.mjs';

export const SHOP = 'workspaces/shop';
export const CART = `${SHOP}/plugins/cart`;
export const BACKEND = `${SHOP}/plugins/cart-backend`;
export const FEE = `${CART}/src/fee.ts`;
export const REPORT = `${SHOP}/coverage/lcov.info`;

export const FEE_BEFORE = `export function fee(weight: number) {
  return weight * 2;
}
`;
/** Adds lines 2 to 4. */
export const FEE_AFTER = `export function fee(weight: number) {
  if (weight < 1) {
    return 0;
  }
  return weight * 2;
}
`;
export const COMPONENT = 'export const View = ({ name }) => <p>{name}</p>;\n';
export const ROUTER = `import Router from 'express-promise-router';
export const createRouter = () => Router().get('/', (_, response) => response.json([]));
`;

export const plugin = (name, role) => ({
  name,
  backstage: { role },
  scripts: { test: 'backstage-cli package test' },
});

export function lcov(file = 'plugins/cart/src/fee.ts', hits = { 2: 1, 3: 0, 5: 1 }) {
  const lines = Object.entries(hits).map(([line, count]) => `DA:${line},${count}\n`);
  return `SF:${file}\n${lines.join('')}end_of_record\n`;
}

export function shop({
  base = {},
  change = { [FEE]: FEE_AFTER },
  root = path.join(scratch(), 'rhdh-plugins'),
} = {}) {
  const files = {
    'package.json': { name: 'plugins' },
    [`${SHOP}/package.json`]: {
      name: 'shop',
      workspaces: ['plugins/*'],
      scripts: { test: 'backstage-cli repo test' },
    },
    [`${CART}/package.json`]: plugin('@shop/cart', 'frontend-plugin'),
    [`${BACKEND}/package.json`]: plugin('@shop/cart-backend', 'backend-plugin'),
    [FEE]: FEE_BEFORE,
  };
  return {
    ...repository({ root, base: { ...files, ...base }, change }),
    cwd: path.join(root, SHOP),
  };
}
