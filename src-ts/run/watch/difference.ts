// Where two shapes part, as `toEqual` would see it, and how to show that in a few words.
import { stringify } from '../plain.js';
import {
  anyOf,
  isLiteral,
  isName,
  print,
  typeOf,
  UNDEFINED,
  UNKNOWN,
  type Entry,
  type Shape,
} from './shape.js';

const MOST_SHOWN_CHARS = 160;
/** Of the start that two long texts share, this much is shown before they part. */
const LEAD_CHARS = 20;

export interface Shown {
  /** The way from the whole value to the part that is shown, such as `.rows[2]`. */
  path: string;
  real: string;
  faulty: string;
  /** `real` can be pasted as an expected value. */
  isExact: boolean;
}

type Step = [path: string, real: Shape, faulty: Shape];

const valueAt = (entries: Entry[], key: string): Shape =>
  entries.find(([own]) => own === key)?.[1] ?? UNDEFINED;

/** The parts of two shapes side by side, where they are built alike. */
function pairsOf(one: Shape, other: Shape): Step[] | undefined {
  if (one.sort === 'object' && other.sort === 'object') {
    const [ones, others] = [new Map(one.entries), new Map(other.entries)];
    return [...new Set([...ones.keys(), ...others.keys()])].map((key) => [
      isName(key) ? `.${key}` : `[${stringify(key)}]`,
      ones.get(key) ?? UNDEFINED,
      others.get(key) ?? UNDEFINED,
    ]);
  }
  if (!('items' in one && 'items' in other) || one.items.length !== other.items.length)
    return undefined;
  if (('name' in one && one.name) !== ('name' in other && other.name)) return undefined;
  return one.items.map((item, at) => [`[${at}]`, item, other.items[at] ?? UNDEFINED]);
}

export function differ(one: Shape, other: Shape): boolean {
  if (one.sort === 'unknown' || other.sort === 'unknown')
    return Boolean(typeOf(one) && typeOf(other)) && typeOf(one) !== typeOf(other);
  if (one.sort !== other.sort) return true;
  const pairs = pairsOf(one, other);
  if (pairs) return pairs.some(([, own, theirs]) => differ(own, theirs));
  return one.sort !== 'function' && print(one) !== print(other);
}

/** What two runs on the real code agree on. */
export function steady(one: Shape, other: Shape): Shape {
  if (!differ(one, other)) return one;
  const unsteady =
    typeOf(one) === typeOf(other) && one.sort !== 'code' ? anyOf(typeOf(one)) : UNKNOWN;
  if (one.sort === 'object' && other.sort === 'object') {
    const agreed = ([key, value]: Entry): Entry => [
      key,
      steady(value, valueAt(other.entries, key)),
    ];
    const keysOf = (entries: Entry[]): string => stringify(entries.map(([key]) => key).sort());
    const isAlike = keysOf(one.entries) === keysOf(other.entries);
    return isAlike ? { ...one, entries: one.entries.map(agreed) } : unsteady;
  }
  const pairs = one.sort === 'array' ? pairsOf(one, other) : undefined;
  if (!pairs) return unsteady;
  return { sort: 'array', items: pairs.map(([, own, theirs]) => steady(own, theirs)) };
}

/** Both texts from shortly before the place where they part. */
export function cutToDifference(real: string, faulty: string): [string, string] {
  let shared = 0;
  while (shared < real.length && real[shared] === faulty[shared]) shared += 1;
  const isLong = Math.max(real.length, faulty.length) > MOST_SHOWN_CHARS;
  const start = isLong ? Math.max(0, shared - LEAD_CHARS) : 0;
  const cut = (text: string): string => {
    const [lead, end] = [start > 0 ? '…' : '', start + MOST_SHOWN_CHARS];
    // The cut may split a surrogate pair, which JSON cannot carry to Rust.
    const part = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
    return lead + part + (text.length > end ? '…' : '');
  };
  return [cut(real), cut(faulty)];
}

/** Shows the largest part around the first difference that is short, or a smaller one that can be pasted. The two must differ. */
export function show(real: Shape, faulty: Shape, path = ''): Shown {
  const texts = [print(real), print(faulty)] as const;
  const isShort = texts.every((text) => text.length <= MOST_SHOWN_CHARS);
  const pairs = real.sort === 'made' ? undefined : pairsOf(real, faulty);
  const inner = pairs?.find(([, own, theirs]) => differ(own, theirs));
  // Where an object lacks a key such as `__proto__`, reading it gives what every object inherits.
  const isReadable = inner && !(inner[0].slice(1) in Object.prototype);
  const part = isReadable && show(inner[1], inner[2], path + inner[0]);
  if (part && (!isShort || (part.isExact && !(isLiteral(real) && isLiteral(faulty))))) return part;
  if (!isShort && real.sort === 'array' && faulty.sort === 'array') {
    const [own, theirs] = [String(real.items.length), String(faulty.items.length)];
    return { path: `${path}.length`, real: own, faulty: theirs, isExact: true };
  }
  const [shown, other] = cutToDifference(...texts);
  const isExact = shown === texts[0] && isLiteral(real) && !/=>|\bfunction\b/.test(shown);
  return { path, real: shown, faulty: other, isExact };
}
