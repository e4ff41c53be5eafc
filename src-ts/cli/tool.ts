// Any MCP tool as a command of its own name.
import type { Tool } from '../engine.js';
import type { RunPlaywrightTestAnswer, VerifyTestsAnswer } from '../generated/tools.js';
import { EXIT, JSON_FLAG, type Command } from './command.js';
import { kebabCase } from './flags.js';
import { dim, inert } from './terminal.js';
import { exitOfVerdict } from './verify.js';

const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Like YAML, without what is empty. */
function outline(value: unknown): string[] {
  if (!isNested(value)) return String(value).split('\n').map(inert);
  if (Array.isArray(value)) {
    if (value.every((item) => typeof item === 'number'))
      return value.length > 0 ? [value.join(', ')] : [];
    return value.flatMap((item) =>
      outline(item).map((line, index) => `${index === 0 ? '-' : ' '} ${line}`),
    );
  }
  return Object.entries(value).flatMap(([key, inner]: [string, unknown]) => {
    const [label, lines] = [dim(`${key}:`), inner === null ? [] : outline(inner)];
    if (lines.length === 1 && (!isNested(inner) || typeof (inner as unknown[])[0] === 'number'))
      return `${label} ${lines.join()}`;
    return lines.length > 0 ? [label, ...lines.map((line) => `  ${line}`)] : [];
  });
}

function exitOf(tool: string, answer: object): number {
  const { status = '', ready = true } = answer as {
    status?: RunPlaywrightTestAnswer['status'];
    ready?: boolean;
  };
  if (['verify_tests', 'check_changes'].includes(tool))
    return exitOfVerdict((answer as VerifyTestsAnswer).verdict);
  if (status === 'setup_required') return EXIT.undecided;
  return ready && ['', 'passed', 'located', 'generated'].includes(status) ? EXIT.ok : EXIT.unmet;
}

function exampleOf({ inputSchema: { examples } }: Tool): string {
  const quoted = (text: string): string => (/^[\w./:@,=-]+$/.test(text) ? text : `'${text}'`);
  const flags = Object.entries(examples[0] ?? {}).map(([name, value]) =>
    typeof value === 'boolean'
      ? `--${value ? '' : 'no-'}${kebabCase(name)}`
      : `--${kebabCase(name)} ${quoted(String(value))}`,
  );
  return flags.join(' ');
}

export const commandOf = (tool: Tool): Command => ({
  name: tool.name.replaceAll('_', '-'),
  purpose: tool.description,
  tool: tool.name,
  flags: [JSON_FLAG],
  positional: tool.inputSchema.required?.[0],
  examples: [exampleOf(tool)],

  async run({ values: { json }, call }) {
    const { answer, text } = await call();
    console.log(json ? JSON.stringify(answer) : outline(text ?? answer).join('\n'));
    return exitOf(tool.name, answer);
  },
});
