// The rule for programs and servers. A run on the real code is recorded, and a guarded run may only repeat it.
import { adapter } from '../adapters/index.js';
import { tell } from '../events.js';
import { orders } from '../orders.js';
import { isArmed } from '../warm/arming.js';
import { changesNothing, keyOf, notePrecedent, precedents } from './precedents.js';
import { repeat, type Attempt } from './repeating.js';
import { cleanedScope, fileNow, isCleaningUp, scopeNow } from './scope.js';
import { noteShared, noteSharedByTests } from './sharing.js';
import { Step } from './step.js';
import { noteEffect } from './stop.js';
import { digestOf, withoutOwnValues } from './values.js';

/** A longer text is compared by its digest. */
const MOST_CHARS = 1 << 16;

/** For each test and each file of a real run, the key of its latest change that has been answered. */
const lastAnswered = new Map<string, string>();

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
  const waiting = changesNothing(act) ? [] : [scope, fileNow()];
  return new Step([act], () => waiting.forEach((each) => lastAnswered.set(each, keyOf(act))));
}

/** Gives `undefined` where the act has no precedent. A loaded file repeats none: its passes are no whole runs. */
export function attempt(given: Attempt & { on: 'program' | 'server' }): Step | undefined {
  if (given.on === 'server') noteShared();
  else noteSharedByTests();
  if (isArmed()) return undefined;
  const general = withoutOwnValues(given.text);
  const wanted = { ...given, text: general.length > MOST_CHARS ? digestOf(general) : general };
  const step = orders.isGuarded ? repeat(wanted) : record(wanted);
  if (step && (!orders.isGuarded || !changesNothing(given))) noteEffect(given.on);
  return step;
}
