import type { VerifyTestsAnswer as Answer } from '../generated/tools.js';
import { EXIT, JSON_FLAG, UNLIMITED, type Command } from './command.js';
import {
  bold,
  dim,
  fields,
  green,
  inert,
  paragraphs,
  ranges,
  red,
  warningLines,
} from './terminal.js';

export const A_DAY_MS = 86_400_000;

export function exitOfVerdict(verdict: Answer['verdict']): number {
  if (verdict === 'proven' || verdict === 'no-faults') return EXIT.ok;
  return verdict === 'setup-required' || verdict === 'incomplete' ? EXIT.undecided : EXIT.unmet;
}

type Fault = Answer['faults'][number];

function faultLines({
  outcome,
  file,
  line,
  kind,
  id,
  alike,
  description,
  edit,
  hint,
}: Fault): string[] {
  const name = `${kind} ${id}${alike ? `, and ${alike} like it` : ''}`;
  const change = `${edit.original || '(nothing)'} → ${edit.replacement || '(nothing)'}`;
  return [
    `${red(outcome)} ${inert(`${file}:${line}`)} ${dim(name)}`,
    ...fields({ Fault: description, Edit: outcome === 'missed' && change, Hint: hint }),
  ];
}

/** One line for each file, outcome and test, since these ask for no work. */
function settledLines(faults: Fault[]): string[] {
  const groups = new Map<string, Fault[]>();
  for (const fault of faults) {
    const key = [fault.outcome, fault.file, fault.caughtBy].join('\n');
    groups.set(key, [...(groups.get(key) ?? []), fault]);
  }
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const { outcome, file, caughtBy } = first;
    const lines = [...new Set([first, ...others].map(({ line }) => line))].sort((a, b) => a - b);
    const label = (outcome === 'unviable' ? dim : green)(`${outcome} ${others.length + 1}`);
    const by = caughtBy ? dim(` by ${caughtBy.replace(/^.*? › /, '')}`) : '';
    return [`${label} at ${inert(file)}:${ranges(lines)}${by}`];
  });
}

export const failureLines = (failures: Answer['failures']): string[] =>
  failures.flatMap(({ file, test, message }) => [
    red([file, test].filter(Boolean).join(' › ') || 'The run'),
    ...message.split('\n').map((line) => `   ${inert(line)}`),
  ]);

function render({
  summary,
  verdict,
  failures,
  faults,
  dismissed,
  lines,
  nextStep,
  nextCursor,
  warnings,
}: Answer): string {
  const sections = [
    [bold(summary), ...warningLines(warnings)],
    failureLines(failures),
    [
      ...faults.filter(({ hint }) => hint).flatMap(faultLines),
      ...settledLines(faults.filter(({ hint, outcome }) => !hint && outcome !== 'not-tried')),
    ],
    dismissed.map(({ file, line, kind, reason }) =>
      dim(`dismissed ${file}:${line} ${kind}: ${reason}`),
    ),
    lines
      .filter(({ open }) => open.length > 0)
      .map(({ file, open }) => `${red('never ran')} ${inert(file)}:${ranges(open)}`),
    nextCursor ? [`To go on, add --cursor ${nextCursor}`] : [],
    // The step for these two is worded for an agent, and the lines above say the same.
    nextStep && verdict !== 'weak' && !nextCursor ? [inert(nextStep)] : [],
  ];
  return paragraphs(sections);
}

export const verify: Command = {
  name: 'verify',
  purpose: 'Prove that the tests catch faults in the changed code',
  tool: 'verify_tests',
  flags: [
    { name: 'maxFaults', value: 'number', description: 'Most faults to run. Default: all.' },
    { name: 'timeoutMs', value: 'number', description: 'Default: no limit.' },
    JSON_FLAG,
  ],
  positional: 'testFiles',
  answersAtASignal: true,
  examples: ['', 'src/fee.test.ts', '--work-item-id unit:src/fee.ts'],

  async run({ values: { json, maxFaults = 1_000_000, timeoutMs = A_DAY_MS }, call }) {
    const answer = (await call({ maxFaults, timeoutMs }, json ? {} : UNLIMITED)).answer as Answer;
    console.log(json ? JSON.stringify(answer) : render(answer));
    return exitOfVerdict(answer.verdict);
  },
};
