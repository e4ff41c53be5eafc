import type { GenerateTestPlanAnswer as Plan } from '../generated/tools.js';
import { UNLIMITED, type Command } from './command.js';

type WorkItem = Plan['workItems'][number];

const LARGEST_PAGE = 1000;

/** Keeps a file's name or text from steering the terminal. */
const inert = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

function ranges(lines: number[]): string {
  const starts = lines.filter((line, index) => lines[index - 1] !== line - 1);
  const ends = lines.filter((line, index) => lines[index + 1] !== line + 1);
  return starts
    .map((start, index) => (start === ends[index] ? start : `${start}-${ends[index] ?? start}`))
    .join(', ');
}

function itemLines(item: WorkItem, index: number): string[] {
  const fields = {
    [item.evidence === 'measured' ? 'Never ran' : 'Unmeasured']: ranges(item.uncoveredChangedLines),
    Partial: ranges(item.partialChangedLines),
    Catch: item.failureToCatch,
    [item.action === 'extend' ? 'Extend' : 'Create']: item.outputPath,
    Mirror: item.template !== item.outputPath && item.template,
    Run: item.runCommand && `${item.runCommand}   (in ${item.runCwd})`,
  };
  const coverage = item.filePct === null ? item.evidence : `${item.filePct}% covered`;
  return [
    '',
    `${index + 1}. [${item.layerId}] ${item.sourceFile} (${coverage})`,
    ...Object.entries(fields).flatMap(([label, value]) =>
      value ? [`   ${label.padEnd(10)} ${value}`] : [],
    ),
  ];
}

function render({ summary, warnings, workItems, skipped }: Plan): string {
  return [
    summary,
    ...warnings.flatMap(({ file, message }) => [
      '',
      `Warning: ${file ? `${file}: ` : ''}${message}`,
    ]),
    ...workItems.flatMap(itemLines),
    ...(skipped.length > 0 ? ['', 'Skipped:'] : []),
    ...skipped.map(({ file, reason }) => `   ${file}: ${reason}`),
  ]
    .map(inert)
    .join('\n');
}

export const plan: Command = {
  name: 'plan',
  purpose: 'Print the tests that this branch needs',
  tool: 'generate_test_plan',
  flags: [{ name: 'json', description: "Print one page of the MCP tool's answer." }],

  async run({ values: { json, limit }, call }) {
    if (json) {
      console.log(JSON.stringify(await call()));
      return;
    }
    const whole = (await call({ limit: limit ?? LARGEST_PAGE }, UNLIMITED)) as Plan;
    for (let cursor = whole.nextCursor; cursor && limit === undefined;) {
      const next = (await call({ limit: LARGEST_PAGE, cursor }, UNLIMITED)) as Plan;
      whole.workItems.push(...next.workItems);
      whole.skipped.push(...next.skipped);
      cursor = next.nextCursor;
    }
    console.log(render(whole));
  },
};
