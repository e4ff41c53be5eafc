// What the commands print with. Colour and redrawing are only for a terminal.
import fs from 'node:fs';
import path from 'node:path';
import { AutomationCoverageError } from '../error.js';

export interface Warning {
  file?: string | null;
  message: string;
}

/** Keeps a file's name or text from steering the terminal. */
export const inert = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

const style =
  (code: number) =>
  (text: string): string =>
    process.stdout.isTTY && process.stdout.hasColors()
      ? `\u001b[${code}m${inert(text)}\u001b[0m`
      : inert(text);

export const bold = style(1);
export const dim = style(2);
export const red = style(31);
export const green = style(32);
export const yellow = style(33);

export function ranges(lines: number[]): string {
  const starts = lines.filter((line, index) => lines[index - 1] !== line - 1);
  const ends = lines.filter((line, index) => lines[index + 1] !== line + 1);
  return starts
    .map((start, index) => (start === ends[index] ? start : `${start}-${ends[index] ?? start}`))
    .join(', ');
}

/** Labelled lines, without the empty ones. */
export const fields = (values: Record<string, string | false | null | undefined>): string[] =>
  Object.entries(values).flatMap(([label, value]) =>
    value ? [`   ${dim(label.padEnd(10))} ${inert(value)}`] : [],
  );

export const warningLines = (warnings: Warning[]): string[] =>
  warnings.flatMap(({ file, message }) => [
    '',
    `${yellow('Warning:')} ${inert(`${file ? `${file}: ` : ''}${message}`)}`,
  ]);

/** Shows on standard error what `work` is doing: as one line that is redrawn, or in a log as many. */
export async function withProgress<T>(
  work: (tell: (message: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY) return work((message) => console.error(inert(message)));
  const started = Date.now();
  let latest = 'Working';
  const draw = (text: string): boolean =>
    stderr.write(`\r\u001b[K${text.slice(0, (stderr.columns || 80) - 1)}`);
  const timer = setInterval(
    () => draw(`${Math.round((Date.now() - started) / 1000)}s ${latest}`),
    500,
  );
  try {
    return await work((message) => (latest = inert(message)));
  } finally {
    clearInterval(timer);
    draw('');
  }
}

/** Through a rename, so that a failed write leaves an earlier file whole. */
export function save(file: string, text: string): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    // A link or a device, such as /dev/stdout, must stay what it is.
    if (fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) {
      fs.writeFileSync(file, text);
      return;
    }
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, file);
  } catch (cause) {
    if (fs.existsSync(draft)) fs.rmSync(draft);
    throw new AutomationCoverageError({
      code: 'INVALID_PATH',
      message: `${file} cannot be written: ${String(cause)}`,
      hint: 'Pass a writable file as --output.',
    });
  }
}

/** An empty section leaves no gap. */
export const paragraphs = (sections: string[][]): string =>
  sections
    .filter((section) => section.length > 0)
    .map((section) => section.join('\n'))
    .join('\n\n');
