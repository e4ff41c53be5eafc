// Vue, Svelte and Angular components, under the real Vitest and the real compilers.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { cli, connect, warning } from './support/client.mjs';
import { basketProject, DIALECTS, STRONG, testsOf, WEAK } from './support/components.mjs';
import { installed, OLDER, RUNNERS, shell } from './support/programs.mjs';
import { repository } from './support/repository.mjs';

const server = await connect();
after(server.close);

const call = (tool, repo, args) => server.call(tool, { cwd: repo.root, ...args });
const TIME = { timeoutMs: 280_000 };

function statesOf([gap], text) {
  const stateOf = (words) => {
    const line = text.split('\n').findIndex((each) => each.includes(words)) + 1;
    return ['covered', 'partial', 'uncovered'].find((state) =>
      gap[`${state}ChangedLines`].includes(line),
    );
  };
  return ['Closed', '<li', '>Add<', '.busy'].map(stateOf);
}

for (const [name, dialect] of Object.entries(DIALECTS)) {
  const { file, text } = dialect;

  test(`${name}: a branch that never rendered is a gap, and a weak test becomes proven`, async () => {
    const repo = basketProject(dialect, { change: { [file]: text, ...testsOf(dialect, WEAK) } });
    for (const provider of ['v8', 'istanbul']) {
      shell(`npx vitest run --coverage --coverage.provider=${provider}`, repo.root);
      const { gaps } = await call('coverage_gaps', repo);
      const states = ['uncovered', 'covered', 'partial', undefined];
      assert.deepEqual(statesOf(gaps, text), states, provider);
    }
    const [item] = (await call('generate_test_plan', repo)).workItems;
    assert.deepEqual([item.id, item.outputPath], [`component:${file}`, 'src/Basket.test.js']);
    assert.ok(item.brief.includes(`import Basket from './${file.slice('src/'.length)}'`));

    const weak = await call('verify_tests', repo, { ...TIME, workItemId: item.id });
    const outcomeOf = (words) =>
      weak.faults.find(({ edit }) => edit.original.endsWith(words)).outcome;
    assert.deepEqual(
      [weak.verdict, ...['Add', 'length > 2', 'item'].map(outcomeOf)],
      ['weak', 'missed', 'missed', 'caught'],
    );
    assert.equal(weak.counts.unviable, 0);

    repo.write(testsOf(dialect, STRONG));
    const strong = await call('check_changes', repo, TIME);
    assert.equal(strong.verdict, 'proven', strong.summary);
    assert.doesNotMatch(strong.summary, /only broke/);
    assert.equal(repo.git('status', '--porcelain'), ' M src/Basket.test.js\n');
  });
}

test('a witness sees what Vue Test Utils has mounted, though that is on no page', async () => {
  const repo = basketProject(DIALECTS.Vue, {
    change: {
      'src/Tag.vue': '<template>\n  <p>Sold</p>\n</template>\n',
      'src/Tag.test.js': `import { mount } from '@vue/test-utils';
import { expect, it } from 'vitest';
import Tag from './Tag.vue';
it('shows', () => expect(mount(Tag).exists()).toBe(true));\n`,
    },
  });
  const { faults } = await call('verify_tests', repo, TIME);
  assert.deepEqual([faults[0].needs, faults[0].witness.real], ['assertion', 'Sold']);
});

test('a change to the style is none, and one to the template can be undone', async () => {
  const dialect = DIALECTS.Vue;
  const { file, text } = dialect;
  const repo = basketProject(dialect, {
    base: { [file]: text, ...testsOf(dialect, WEAK) },
    change: { [file]: text.replace('red', 'blue') },
  });
  const { skipped } = await call('generate_test_plan', repo);
  assert.deepEqual(skipped[0].code, 'no-code-change');

  repo.write({ [file]: text.replace('>Add<', '>More<') });
  const { verdict, faults } = await call('verify_tests', repo, { ...TIME, maxFaults: 1 });
  assert.deepEqual(
    [verdict, faults[0].kind, faults[0].outcome],
    ['weak', 'change-undone', 'missed'],
  );
});

test('related tests are found through a component', async () => {
  const repo = repository({
    base: {
      'package.json': { scripts: { test: 'vitest' } },
      'src/money.js': 'export const euro = (n) => `${n} EUR`;\n',
      'src/Tag.svelte': "<script>import { euro } from './money.js';</script>{euro(1)}",
      'src/Row.vue': "<script setup>import Tag from './Tag.svelte';</script>",
      'src/Row.test.js': "import { it } from 'vitest';\nimport './Row.vue';\nit('a', () => {});\n",
    },
  });
  const { tests } = await call('find_tests', repo, { related: ['src/money.js'] });
  assert.equal(tests[0].relativeFilePath, 'src/Row.test.js');
});

/** A report that counts every line of `file` as run. */
const allRun = (file, text) => ({
  'coverage/lcov.info': `SF:${file}\n${text.replace(/.*\n/g, (_, at) => `DA:${text.slice(0, at).split('\n').length},1\n`)}end_of_record\n`,
});

test('a template that cannot be read is named, and never passes the gate', async () => {
  const cases = [
    ['<template lang="pug">\np(v-if="sold") Sold\n</template>\n', 'TEMPLATE_NOT_MEASURED'],
    ['<template>\n  <p v-if="sold ==">Sold</p>\n</template>\n', 'SOURCE_NOT_PARSED'],
  ];
  for (const [text, code] of cases) {
    const base = { 'src/Tag.vue': text.replace('Sold', 'Gone') };
    const repo = repository({ base, change: { 'src/Tag.vue': text } });
    repo.write(allRun('src/Tag.vue', text));
    const answer = await call('coverage_gaps', repo);
    assert.deepEqual(answer.gaps[0].uncoveredChangedLines, [2]);
    assert.equal(warning(answer, code).file, 'src/Tag.vue');
    assert.equal(cli(repo.root, 'gaps', '--fail-under', '100').status, 1);
  }
});

test('under Jest, a component keeps the rest of the change from being proven', async () => {
  const repo = installed({
    ...RUNNERS.jest,
    change: {
      'src/Tag.vue': '<template>\n  <p>Sold</p>\n</template>\n',
      'src/one.ts': 'export const one = () => 1;\n',
      'src/one.test.ts': "import { one } from './one';\nit('is', () => expect(one()).toBe(1));\n",
    },
  });
  const whole = await call('check_changes', repo, TIME);
  assert.equal(whole.verdict, 'incomplete');
  assert.match(warning(whole, 'NOT_VERIFIED').message, /Tag\.vue.*only under Vitest/);
  const alone = await call('verify_tests', repo, { sourceFiles: ['src/Tag.vue'] });
  assert.deepEqual(
    [alone.verdict, /only under Vitest/.test(alone.nextStep)],
    ['setup-required', true],
  );
});

test("an Angular template belongs to its component's spec, and is never covered", async () => {
  const component = (option) =>
    `import { Component } from '@angular/core';\n@Component({\n  ${option},\n})\nexport class Cart {}\n`;
  const inline = component('template: `\n    <p>Cart</p>\n  `');
  const changed = inline.replace('<p>', '<p *ngIf="isOpen">');
  const repo = repository({
    base: {
      'package.json': { scripts: { test: 'jest' } },
      'src/cart.component.ts': component("templateUrl: 'views/basket.html'"),
      'src/cart.component.spec.ts': "import './cart.component';\nit('exists', () => {});\n",
      'src/views/basket.html': '<p>Cart</p>\n',
      'src/index.html': '<app-root></app-root>\n',
      'src/till.ts': inline,
    },
    change: {
      'src/views/basket.html': '<p>Cart</p>\n@if (items.length) {\n  <b>Full</b>\n}\n',
      'src/index.html': '<app-shop></app-shop>\n',
      'src/till.ts': changed,
    },
  });
  repo.write(allRun('src/till.ts', changed));
  const plan = await call('generate_test_plan', repo);
  const rows = plan.workItems.map((item) => [item.id, item.outputPath, item.uncoveredChangedLines]);
  assert.deepEqual(rows.sort(), [
    ['component:src/till.ts', 'src/till.spec.ts', [4]],
    ['component:src/views/basket.html', 'src/cart.component.spec.ts', [2, 3]],
  ]);
  assert.equal(plan.warnings.filter(({ code }) => code === 'TEMPLATE_NOT_MEASURED').length, 2);
  assert.equal(cli(repo.root, 'gaps', '--fail-under', '1').status, 1);
});

test("a decorator's tests of types are no gap, and a real branch beside them is", async () => {
  const compilerOptions = {
    target: 'es2021',
    module: 'commonjs',
    isolatedModules: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  };
  const repo = installed({
    home: OLDER,
    manifest: { scripts: { test: 'jest' }, jest: { preset: 'ts-jest' } },
    base: {
      'tsconfig.json': { compilerOptions },
      'src/di.ts': 'export const Use = () => (..._: any[]) => {};\nexport class Store {}\n',
    },
    change: {
      'src/shop.ts': `import { Store, Use } from './di';
@Use()
export class Shop {
  constructor(private readonly store: Store) {}
  @Use() both(store?: Store, other?: Store) { return store ? 1 : 2; }
  @Use() half(store: Store) { return store ? 1 : 2; }
}\n`,
      'src/shop.test.ts': `import { Shop } from './shop';
const shop = new Shop({});
it('runs', () => expect([shop.both(), shop.both({}), shop.half({})]).toEqual([2, 1, 1]));\n`,
    },
  });
  shell('npx jest --coverage', repo.root);
  const [gap] = (await call('coverage_gaps', repo)).gaps;
  assert.deepEqual([gap.uncoveredChangedLines, gap.partialChangedLines], [[], [6]]);
});
