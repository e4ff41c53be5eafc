// A server that has answered before gives the answers of a new one, whatever happened in between.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { cli, withServer } from './support/client.mjs';
import { randomFrom } from './support/random.mjs';
import { CART, FEE, FEE_AFTER, lcov, REPORT, shop } from './support/shop.mjs';

function steps(repo, random) {
  const source = () => `${CART}/src/${['fee', 'tax', 'lib/rate'][random(3)]}.ts`;
  return {
    edit: () => repo.write({ [source()]: FEE_AFTER.replace('< 1', `< ${random(9)}`) }),
    'edit that keeps the size and the time'() {
      const file = path.join(repo.root, FEE);
      if (!fs.existsSync(file)) return;
      const { atime, mtime } = fs.statSync(file);
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/\d/, String(random(9))));
      fs.utimesSync(file, atime, mtime);
    },
    delete: () => fs.rmSync(path.join(repo.root, source()), { force: true }),
    test: () =>
      repo.write({
        [source().replace('.ts', '.test.ts')]:
          `import '${['./fee', './tax'][random(2)]}';\nit('case ${random(9)}', () => {});\n`,
      }),
    commit: () => repo.commit(),
    checkout: () => repo.git('checkout', '--force', ['main', 'feature'][random(2)]),
    report: () => repo.write({ [REPORT]: lcov(undefined, { 2: random(2), 3: random(2), 5: 1 }) }),
    ignore: () => repo.write({ [`${CART}/.gitignore`]: ['lib\n', 'tax*\n', ''][random(3)] }),
    config: () =>
      repo.write({
        '.automation-coverage.yaml': `coverage: { ignore: ['**/${['fee', 'tax'][random(2)]}.ts'] }`,
      }),
  };
}

for (const seed of [1, 20_251, 777_777]) {
  test(`a warm server agrees with a cold one, from seed ${seed}`, async () => {
    const [repo, random] = [shop(), randomFrom(seed)];
    const choices = Object.entries(steps(repo, random));
    const [history, seen] = [[], new Set()];
    await withServer({}, async ({ call }) => {
      for (let turn = 0; turn < 20; turn++) {
        const [name, step] = choices[random(choices.length)];
        history.push(name);
        step();
        for (const tool of ['generate_test_plan', 'find_tests']) {
          const cold = cli(repo.cwd, tool, '--json').stdout;
          assert.deepEqual(
            await call(tool, { cwd: repo.cwd }),
            JSON.parse(cold),
            history.join(', '),
          );
          seen.add(cold);
        }
      }
    });
    assert.ok(seen.size > 8, 'the steps change the answers');
  });
}
