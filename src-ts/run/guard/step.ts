// An act that was let through, and the ids that its reply has given this run.
import { orders } from '../orders.js';
import { idsIn, keyOf, notePrecedent, precedents, type Act } from './precedents.js';

const MOST_REPLY_CHARS = 1 << 16;

/** The ids that this run has been given, by the real run and the id that it had there. */
const ids = new Map<string, Set<string>>();
/** The steps whose replies have grown since they were searched for ids. */
const unread = new Set<Step>();

const barOf = ({ scope, number }: Act, serial?: number): string =>
  `${serial ?? 'all'} ${number} ${scope}`;

export class Step {
  reply = '';

  /** `acts` are those of the real runs that it may be. `onAnswer` is called at the start of its reply. */
  constructor(
    readonly acts: Act[],
    private onAnswer?: () => void,
  ) {}

  hear(text: string): void {
    this.onAnswer?.();
    this.onAnswer = undefined;
    const kept = text.slice(0, MOST_REPLY_CHARS - this.reply.length);
    this.reply += kept;
    if (orders.isGuarded) unread.add(this);
    else if (kept) this.acts.forEach((act) => notePrecedent({ replyTo: keyOf(act), text: kept }));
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

function readReplies(): void {
  for (const { acts, reply } of unread)
    for (const act of acts)
      for (const [real, own] of idsIn(reply, act)) {
        const key = `${act.serial} ${real}`;
        ids.set(key, (ids.get(key) ?? new Set<string>()).add(own));
      }
  unread.clear();
}

/** Whether `text` is that of a real act, with this run's ids in place of the real run's. */
export function isSame(text: string, act: Act): boolean {
  if (text === act.text) return true;
  readReplies();
  const [own = [], real = []] = [text, act.text].map((each) => each.split(/([^\w-]+)/));
  const isAlike = (piece: string, at: number): boolean =>
    piece === real[at] || ids.get(`${act.serial} ${real[at] ?? ''}`)?.has(piece) === true;
  return own.length === real.length && own.every(isAlike);
}
