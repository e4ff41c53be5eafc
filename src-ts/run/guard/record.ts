// What the runs on the real code did. Under a fault, anything else is stopped before it happens.
import { adapter } from '../adapters/index.js';
import { tell } from '../events.js';
import { Ledger } from '../ledger.js';
import { isUnderFault, orders } from '../orders.js';
import { isArmed } from '../warm/arming.js';

/** `create` and `adopt` name the folder in which something new appeared, and `own` the new thing itself. */
type Kind =
  'create' | 'adopt' | 'own' | 'write' | 'delete' | 'start' | 'signal' | 'connect' | 'send';

interface Entry {
  serial: number;
  kind: Kind;
  subject: string;
}

/** A fault that tries again and again is told of only this often. */
const MOST_TOLD = 20;
const record = new Ledger<Entry>(orders.record);
const noted = new Set<string>();
let told = 0;
/** For each kind and subject, the earlier runs that did it. */
let earlier: Map<Kind, Map<string, Set<number>>> | undefined;

function runsBySubject(kind: Kind): Map<string, Set<number>> {
  if (!earlier) {
    earlier = new Map();
    for (const entry of record.news().filter(({ serial }) => serial < orders.serial)) {
      const subjects = earlier.get(entry.kind) ?? new Map<string, Set<number>>();
      subjects.set(
        entry.subject,
        (subjects.get(entry.subject) ?? new Set<number>()).add(entry.serial),
      );
      earlier.set(entry.kind, subjects);
    }
  }
  return earlier.get(kind) ?? new Map<string, Set<number>>();
}

export function wasDone(kind: Kind, subject: string): boolean {
  return runsBySubject(kind).has(subject);
}

/** Words and what stands between them, by turns. */
const piecesOf = (subject: string): string[] => subject.split(/([^\w-]+)/);

/** As `wasDone`, but a word that differed between two runs, such as a time or a random id, may differ again. */
export function wasDoneAlike(kind: Kind, subject: string): boolean {
  if (wasDone(kind, subject)) return true;
  const pieces = piecesOf(subject);
  const once = [...runsBySubject(kind)]
    .filter(([, runs]) => runs.size === 1)
    .map(([each, runs]) => ({ pieces: piecesOf(each), run: [...runs][0] }))
    .filter((each) => each.pieces.length === pieces.length);
  // A port that the system picks is as long as the last one, and that of a database mostly is not.
  const isLike = (piece: string, other = ''): boolean =>
    piece !== '' &&
    (/^\d+$/.test(piece) || !/^\d+$/.test(other)) &&
    (kind !== 'connect' || piece.length === other.length);
  const fits = (one: string[], other: string[]): boolean =>
    pieces.every(
      (piece, at) =>
        piece === one[at] || (at % 2 === 0 && one[at] !== other[at] && isLike(piece, one[at])),
    );
  return once.some((one) =>
    once.some((other) => one.run !== other.run && fits(one.pieces, other.pieces)),
  );
}

export function note(kind: Kind, subject: string): void {
  if (isUnderFault || isArmed() || noted.has(`${kind} ${subject}`)) return;
  noted.add(`${kind} ${subject}`);
  record.add({ serial: orders.serial, kind, subject });
}

export function stop(act: string): never {
  if (told++ < MOST_TOLD || isArmed()) tell({ event: 'stopped', act, ...adapter.place() });
  const message = `The guard of automation-coverage-mcp stopped a fault's attempt to ${act}`;
  throw Object.assign(new Error(message), { code: 'EACCES' });
}

/** On the real code this notes an act. Under a fault it throws, unless the act has a precedent. */
export function permit(kind: Kind, subject: string, act: string, hasPrecedent: boolean): void {
  // Nothing is undone between the passes of a warm process, so it may only talk to what the real code did.
  const isTalk = kind === 'connect' || kind === 'send';
  if (isArmed() && !(hasPrecedent && isTalk)) stop(act);
  if (!hasPrecedent && isUnderFault) stop(act);
  if (!hasPrecedent && told++ < MOST_TOLD) tell({ event: 'strayed', act });
  note(kind, subject);
}
