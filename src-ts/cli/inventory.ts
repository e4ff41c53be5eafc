import { EXIT, UNLIMITED, type Command } from './command.js';
import { save } from './terminal.js';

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

  async run({ values: { output }, call }) {
    const saved = (await call({}, UNLIMITED)).answer as Inventory;
    if (typeof output !== 'string') {
      console.log(JSON.stringify(saved));
      return EXIT.ok;
    }
    save(output, `${JSON.stringify(saved)}\n`);
    const errors = saved.diagnostics.filter(({ level }) => level === 'error').length;
    console.error(`Saved ${output}. Tests: ${saved.tests.length}. Scan errors: ${errors}.`);
    return EXIT.ok;
  },
};
