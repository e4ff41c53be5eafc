import type { DismissFaultsAnswer as Answer } from '../generated/tools.js';
import { EXIT, JSON_FLAG, UNLIMITED, type Command } from './command.js';
import { bold, dim, inert, paragraphs, warningLines } from './terminal.js';

function render({ summary, dismissed, warnings }: Answer): string {
  const rows = dismissed.map(
    ({ file, line, kind, id }) => `${inert(`${file}:${line}`)} ${dim(`${kind} ${id}`)}`,
  );
  return paragraphs([[bold(summary), ...warningLines(warnings)], rows]);
}

export const dismiss: Command = {
  name: 'dismiss',
  purpose: 'Set aside faults that no caller could see, with a reason',
  tool: 'dismiss_faults',
  flags: [JSON_FLAG],
  positional: 'ids',
  examples: ['f3b5f70f1002 --reason "The loop gives 0 too"'],

  async run({ values: { json }, call }) {
    const answer = (await call({}, json ? {} : UNLIMITED)).answer as Answer;
    console.log(json ? JSON.stringify(answer) : render(answer));
    return EXIT.ok;
  },
};
