// What the commands print with. Colour and redrawing are only for a terminal.
import type { CoverageGapsAnswer } from '../generated/tools.js';

export type LeftOut = CoverageGapsAnswer['leftOut'][number];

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

/** In a log, each pause between two lines is twice the last. CI ends a job that says nothing for ten minutes. */
const PAUSES_MS = { first: 2000, longest: 300_000 };

const clockOf = (started: number): string => `${Math.round((Date.now() - started) / 1000)}s`;

async function withLog<T>(work: (tell: (message: string) => void) => Promise<T>): Promise<T> {
  const started = Date.now();
  let [latest, timer]: [string, NodeJS.Timeout | undefined] = ['', undefined];
  const print = (pause: number): void => {
    console.error(`${clockOf(started)} ${inert(latest)}`);
    timer = setTimeout(print, pause, Math.min(2 * pause, PAUSES_MS.longest));
  };
  try {
    return await work((message) => {
      latest = message;
      if (!timer) print(PAUSES_MS.first);
    });
  } finally {
    clearTimeout(timer);
  }
}

/** Shows on standard error what `work` is doing: as one line that is redrawn, or in a log as a few. */
export async function withProgress<T>(
  work: (tell: (message: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY) return withLog(work);
  const started = Date.now();
  let latest = 'Working';
  const draw = (text: string): boolean =>
    stderr.write(`\r\u001b[K${text.slice(0, (stderr.columns || 80) - 1)}`);
  const timer = setInterval(() => draw(`${clockOf(started)} ${latest}`), 500);
  try {
    return await work((message) => (latest = inert(message)));
  } finally {
    clearInterval(timer);
    draw('');
  }
}

/** Each cause with its number of files, and the first `most` of their names. */
export function leftOutLines(leftOut: LeftOut[], most = Infinity): string[] {
  const lines = leftOut.flatMap(({ reason, total, files }) => {
    const names = files.slice(0, most);
    const more = total > names.length ? [`and ${total - names.length} more`] : [];
    return [`   ${reason} (${total})`, ...[...names, ...more].map((name) => `      ${name}`)];
  });
  return lines.length > 0 ? ['Left out:', ...lines].map(dim) : [];
}

/** An empty section leaves no gap. */
export const paragraphs = (sections: string[][]): string =>
  sections
    .filter((section) => section.length > 0)
    .map((section) => section.join('\n'))
    .join('\n\n');
