// Prepares to undo a program outside Node, as far as its command line tells what it will change.
import { orders } from '../orders.js';
import { isAbsolute, isWithin, sep, statOf } from '../plain.js';
import { isDiskReal, locate, TEMPORARY, topmostMissing } from './changes.js';
import * as journal from './journal.js';

const TAKES_AWAY =
  process.platform === 'win32'
    ? /(?:^|[\s/\\"])(mv|move|ren|rm|rmdir|rd|del|erase)(?:\.exe)?"?\s(.*)/is
    : /(?:^|[\s/])(mv|rm|rmdir)\s(.*)/s;

/** The paths in the project or the temporary folder that words of `text` may name. */
function pathsIn(text: string, cwd: string): string[] {
  const words = text.split(/[\s'"=<>()]+/).filter((word) => /^[\w./]/.test(word));
  const files = words.map((word) => locate(isAbsolute(word) ? word : cwd + sep + word, 0));
  return files.filter((file) => [orders.root, TEMPORARY].some((top) => top && isWithin(top, file)));
}

function saveWhatIsTaken(command: string, cwd: string): void {
  const [, program, operands = ''] = TAKES_AWAY.exec(command) ?? [];
  const isMove = /^(mv|move|ren)$/i.test(program ?? '');
  if (isMove && /[*?$'"`]/.test(operands)) journal.add({ movesUnnamed: true });
  const files = pathsIn(operands, cwd);
  // The folder that things are moved into loses nothing.
  if (isMove && statOf(files.at(-1) ?? '')?.isDirectory()) files.pop();
  for (const file of files) {
    const stats = statOf(file);
    if (!stats || isWithin(file, cwd) || file === TEMPORARY) continue;
    if (!journal.isFresh(file) && !journal.wasAbsent(file)) journal.trySave(file, stats);
  }
}

/** Keeps a copy of what `mv` and `rm` are given, and notes each path in `line` that is not there yet. */
export function beforeCommands(line: string, cwd: string): void {
  if (!isDiskReal()) return;
  for (const command of line.split(/[;&|\n]+/)) {
    saveWhatIsTaken(command, cwd);
    const absent = pathsIn(command, cwd).filter((file) => !statOf(file));
    for (const top of new Set(absent.map(topmostMissing)))
      if (!journal.isFresh(top)) journal.add({ absent: top });
  }
}
