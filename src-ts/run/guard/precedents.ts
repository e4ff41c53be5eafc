// The record of what the runs on the real code did to programs and servers.
import { Ledger } from '../ledger.js';
import { orders } from '../orders.js';

/**
 * What a statement to a database does. `row` changes rows and nothing else. `begin` and `end` are the two ends of a
 * transaction, and `session` changes what later statements mean.
 */
export type Kind = 'login' | 'read' | 'row' | 'begin' | 'end' | 'session' | 'other';

/** One start of a program, one request, or one write to a connection. */
export interface Act {
  /** The run that did it. */
  serial: number;
  /** The test file and the test. */
  scope: string;
  /** Its place among the acts of its scope. */
  number: number;
  /** The program or the server. */
  channel: string;
  text: string;
  /** It has none unless we know its protocol. */
  kind?: Kind;
  /** A hook did it after a test. */
  isCleanUp: boolean;
  /** The key of the act before it in the same conversation. */
  follows?: string;
  /** The key of the latest act in its scope that had been answered. */
  awaited?: string;
}

export type Entry =
  | Act
  | { replyTo: string; text: string }
  | { connected: string }
  | { barred: string; reason: string };

export const keyOf = ({ serial, scope, number }: Act): string => `${serial} ${number} ${scope}`;
/** A pool opens a connection in whichever test needs one, so a login belongs to none. */
export const startOf = ({
  kind,
  channel,
  scope,
}: Pick<Act, 'kind' | 'channel' | 'scope'>): string => (kind === 'login' ? channel : scope);
export const changesNothing = ({ kind }: { kind?: Kind }): boolean =>
  kind === 'read' || kind === 'login';
const wordsOf = (text: string): string[] => text.match(/[\w-]+/g) ?? [];

const record = new Ledger<Entry>(orders.record);
const known = {
  /** By the key of the act that they follow, or else by `startOf`. */
  acts: new Map<string, Act[]>(),
  counts: new Map<string, number>(),
  scopes: new Set<string>(),
  serials: new Set<number>(),
  replies: new Map<string, string>(),
  servers: new Set<string>(),
  barred: new Map<string, string>(),
};

function learn(act: Act): void {
  const list = known.acts.get(act.follows ?? startOf(act));
  if (list) list.push(act);
  else known.acts.set(act.follows ?? startOf(act), [act]);
  known.counts.set(`${act.serial} ${act.scope}`, act.number + 1);
  known.scopes.add(act.scope);
  known.serials.add(act.serial);
}

export function precedents(): typeof known {
  for (const entry of record.news()) {
    if ('serial' in entry) learn(entry);
    else if ('connected' in entry) known.servers.add(entry.connected);
    else if ('barred' in entry) known.barred.set(entry.barred, entry.reason);
    else known.replies.set(entry.replyTo, (known.replies.get(entry.replyTo) ?? '') + entry.text);
  }
  return known;
}

/** The rest of a real conversation, from `first` on. */
export function* onFrom(first: Act): Generator<Act> {
  const { acts } = precedents();
  for (let act: Act | undefined = first; act; act = acts.get(keyOf(act))?.[0]) yield act;
}

export const notePrecedent = (entry: Entry): void => record.add(entry);

/**
 * Pairs each word of the real reply to `act` with the word at the same place in `reply`, where the real runs
 * differed there too. Such a word is the id of what the act has made.
 */
export function idsIn(reply: string, act: Act): [real: string, own: string][] {
  // A read makes nothing, and its reply may be full of counters, as that to Redis's `INFO` is.
  if (changesNothing(act)) return [];
  const { replies, serials } = precedents();
  const wordsIn = (serial: number): string[] =>
    wordsOf(replies.get(keyOf({ ...act, serial })) ?? '');
  const [real, own] = [wordsIn(act.serial), wordsOf(reply)];
  if (own.length !== real.length) return [];
  const others = [...serials].map(wordsIn).filter((words) => words.length === real.length);
  return real.flatMap((word, at) =>
    others.some((other) => other[at] !== word) ? [[word, own[at] ?? '']] : [],
  );
}
