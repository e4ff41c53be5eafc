// The rule for programs and servers. A run on the real code is recorded, and a guarded run may only repeat it.
import { adapter } from '../adapters/index.js';
import { tell } from '../events.js';
import { orders } from '../orders.js';
import { isArmed } from '../warm/arming.js';
import { made, noteMade } from './made.js';
import { keyOf, notePrecedent, precedents, startOf, type Act, type Kind } from './precedents.js';
import { noteShared, noteSharedByTests } from './sharing.js';
import { isSame, Step } from './step.js';
import { noteEffect } from './stop.js';
import { digestOf, withoutOwnValues } from './values.js';

/** A longer text is compared by its digest. */
const MOST_CHARS = 1 << 16;

export interface Attempt {
  on: 'program' | 'server';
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

/** For each test and each file of a real run, the key of its latest change that has been answered. */
const lastAnswered = new Map<string, string>();
/** The tests and the files in which this run has changed something. */
const changedIn = new Set<string>();

function scopeNow(): string {
  const { file = '', title = '' } = adapter.place();
  return `${file}\n${title}`;
}

/** A hook that runs after all tests cleans up after all of them. */
const cleanedScope = (): string =>
  adapter.place().title ? scopeNow() : (adapter.place().file ?? '');
export const isCleaningUp = (): boolean => adapter.isCleaningUp?.() ?? false;
const changesNothing = ({ kind }: { kind?: Kind }): boolean => kind === 'read' || kind === 'login';

/** Whether the real code did nothing to any program or server in this test. */
export const isFirstOfItsTest = (): boolean =>
  adapter.place().title !== undefined && !precedents().scopes.has(scopeNow());

/** Whether this run goes on as if an act had been done, which the real code did not get to. */
export function pretends(): boolean {
  if (!orders.pretends || !isFirstOfItsTest()) return false;
  tell({ event: 'pretended' });
  return true;
}

function record({ channel, text, kind, follows }: Attempt): Step {
  const [scope, { serial }, isCleanUp] = [scopeNow(), orders, isCleaningUp()];
  const number = precedents().counts.get(`${serial} ${scope}`) ?? 0;
  const [previous] = follows?.acts.map(keyOf) ?? [];
  const awaited = lastAnswered.get(isCleanUp ? cleanedScope() : scope);
  const act = { serial, scope, number, channel, text, kind, isCleanUp, follows: previous, awaited };
  notePrecedent(act);
  const waiting = changesNothing(act) ? [] : [scope, adapter.place().file ?? ''];
  return new Step([act], () => waiting.forEach((each) => lastAnswered.set(each, keyOf(act))));
}

/** The rest of a real conversation, from `first` on. */
export function* onFrom(first: Act): Generator<Act> {
  const { acts } = precedents();
  for (let act: Act | undefined = first; act; act = acts.get(keyOf(act))?.[0]) yield act;
}

/**
 * A test that fails skips the rest of its work, and still cleans up. So a clean-up may leave out plain changes of
 * rows and whole transactions, and never what sets up the session. Any other act may leave out only reads.
 */
function ahead(first: Act, text: string, mayCleanUp: boolean): Act | undefined {
  const { repeated } = made();
  let [hasSkipped, isInTransaction] = [false, false];
  for (const act of onFrom(first)) {
    const isOfThisTest = act.scope === scopeNow();
    const isInReach = !hasSkipped || (isOfThisTest && !isInTransaction && isUndoing(act, text));
    if (isInReach && isSame(text, act)) return act;
    if (act.kind === 'read') continue;
    const isPlain =
      ['row', 'begin', 'end'].includes(act.kind ?? '') && !(act.isCleanUp && isOfThisTest);
    const isDone = act.kind !== undefined && act.kind !== 'session' && repeated.has(keyOf(act));
    if (!mayCleanUp || !(isPlain || isDone)) return undefined;
    hasSkipped = true;
    if (act.kind === 'begin' || act.kind === 'end') isInTransaction = act.kind === 'begin';
  }
  return undefined;
}

/** Whether an act is of a clean-up hook, or names something that only this run has made. */
function isUndoing(act: Act, text: string): boolean {
  return (act.isCleanUp && isCleaningUp()) || text !== act.text || text.includes('<own-id>');
}

/** Each act of the real code may be repeated once, and only after what it waited for there. */
function repeat(given: Attempt): Step | undefined {
  const { channel, text, kind, follows, standsAlone } = given;
  const [{ acts }, { repeated, answered }] = [precedents(), made()];
  const mayCleanUp = kind !== undefined && !changesNothing(given);
  const alike = (follows?.acts.map(keyOf) ?? [startOf({ kind, channel, scope: scopeNow() })])
    .flatMap((key) => acts.get(key) ?? [])
    .filter((act) => act.channel === channel)
    .flatMap((act) => ahead(act, text, mayCleanUp) ?? [])
    .filter((act) => !given.mustUndo || act.kind === 'read' || isUndoing(act, text));
  // Where nothing was changed, there is nothing to clean up.
  const mayComeEarly = (act: Act): boolean =>
    standsAlone === true || (isUndoing(act, text) && (mayCleanUp || changedIn.has(cleanedScope())));
  // Within a conversation the server keeps the order. Elsewhere a lost `await` would make a race.
  const done = follows ? repeated : answered;
  const hasWaited = ({ awaited }: Act): boolean => awaited === undefined || done.has(awaited);
  const isDue = (act: Act): boolean =>
    changesNothing(act) || (!repeated.has(keyOf(act)) && (hasWaited(act) || mayComeEarly(act)));
  // Several connections of a real run may start alike. Those of this test come first.
  const isHere = (act: Act): number => Number(act.scope === scopeNow());
  const due = alike
    .filter(isDue)
    .reverse()
    .sort((a, b) => isHere(a) - isHere(b));
  const earliest = new Map(due.map((act) => [act.serial, act]));
  if (earliest.size === 0) return undefined;
  earliest.forEach((act) => noteMade({ repeated: keyOf(act) }));
  if (!changesNothing(given)) changedIn.add(scopeNow()).add(adapter.place().file ?? '');
  return new Step(alike, () => earliest.forEach((act) => noteMade({ answered: keyOf(act) })));
}

/** Gives `undefined` where the act has no precedent. A loaded file repeats none: its passes are no whole runs. */
export function attempt(given: Attempt): Step | undefined {
  if (given.on === 'server') noteShared();
  else noteSharedByTests();
  const general = withoutOwnValues(given.text);
  const wanted = { ...given, text: general.length > MOST_CHARS ? digestOf(general) : general };
  const step = !orders.isGuarded ? record(wanted) : isArmed() ? undefined : repeat(wanted);
  if (step && (!orders.isGuarded || !changesNothing(given))) noteEffect(given.on);
  return step;
}
