import { EXIT, UNLIMITED, type Command } from './command.js';
import { outputOf } from './output.js';

interface Inventory {
  tests: unknown[];
  diagnostics: { level: string }[];
}

export const inventory: Command = {
  name: 'inventory',
  purpose: 'Save every test as JSON, for diff_inventories',
  tool: 'save_inventory',
  flags: [{ name: 'output', value: 'file', description: 'Default: standard output.' }],
  examples: ['--output before.json'],

  async run(invocation) {
    const output = await outputOf(invocation);
    const saved = (await invocation.call({}, UNLIMITED)).answer as Inventory;
    if (!output) {
      console.log(JSON.stringify(saved));
      return EXIT.ok;
    }
    output.save(JSON.stringify(saved));
    const errors = saved.diagnostics.filter(({ level }) => level === 'error').length;
    console.error(`Saved ${output.name}. Tests: ${saved.tests.length}. Scan errors: ${errors}.`);
    return EXIT.ok;
  },
};
