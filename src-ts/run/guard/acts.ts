// The rule for programs and servers. A run on the real code is recorded, and a guarded run may only repeat it.
import { adapter } from '../adapters/index.js';
import { tell } from '../events.js';
import { orders } from '../orders.js';
import { isArmed } from '../warm/arming.js';
import { made, noteMade } from './made.js';
import { idsIn, keyOf, notePrecedent, precedents, type Act } from './precedents.js';
import { noteShared, noteSharedByTests } from './sharing.js';
import { noteEffect } from './stop.js';
import { digestOf, withoutOwnValues } from './values.js';

/** A longer text is compared by its digest, and a longer reply is cut. */
const MOST_CHARS = 1 << 16;

/** The ids that this run has been given, by the real run and the id that it had there. */
const ids = new Map<string, Set<string>>();
/** The acts whose replies have grown since they were searched for ids. */
const unread = new Set<Step>();
const lastAnswered = new Map<string, string>();

function scopeNow(): string {
  const { file = '', title = '' } = adapter.place();
  return `${file}\n${title}`;
}

/** Whether the real code did nothing to any program or server in this test. */
export const isFirstOfItsTest = (): boolean =>
  adapter.place().title !== undefined && !precedents().acts.has(scopeNow());

/** Whether this run goes on as if an act had been done, which the real code did not get to. */
export function pretends(): boolean {
  if (!orders.pretends || !isFirstOfItsTest()) return false;
  tell({ event: 'pretended' });
  return true;
}

/** An act that was let through, with the acts of the real runs that it may be. */
export class Step {
  reply = '';

  constructor(readonly acts: Act[]) {}

  hear(text: string): void {
    const kept = text.slice(0, MOST_CHARS - this.reply.length);
    this.reply += kept;
    if (orders.isGuarded) unread.add(this);
    for (const act of orders.isGuarded ? [] : this.acts) {
      lastAnswered.set(act.scope, keyOf(act));
      if (kept) notePrecedent({ replyTo: keyOf(act), text: kept });
    }
  }

  /** No guarded run may repeat it. */
  bar(reason: string): void {
    const serial = orders.isGuarded ? undefined : orders.serial;
    this.acts.forEach((act) => notePrecedent({ barred: barOf(act, serial), reason }));
  }

  /** One real run that gave no reason is enough, since the change that another saw may have been the user's. */
  whyBarred(): string | undefined {
    const { barred } = precedents();
    const always = this.acts.map((act) => barred.get(barOf(act))).find(Boolean);
    const seen = this.acts.map((act) => barred.get(barOf(act, act.serial)));
    const clean = new Set(this.acts.map((act) => act.serial));
    this.acts.forEach((act, at) => seen[at] && clean.delete(act.serial));
    return always ?? (clean.size > 0 ? undefined : seen.find(Boolean));
  }
}

const barOf = ({ scope, number }: Act, serial?: number): string =>
  `${serial ?? 'all'} ${number} ${scope}`;

function readReplies(): void {
  for (const { acts, reply } of unread)
    for (const act of acts)
      for (const [real, own] of idsIn(reply, act)) {
        const key = `${act.serial} ${real}`;
        ids.set(key, (ids.get(key) ?? new Set<string>()).add(own));
      }
  unread.clear();
}

function isSame(text: string, act: Act): boolean {
  if (text === act.text) return true;
  const [own = [], real = []] = [text, act.text].map((each) => each.split(/([^\w-]+)/));
  const isAlike = (piece: string, at: number): boolean =>
    piece === real[at] || ids.get(`${act.serial} ${real[at] ?? ''}`)?.has(piece) === true;
  return own.length === real.length && own.every(isAlike);
}

export interface Attempt {
  on: 'program' | 'server';
  channel: string;
  text: string;
  /** The step before it, where both are of one conversation. */
  follows?: Step;
  /** It comes to the same whatever was done before it, so a test's clean-up can get through. */
  standsAlone?: boolean;
}

function record({ channel, text, follows }: Attempt): Step {
  const [scope, { serial }] = [scopeNow(), orders];
  const number = precedents().counts.get(`${serial} ${scope}`) ?? 0;
  const [previous] = follows?.acts.map(keyOf) ?? [];
  const awaited = lastAnswered.get(scope);
  const act = { serial, scope, number, channel, text, follows: previous, awaited };
  notePrecedent(act);
  return new Step([act]);
}

/** Each act of the real code may be repeated once, and only after what it waited for there. */
function repeat({ channel, text, follows, standsAlone }: Attempt): Step | undefined {
  readReplies();
  const [{ acts }, { repeated }] = [precedents(), made()];
  const alike = (follows?.acts.map(keyOf) ?? [scopeNow()])
    .flatMap((key) => acts.get(key) ?? [])
    .filter((act) => act.channel === channel && isSame(text, act));
  const namesItsOwn = (act: Act): boolean => !follows && text !== act.text;
  const isDue = (act: Act): boolean =>
    !repeated.has(keyOf(act)) &&
    (act.awaited === undefined || repeated.has(act.awaited) || standsAlone || namesItsOwn(act));
  const earliest = new Map(
    alike
      .filter(isDue)
      .reverse()
      .map((act) => [act.serial, act]),
  );
  earliest.forEach((act) => noteMade({ repeated: keyOf(act) }));
  return earliest.size > 0 ? new Step(alike) : undefined;
}

/** Gives `undefined` where the act must not happen. A loaded file repeats none: its passes are no whole runs. */
export function attempt(given: Attempt): Step | undefined {
  if (given.on === 'server') noteShared();
  else noteSharedByTests();
  const general = withoutOwnValues(given.text);
  const wanted = { ...given, text: general.length > MOST_CHARS ? digestOf(general) : general };
  const step = !orders.isGuarded ? record(wanted) : isArmed() ? undefined : repeat(wanted);
  if (step) noteEffect(given.on);
  return step;
}
