// Lays out a git repository with main/ on its trunk and branch/ on a branch, measures it with Jest, and
// prints the plan. Then it checks a loose test and its mended form. The folder must lie inside this project,
// whose packages the example uses.
// usage: demo.mjs [FOLDER]
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const root = path.join(process.argv[2] ?? here('../../target'), 'shop-example');
const workspace = path.join(root, 'workspaces/shop');

const IDENTITY = [
  '-c',
  'user.name=Example',
  '-c',
  'user.email=example@example.com',
  '-c',
  'commit.gpgSign=false',
];
const git = (...args) => execFileSync('git', [...IDENTITY, ...args], { cwd: root, stdio: 'pipe' });
const node = (...args) =>
  execFileSync(process.execPath, args, { cwd: workspace, stdio: 'inherit' });

function commit(folder, message) {
  fs.cpSync(here(folder), root, { recursive: true });
  git('add', '--all');
  git('commit', '--no-verify', '--message', message);
}

fs.rmSync(root, { recursive: true, force: true });
fs.mkdirSync(root, { recursive: true });
fs.writeFileSync(path.join(root, '.gitignore'), 'coverage\n');
git('init', '--initial-branch=main');
commit('main', 'Add the cart plugins');
git('checkout', '-b', 'discounts');
commit('branch', 'Add discounts');

node(here('../../node_modules/jest/bin/jest.js'), '--coverage');

function show(...args) {
  console.log(`\n$ automation-coverage-mcp ${args.join(' ')}`);
  spawnSync(process.execPath, [here('../../dist/bin.js'), ...args], {
    cwd: workspace,
    stdio: 'inherit',
  });
}

console.log(`\n$ cd ${path.relative(process.cwd(), workspace)}`);
show('plan');
show('report');

const PRICE = 'workspaces/shop/plugins/cart-common/src/price';
for (const assertion of ['toBeDefined()', 'toBe(251)']) {
  const line = `it('halves', () => expect(price(501, 'HALF')).${assertion});`;
  fs.appendFileSync(path.join(root, `${PRICE}.test.ts`), `${line}\n`);
  console.log(`\n# With ${line}`);
  show('check', 'plugins/cart-common/src/price.ts');
  git('checkout', `${PRICE}.test.ts`);
}
