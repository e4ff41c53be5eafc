// plan, gaps and report, which share their formats and their gate.
import { stripVTControlCharacters } from 'node:util';
import type {
  CoverageGapsAnswer as Gaps,
  GenerateTestPlanAnswer as Plan,
  GenerateTestPlanListAnswer as List,
} from '../generated/tools.js';
import { EXIT, JSON_FLAG, UNLIMITED, type Command, type Invocation } from './command.js';
import { textOf, usageError, type Flag, type Values } from './flags.js';
import { outputOf } from './output.js';
import {
  bold,
  dim,
  fields,
  inert,
  leftOutLines,
  ranges,
  warningLines,
  type LeftOut,
} from './terminal.js';

const LARGEST_PAGE = 1000;
/** A scan leaves out every test of the repository. */
export const MOST_NAMES_IN_A_SCAN = 5;
const FORMATS = ['text', 'json', 'markdown', 'github', 'html'];
const REPORT = 'coverage/automation-coverage.html';
const FAIL_UNDER: Flag = {
  name: 'failUnder',
  value: 'percent',
  description: 'Exit with 1 if the patch coverage is lower, or any changed line is unmeasured.',
};
export const FORMAT_FLAG: Flag = {
  name: 'format',
  value: 'format',
  description: 'text, json, html, markdown for a pull request, or github for annotations.',
};
export const OUTPUT_FLAG: Flag = {
  name: 'output',
  value: 'file',
  description: 'Default: standard output.',
};
const FLAGS = [FORMAT_FLAG, JSON_FLAG, OUTPUT_FLAG, FAIL_UNDER];

/** `more` are those that only one command has. */
export function formatOf(values: Values, more: string[] = []): string {
  const known = [...FORMATS, ...more];
  const format = values.json ? 'json' : (textOf(values.format) ?? 'text');
  if (!known.includes(format)) throw usageError(`--format must be one of ${known.join(', ')}.`);
  return format;
}

type File = Pick<
  Gaps['gaps'][number],
  'evidence' | 'filePct' | 'uncoveredChangedLines' | 'partialChangedLines'
>;

const coverageOf = ({ filePct, evidence }: File): string =>
  dim(filePct === null ? `(${evidence})` : `(${filePct}% covered)`);

const linesOf = (file: File): Record<string, string> => ({
  [file.evidence === 'measured' ? 'Never ran' : 'Unmeasured']: ranges(file.uncoveredChangedLines),
  Partial: ranges(file.partialChangedLines),
});

function planLines(pages: Plan[]): string[] {
  const skipped = pages.flatMap((page) => page.skipped);
  const items = pages
    .flatMap((page) => page.workItems)
    .flatMap((item, index) => [
      '',
      `${index + 1}. ${bold(`[${item.layerId}] ${item.sourceFile}`)} ${coverageOf(item)}`,
      ...fields({
        ...linesOf(item),
        Catch: item.failureToCatch,
        [item.action === 'extend' ? 'Extend' : 'Create']: item.outputPath,
        Mirror: item.template !== item.outputPath && item.template,
        Run: item.runCommand && `${item.runCommand}   (in ${item.runCwd})`,
      }),
    ]);
  return [
    ...items,
    ...(skipped.length > 0 ? ['', 'Skipped:'] : []),
    ...skipped.map(({ file, reason }) => dim(`   ${file}: ${reason}`)),
  ];
}

function listLines(pages: List[]): string[] {
  const items = pages.flatMap((page) => page.workItems);
  return [
    '',
    ...items.map(({ id, action, outputPath }) => `${bold(id)} ${dim(`${action} ${outputPath}`)}`),
  ];
}

function briefLines(pages: Plan[]): string[] {
  const items = pages.flatMap((page) => page.workItems);
  const rest = pages.flatMap((page) => page.rest ?? []);
  const texts = [
    ...items.map((item) => item.playwrightPrompt ?? item.brief),
    ...(rest.length > 0 ? ['### The rest', ...rest] : []),
  ];
  return texts.flatMap((text) => ['', ...text.split('\n').map(inert)]);
}

function gapLines(pages: Gaps[]): string[] {
  const open = pages
    .flatMap((page) => page.gaps)
    .filter((gap) => gap.uncoveredChangedLines.length + gap.partialChangedLines.length > 0);
  return open.flatMap((gap) => [
    '',
    `${bold(gap.file)} ${coverageOf(gap)}`,
    ...fields({ ...linesOf(gap), In: gap.symbols.join(', ') }),
  ]);
}

function bodyOf(pages: (Plan & Gaps)[], { detail, workItemId }: Values, isPlan: boolean): string[] {
  if (!isPlan) return gapLines(pages);
  if (workItemId) return briefLines(pages);
  return detail === 'list' ? listLines(pages as object[] as List[]) : planLines(pages);
}

async function asText(
  { values, call }: Invocation,
  isPlan: boolean,
  ofGate: LeftOut[] = [],
): Promise<string> {
  const { limit } = values;
  const page = async (more: object) =>
    (await call({ limit: limit ?? LARGEST_PAGE, ...more }, UNLIMITED)).answer as Plan & Gaps;
  const first = await page({});
  const pages = [first];
  for (
    let cursor = first.nextCursor;
    cursor && limit === undefined;
    cursor = pages.at(-1)?.nextCursor ?? null
  )
    pages.push(await page({ cursor }));
  const most = first.mode === 'workspace' ? MOST_NAMES_IN_A_SCAN : undefined;
  const leftOut = leftOutLines(isPlan ? ofGate : first.leftOut, most);
  return [
    inert(first.summary),
    ...warningLines(first.warnings),
    ...bodyOf(pages, values, isPlan),
    ...(leftOut.length > 0 ? ['', ...leftOut] : []),
  ].join('\n');
}

/** In hundredths of a percent. */
function leastOf(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  const percent = /^\d+(\.\d+)?%?$/.test(given) ? parseFloat(given) : NaN;
  if (!(percent <= 100)) throw usageError('--fail-under must be a number from 0 to 100.');
  return Math.round(100 * percent);
}

interface Report {
  text: string;
  summary: string;
  shortfall: string | null;
  leftOut: LeftOut[];
}

async function run(invocation: Invocation, isPlan: boolean, usualOutput?: string): Promise<number> {
  const { values, call } = invocation;
  const format = formatOf(values);
  const failUnder = leastOf(textOf(values.failUnder));
  const output = await outputOf(invocation, usualOutput);
  const isRendered = !['text', 'json'].includes(format);
  if (isRendered && (values.workItemId ?? values.detail))
    throw usageError('--work-item-id and --detail need the format text or json.');
  const request = { format: isRendered ? format : undefined, withPlan: isPlan, failUnder };
  const rendered =
    isRendered || failUnder !== undefined
      ? await call(request, UNLIMITED, 'render_report')
      : undefined;
  const report = rendered?.answer as Report | undefined;

  let text = report?.text ?? '';
  if (format === 'json') {
    // The tool's answer is one page, and a gate names all that it left out.
    const gate = report && { shortfall: report.shortfall, leftOut: report.leftOut };
    text = JSON.stringify({ ...(await call()).answer, ...gate });
  }
  if (format === 'text') text = await asText(invocation, isPlan, report?.leftOut);
  if (output === undefined) {
    console.log(text);
  } else {
    output.save(format === 'text' ? stripVTControlCharacters(text) : text);
    console.error(inert(`${report ? `${report.summary} ` : ''}Saved ${output.name}.`));
  }
  if (report?.shortfall) console.error(inert(report.shortfall));
  return report?.shortfall ? EXIT.unmet : EXIT.ok;
}

export const plan: Command = {
  name: 'plan',
  purpose: 'Print the tests that this branch needs',
  tool: 'generate_test_plan',
  flags: FLAGS,
  examples: [
    '',
    '--detail list',
    '--work-item-id unit:src/fee.ts',
    '--base HEAD~1 --format markdown',
  ],
  run: (invocation) => run(invocation, true),
};

export const gaps: Command = {
  name: 'gaps',
  purpose: 'Print the changed lines that no test runs',
  tool: 'coverage_gaps',
  flags: FLAGS,
  examples: ['', '--format github --fail-under 80'],
  run: (invocation) => run(invocation, false),
};

export const report: Command = {
  name: 'report',
  purpose: 'Write the gaps and the plan as one HTML page',
  tool: 'render_report',
  flags: [{ name: 'output', value: 'file', description: `Default ${REPORT}.` }, FAIL_UNDER],
  hidden: ['format', 'withPlan'],
  examples: ['', '--output report.html'],
  run: ({ values, call }) => run({ values: { ...values, format: 'html' }, call }, true, REPORT),
};
