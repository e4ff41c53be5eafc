import path from 'node:path';
import { callTool, describe } from '../engine.js';
import type { GenerateTestPlanAnswer as Plan } from '../generated/tools.js';
import { flagHelp, flagsOf, parseFlags, SETTINGS_FLAGS, settingsOf, type Flag } from './flags.js';

type WorkItem = Plan['workItems'][number];

const TOOL = 'generate_test_plan';
const JSON_FLAG: Flag = { name: 'json', description: "Print one page of the MCP tool's answer." };
/** A terminal has no limit on an answer, and fewer pages mean fewer analyses. */
const WHOLE_PAGES = { limit: 1000, maxAnswerChars: 50_000_000 };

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

export async function plan(args: string[]): Promise<void> {
  const toolFlags = describe()
    .tools.filter(({ name }) => name === TOOL)
    .flatMap(flagsOf);
  const flags = [...toolFlags, JSON_FLAG, ...SETTINGS_FLAGS];
  const values = parseFlags(args, flags);
  if (values.help) {
    console.log(`Usage: automation-coverage-mcp plan [options]\n\n${flagHelp(flags)}`);
    return;
  }
  const settings = settingsOf(values);
  const request = Object.fromEntries(toolFlags.map(({ name }) => [name, values[name]]));
  // Here the shell's folder is meant, whichever project an agent above this process has open.
  request.cwd ??= settings.root ? undefined : process.cwd();
  if (
    values.root === undefined &&
    typeof request.cwd === 'string' &&
    !request.cwd.startsWith('~')
  ) {
    request.cwd = path.resolve(request.cwd);
  }
  if (values.json) {
    console.log(JSON.stringify((await callTool(TOOL, request, settings)).answer));
    return;
  }

  const page = async (cursor: unknown): Promise<Plan> => {
    const paged = { ...request, cursor, limit: request.limit ?? WHOLE_PAGES.limit };
    return (
      await callTool(TOOL, paged, { ...settings, maxAnswerChars: WHOLE_PAGES.maxAnswerChars })
    ).answer as Plan;
  };
  const whole = await page(request.cursor);
  for (let cursor = whole.nextCursor; cursor && request.limit === undefined;) {
    const next = await page(cursor);
    whole.workItems.push(...next.workItems);
    whole.skipped.push(...next.skipped);
    cursor = next.nextCursor;
  }
  console.log(render(whole));
}
