import fs from 'node:fs';
import path from 'node:path';
import { AutomationCoverageError } from '../error.js';
import { UNLIMITED, type Command } from './command.js';

interface Inventory {
  tests: unknown[];
  diagnostics: { level: string }[];
}

/** Through a rename, so that a failed write leaves an earlier inventory whole. */
function save(file: string, text: string): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, file);
  } catch (cause) {
    if (fs.existsSync(draft)) fs.rmSync(draft);
    throw new AutomationCoverageError({
      code: 'INVALID_PATH',
      message: `The inventory cannot be written to ${file}: ${String(cause)}`,
      hint: 'Pass a writable file as --output.',
    });
  }
}

export const inventory: Command = {
  name: 'inventory',
  purpose: 'Save every test as JSON, for diff_inventories',
  tool: 'save_inventory',
  flags: [{ name: 'output', value: 'file', description: 'Default: standard output.' }],

  async run({ values: { output }, call }) {
    const saved = (await call({}, UNLIMITED)) as Inventory;
    if (typeof output !== 'string') {
      console.log(JSON.stringify(saved));
      return;
    }
    save(output, `${JSON.stringify(saved)}\n`);
    const errors = saved.diagnostics.filter(({ level }) => level === 'error').length;
    console.error(`Saved ${output}. Tests: ${saved.tests.length}. Scan errors: ${errors}.`);
  },
};
