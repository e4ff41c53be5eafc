import { stripVTControlCharacters } from 'node:util';
import type { CheckChangesAnswer as Answer } from '../generated/tools.js';
import { JSON_FLAG, UNLIMITED, type Command } from './command.js';
import { FORMAT_FLAG, formatOf, MOST_NAMES_IN_A_SCAN, OUTPUT_FLAG } from './coverage.js';
import type { Values } from './flags.js';
import { outputOf } from './output.js';
import {
  bold,
  dim,
  fields,
  inert,
  leftOutLines,
  paragraphs,
  red,
  warningLines,
} from './terminal.js';
import { A_DAY_MS, exitOfVerdict, failureLines } from './verify.js';

const STANDARD_FORMATS = ['mutation-report', 'sarif'];
const SCOPE_FLAGS = ['cwd', 'base', 'mode', 'workspace'];

/** The plan has the same items only for the same scope. */
function adviceLines(values: Values): string[] {
  const flags = SCOPE_FLAGS.filter((name) => values[name] !== undefined).map((name) => `--${name}`);
  const scope = flags.length > 0 ? `, with the same ${flags.join(' and ')}` : '';
  return [
    `For all of an item, run: plan --work-item-id <id>${scope}`,
    `Where no caller could see a fault, run: dismiss <its id> --reason <why>${scope}`,
  ];
}

function itemLines(item: Answer['workItems'][number], index: number): string[] {
  const more = item.faultsLeft - item.faults.length;
  return [
    `${index + 1}. ${bold(item.id)}`,
    ...fields({ [item.evidence === 'measured' ? 'Never ran' : 'Not loaded']: item.unrunLines }),
    ...item.faults.flatMap(({ id, outcome, kind, description, hint, wasCaughtBy }) =>
      fields({
        [wasCaughtBy ? 'Lost' : outcome === 'missed' ? 'Missed' : 'Catch']:
          `${description} (${kind} ${id})`,
        Hint: hint,
      }),
    ),
    ...fields({
      More: more > 0 && `${more} more`,
      [item.action === 'extend' ? 'Extend' : 'Create']: item.outputPath,
      Run: item.runCommand && `${item.runCommand}   (in ${item.runCwd})`,
    }),
  ];
}

function blockedLines(blocked: Answer['blocked'][number]): string[] {
  const more = blocked.total - blocked.testFiles.length;
  return [
    `${red(blocked.verdict)} ${inert(`in ${blocked.package}: ${blocked.nextStep}`)}`,
    ...fields({
      Files: [...blocked.testFiles, ...(more > 0 ? [`and ${more} more`] : [])].join(', '),
    }),
    ...failureLines(blocked.failures),
  ];
}

function stoppedLines(answer: Answer): string[] {
  const stopped = answer.stopped ?? [];
  const more = answer.counts.stopped - stopped.length;
  return [
    ...stopped.flatMap(({ file, line, description, hint }) => [
      `${red('stopped')} ${inert(`${file}:${line}`)}`,
      ...fields({ Fault: description, Hint: hint }),
    ]),
    ...(more > 0 ? [dim(`${more} more were stopped. To list them all, run: verify`)] : []),
  ];
}

function render(answer: Answer, values: Values): string {
  const isScan = values.mode === 'workspace';
  const { summary, warnings, blocked, workItems, nextStep, nextCursor } = answer;
  // The step for these is worded for an agent.
  const isSaid = blocked.length + workItems.length + answer.counts.stopped > 0 || nextCursor;
  const sections = [
    [bold(summary), ...warningLines(warnings)],
    ...blocked.map(blockedLines),
    ...workItems.map(itemLines),
    stoppedLines(answer),
    leftOutLines(answer.leftOut, isScan ? MOST_NAMES_IN_A_SCAN : undefined),
    workItems.length > 0 ? adviceLines(values).map(dim) : [],
    nextCursor ? [`To go on, add --cursor ${nextCursor}`] : [],
    nextStep && !isSaid ? [inert(nextStep)] : [],
  ];
  return paragraphs(sections);
}

export const check: Command = {
  name: 'check',
  purpose: 'Run the tests against faults, and list what this branch still needs',
  tool: 'check_changes',
  flags: [
    { name: 'timeoutMs', value: 'number', description: 'Default: no limit.' },
    { name: 'cache', description: 'Use stored results. --no-cache tries everything anew.' },
    {
      ...FORMAT_FLAG,
      description: `${FORMAT_FLAG.description} Or ${STANDARD_FORMATS.join(' or ')}.`,
    },
    JSON_FLAG,
    OUTPUT_FLAG,
    { name: 'summary', value: 'file', description: 'Also write the Markdown report there.' },
  ],
  positional: 'sourceFiles',
  answersAtASignal: true,
  examples: ['', 'src/fee.ts', '--format html --output report.html'],

  async run(invocation) {
    const { values, call } = invocation;
    const [format, output] = [formatOf(values, STANDARD_FORMATS), await outputOf(invocation)];
    const summary = await outputOf({ call, values: { ...values, output: values.summary } });
    const isRendered = format !== 'text' && format !== 'json';
    const formats = [...(isRendered ? [format] : []), ...(summary ? ['markdown'] : [])];
    const request = { timeoutMs: values.timeoutMs ?? A_DAY_MS, cache: values.cache };
    const reply = await (formats.length === 0
      ? call(request, format === 'json' ? {} : UNLIMITED)
      : call({ ...request, formats }, UNLIMITED, 'render_check'));
    const { texts = [], ...answer } = reply.answer as Answer & { texts?: string[] };
    summary?.save(texts.at(-1) ?? '');
    const plain = (): string =>
      format === 'json' ? JSON.stringify(answer) : render(answer, values);
    const text = isRendered ? (texts[0] ?? '') : plain();
    if (output === undefined) {
      console.log(text);
    } else {
      output.save(format === 'text' ? stripVTControlCharacters(text) : text);
      console.error(inert(`${answer.summary} Saved ${output.name}.`));
    }
    return exitOfVerdict(answer.verdict);
  },
};
