// One JSON object on each line, never on standard output.
import fs from 'node:fs';
import { AutomationCoverageError } from '../error.js';

const LEVELS = ['error', 'warn', 'info', 'debug'] as const;

export type Log = (level: (typeof LEVELS)[number], scope: string, facts: object) => void;

function open(file: string): number {
  try {
    return fs.openSync(file, 'a');
  } catch (cause) {
    const message = `The log cannot be opened: ${String(cause)}`;
    throw new AutomationCoverageError({
      code: 'INVALID_PATH',
      message,
      hint: 'Pass a writable file as --log-file.',
    });
  }
}

export function createLog(wanted = 'warn', file?: string): Log {
  const most = LEVELS.findIndex((level) => level === wanted);
  if (most < 0) {
    const message = `Unknown --log-level \`${wanted}\`.`;
    throw new AutomationCoverageError({
      code: 'INVALID_INPUT',
      message,
      hint: `Pass one of ${LEVELS.join(', ')}.`,
    });
  }
  const descriptor = file === undefined ? process.stderr.fd : open(file);
  return (level, scope, facts) => {
    if (LEVELS.indexOf(level) > most) return;
    try {
      fs.writeSync(descriptor, `${JSON.stringify({ time: new Date(), level, scope, ...facts })}\n`);
    } catch {
      // A full disk or a closed pipe must not fail the call that is being logged.
    }
  };
}
