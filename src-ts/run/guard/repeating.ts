// Finds the act of the real code that a guarded run may repeat. Each may be repeated once, and only after what it
// waited for there. Only a clean-up may come early.
import { made, noteMade } from './made.js';
import {
  changesNothing,
  keyOf,
  onFrom,
  precedents,
  startOf,
  type Act,
  type Kind,
} from './precedents.js';
import { cleanedScope, fileNow, isCleaningUp, scopeNow } from './scope.js';
import { isSame, Step } from './step.js';

export interface Attempt {
  channel: string;
  text: string;
  kind?: Kind;
  /** The step before it, where both are of one conversation. */
  follows?: Step;
  /** It is as harmless without the acts that came before it on the real code. */
  standsAlone?: boolean;
  /** Its conversation has left the real one, so only a clean-up may follow. */
  mustUndo?: boolean;
}

/** The tests and the files in which this run has changed something. */
const changedIn = new Set<string>();

/** Whether an act is of a clean-up hook, or names something that only this run has made. */
function isUndoing(act: Act, text: string): boolean {
  return (act.isCleanUp && isCleaningUp()) || text !== act.text || text.includes('<own-id>');
}

/** A test that fails skips the rest of its work, and still cleans up. It never skips what sets up the session. */
function mayCleanUpSkip(act: Act): boolean {
  if (act.kind === undefined || act.kind === 'session') return false;
  const isOwnCleanUp = act.isCleanUp && act.scope === scopeNow();
  return (
    made().repeated.has(keyOf(act)) || (['row', 'begin', 'end'].includes(act.kind) && !isOwnCleanUp)
  );
}

/** The act with this text, from `first` on. Reads may be skipped, and for a clean-up rows and whole transactions. */
function ahead(first: Act, text: string, mayCleanUp: boolean): Act | undefined {
  let [hasSkipped, isInTransaction] = [false, false];
  for (const act of onFrom(first)) {
    const isCleanUp = act.scope === scopeNow() && !isInTransaction && isUndoing(act, text);
    if ((!hasSkipped || isCleanUp) && isSame(text, act)) return act;
    if (act.kind === 'read') continue;
    // A later `COMMIT` would keep what a skipped `ROLLBACK` was to drop.
    const endsOpenTransaction = act.kind === 'end' && !isInTransaction;
    if (!mayCleanUp || !mayCleanUpSkip(act) || endsOpenTransaction) return undefined;
    hasSkipped = true;
    if (act.kind === 'begin' || act.kind === 'end') isInTransaction = act.kind === 'begin';
  }
  return undefined;
}

/** Several connections of one real run may start alike. The earliest in this test is taken. */
function oneOfEachRun(acts: Act[]): Act[] {
  const here = acts.filter((act) => act.scope === scopeNow());
  return [...new Map([...here, ...acts].reverse().map((act) => [act.serial, act])).values()];
}

export function repeat(attempt: Attempt): Step | undefined {
  const { channel, text, kind, follows, standsAlone = false, mustUndo = false } = attempt;
  const [{ acts }, { repeated, inOrder, answered }] = [precedents(), made()];
  const isStatement = kind !== undefined && !changesNothing(attempt);
  const alike = (follows?.acts.map(keyOf) ?? [startOf({ kind, channel, scope: scopeNow() })])
    .flatMap((key) => acts.get(key) ?? [])
    .filter((act) => act.channel === channel)
    .flatMap((act) => ahead(act, text, isStatement) ?? [])
    .filter((act) => !mustUndo || act.kind === 'read' || isUndoing(act, text));

  // Within a conversation the server keeps the order. Elsewhere a lost `await` would make a race.
  const hasWaited = ({ awaited }: Act): boolean =>
    awaited === undefined || (follows ? inOrder : answered).has(awaited);
  // Where nothing was changed, there is nothing to clean up.
  const mayComeEarly = (act: Act): boolean =>
    standsAlone || (isUndoing(act, text) && (isStatement || changedIn.has(cleanedScope())));
  const isDue = (act: Act): boolean =>
    changesNothing(act) || (!repeated.has(keyOf(act)) && (hasWaited(act) || mayComeEarly(act)));
  const taken = oneOfEachRun(alike.filter(isDue));
  if (taken.length === 0) return undefined;

  // What waits for an early act also needs what that act has skipped.
  const timely = taken.filter((act) => hasWaited(act) || isCleaningUp()).map(keyOf);
  taken.map(keyOf).forEach((key) => noteMade({ repeated: key, isInOrder: timely.includes(key) }));
  if (!changesNothing(attempt)) changedIn.add(scopeNow()).add(fileNow());
  return new Step(alike, () => timely.forEach((key) => noteMade({ answered: key })));
}
