import { EXIT, UNLIMITED, type Command } from './command.js';
import type { Flag } from './flags.js';
import { green, inert, red, warningLines, yellow, type Warning } from './terminal.js';

interface Diagnosis {
  summary: string;
  checks: { name: string; status: 'ok' | 'warning' | 'fault'; detail: string }[];
  warnings: Warning[];
}

interface Edited {
  path: string;
  added: string[];
  note?: string;
  text?: string;
}

interface Initialised {
  summary: string;
  files: Edited[];
}

const AS_JSON: Flag = { name: 'json', description: 'Print JSON.' };

export const doctor: Command = {
  name: 'doctor',
  purpose: 'Show what is found, and what to mend',
  tool: 'doctor',
  flags: [AS_JSON],
  examples: [''],

  async run({ values: { json }, call }) {
    const answer = (await call({}, UNLIMITED)).answer as Diagnosis;
    const marks = { ok: green('✓'), warning: yellow('!'), fault: red('✗') };
    const lines = answer.checks.map(
      ({ name, status, detail }) => `${marks[status]} ${name.padEnd(10)} ${inert(detail)}`,
    );
    console.log(
      json
        ? JSON.stringify(answer)
        : [...lines, ...warningLines(answer.warnings), '', answer.summary].join('\n'),
    );
    return answer.checks.some(({ status }) => status === 'fault') ? EXIT.unmet : EXIT.ok;
  },
};

function linesOf({ path, added, note, text }: Edited): string[] {
  const change = added.length > 0 ? `added ${added.join(' and ')}` : 'unchanged';
  const outcome = text ?? inert(`${path}: ${change}.`);
  return note ? [outcome, `${yellow('!')} ${inert(note)}`] : [outcome];
}

export const init: Command = {
  name: 'init',
  purpose: 'Set up Claude Code, Codex, Cursor, Gemini or VS Code',
  tool: 'init',
  flags: [AS_JSON],
  positional: 'client',
  examples: ['claude', 'codex --hook', 'vscode --dry-run'],

  async run({ values: { json }, call }) {
    const answer = (await call({}, UNLIMITED)).answer as Initialised;
    const lines = answer.files.flatMap(linesOf);
    console.log(json ? JSON.stringify(answer) : [...lines, answer.summary].join('\n'));
    return EXIT.ok;
  },
};
