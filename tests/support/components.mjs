// One basket, written for Vue and for Svelte, with tests that fit both.
import { COMPONENTS, installed } from './programs.mjs';

const VUE = `<script setup lang="ts">
import { computed, ref } from 'vue';
import Panel from './Panel.vue';

const props = withDefaults(defineProps<{ items?: string[]; closed?: boolean }>(), {
  items: () => [],
});
const count = ref(0);
const isFull = computed(() => props.items.length > 2);
function reset() {
  count.value = 0;
}
</script>

<template>
  <p v-if="closed">
    Closed
  </p>
  <p v-else-if="isFull">
    Full
  </p>
  <ul v-else :class="{ busy: count }">
    <li v-for="item in items" :key="item">
      {{ item }}
    </li>
  </ul>
  <button :disabled="closed" @click="count++">Add</button>
  <button v-show="count" @click="reset">Reset</button>
  <Panel>
    <output>{{ count }}</output>
  </Panel>
</template>

<style scoped>
.busy { color: red; }
</style>
`;

const SVELTE = `<script lang="ts">
  import Panel from './Panel.svelte';

  let { items = [], closed }: { items?: string[]; closed?: boolean } = $props();
  let count = $state(0);
  const isFull = $derived(items.length > 2);
  function reset() {
    count = 0;
  }
</script>

{#snippet row(item: string)}
  <li>{item}</li>
{/snippet}
{#if closed}
  <p>Closed</p>
{:else if isFull}
  <p>Full</p>
{:else}
  <ul class:busy={count}>
    {#each items as item (item)}
      {@render row(item)}
    {/each}
  </ul>
{/if}
<button disabled={closed} onclick={() => count++}>Add</button>
{#if count}
  <button onclick={reset}>Reset</button>
{/if}
<Panel>
  <output>{count}</output>
</Panel>

<style>
  .busy { color: red; }
</style>
`;

export const DIALECTS = {
  Vue: {
    file: 'src/Basket.vue',
    text: VUE,
    config: "import plugin from '@vitejs/plugin-vue';",
    panel: { 'src/Panel.vue': '<template>\n  <section><slot /></section>\n</template>\n' },
    header: `import { createApp, nextTick as tick } from 'vue';
const mount = (component, { target, props }) => createApp(component, props).mount(target);`,
  },
  Svelte: {
    file: 'src/Basket.svelte',
    text: SVELTE,
    config: "import { svelte as plugin } from '@sveltejs/vite-plugin-svelte';",
    panel: {
      'src/Panel.svelte':
        '<script>\n  let { children } = $props();\n</script>\n\n<section>{@render children()}</section>\n',
    },
    header: "import { mount, tick } from 'svelte';",
  },
};

/** In `body`, `show(props)` renders the component. `seen()` gives the text of each element that is visible. */
export const testsOf = ({ header, file }, body) => ({
  'src/Basket.test.js': `import { expect, it } from 'vitest';
${header}
import Basket from './${file.slice('src/'.length)}';

async function show(props) {
  const target = document.body.appendChild(document.createElement('div'));
  mount(Basket, { target, props });
  await tick();
  const all = (selector) => [...target.querySelectorAll(selector)];
  const visible = () => all('p, li, button, output').filter((it) => it.style.display !== 'none');
  const click = (index) => (all('button')[index].click(), tick());
  return { all, click, seen: () => visible().map((it) => it.textContent.trim()) };
}
${body}
`,
});

export const WEAK = `it('lists', async () => {
  expect((await show({ items: ['a'] })).seen()).toContain('a');
});`;

export const STRONG = `it.each([
  [{}, ['Add', '0']],
  [{ items: ['a', 'b'] }, ['a', 'b', 'Add', '0']],
  [{ items: ['a', 'b', 'c'] }, ['Full', 'Add', '0']],
  [{ closed: true }, ['Closed', 'Add', '0']],
])('shows %o', async (props, texts) => {
  const { all, seen } = await show(props);
  expect([seen(), all('button')[0].disabled]).toEqual([texts, props.closed === true]);
});
it('counts and resets', async () => {
  const { click, seen } = await show({});
  await click(0);
  expect(seen()).toEqual(['Add', 'Reset', '1']);
  await click(1);
  expect(seen()).toEqual(['Add', '0']);
});`;

export const basketProject = (dialect, { base = {}, change = {} }) =>
  installed({
    home: COMPONENTS,
    manifest: { type: 'module', scripts: { test: 'vitest' } },
    base: {
      'vitest.config.js': `${dialect.config}
export default {
  plugins: [plugin()],
  resolve: { conditions: ['browser'] },
  test: { environment: 'jsdom' },
};\n`,
      ...dialect.panel,
      ...base,
    },
    change,
  });
