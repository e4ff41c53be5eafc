// One JSON object on each line, never on standard output.
import fs from 'node:fs';
import path from 'node:path';
import { AutomationCoverageError } from '../error.js';

const LEVELS = ['error', 'warn', 'info', 'debug'] as const;

export type Log = (level: (typeof LEVELS)[number], scope: string, facts: object) => void;

/** The user may keep the log anywhere, but a link inside the root may not send it elsewhere. */
function open(file: string, root?: string): number {
  const { O_APPEND, O_CREAT, O_NOFOLLOW, O_WRONLY } = fs.constants;
  const isIn = (folder: string, inner: string): boolean =>
    !path.relative(folder, inner).startsWith('..');
  try {
    if (root === undefined || !isIn(root, file)) return fs.openSync(file, 'a');
    if (!isIn(fs.realpathSync(root), fs.realpathSync(path.dirname(file))))
      throw new Error("A link on its way leads outside the server's root.");
    return fs.openSync(file, O_APPEND | O_CREAT | O_NOFOLLOW | O_WRONLY);
  } catch (cause) {
    const message = `The log cannot be opened: ${String(cause)}`;
    throw new AutomationCoverageError({
      code: 'INVALID_PATH',
      message,
      hint: 'Pass a writable file as --log-file.',
    });
  }
}

export function createLog(wanted = 'warn', file?: string, root?: string): Log {
  const most = LEVELS.findIndex((level) => level === wanted);
  if (most < 0) {
    const message = `Unknown --log-level \`${wanted}\`.`;
    throw new AutomationCoverageError({
      code: 'INVALID_INPUT',
      message,
      hint: `Pass one of ${LEVELS.join(', ')}.`,
    });
  }
  const descriptor = file === undefined ? process.stderr.fd : open(file, root);
  return (level, scope, facts) => {
    if (LEVELS.indexOf(level) > most) return;
    try {
      fs.writeSync(descriptor, `${JSON.stringify({ time: new Date(), level, scope, ...facts })}\n`);
    } catch {
      // A full disk or a closed pipe must not fail the call that is being logged.
    }
  };
}
