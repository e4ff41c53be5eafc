// Looks at a value without running any of its code: no getter, no trap of a proxy, no `toString`.
import { URL } from 'node:url';
import types from 'node:util/types';
import { masked } from './environment.js';
import { anyOf, listShape, textShape, UNKNOWN, type Entry, type Shape } from './shape.js';

const MOST_PARTS = 5000;
const DEEPEST = 12;
/** An instance often leads to a whole program, so only this many are followed into one another. */
const DEEPEST_INSTANCE = 2;
const MOST_FUNCTION_CHARS = 100;
/** A compiler or we have rewritten such a function, so it cannot be pasted. */
const REWRITTEN = /__|\b_\w|\(0, |\[native code\]|^class\b/;
const DAY_MS = 86_400_000;
// Taken before any test can put a fake clock in its place.
const STARTED = Date.now();
const TODAY = new Date(STARTED).toISOString().slice(0, 10);
const FLAGS = {
  g: 'global',
  i: 'ignoreCase',
  m: 'multiline',
  s: 'dotAll',
  u: 'unicode',
  y: 'sticky',
};
const OF_ANY_ERROR = ['message', 'name', 'stack'];
const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array;

/** The value of an own property, unless a getter gives it. */
export const ownValue = (owner: unknown, key: PropertyKey): unknown =>
  Object(owner) === owner && !types.isProxy(owner)
    ? Object.getOwnPropertyDescriptor(owner, key)?.value
    : undefined;

function nameOf(maker: unknown): string {
  const name = ownValue(maker, 'name');
  return typeof name === 'string' ? name : '';
}

const classOf = (value: object): string =>
  nameOf(ownValue(Object.getPrototypeOf(value), 'constructor'));
const opaque = (text: string): Shape => ({ sort: 'opaque', text });
const made = (name: string, ...items: Shape[]): Shape => ({ sort: 'made', name, items });

/** Two runs within one second would not show that the time of day is no value to assert. */
const isAboutNow = (millis: number): boolean => Math.abs(millis - STARTED) < DAY_MS;

function ofText(text: string): Shape {
  if (text.includes(TODAY)) return anyOf('string');
  const value = masked(text);
  return value === text ? textShape(text) : { sort: 'string', value, isMasked: true };
}

function ofFunction(value: object): Shape {
  const text = Function.prototype.toString.call(value).replace(/\s+/g, ' ');
  const isPlain = text.length <= MOST_FUNCTION_CHARS && !REWRITTEN.test(text);
  return { sort: 'function', text: isPlain && masked(text) === text ? text : '() => {}' };
}

function ofError(error: Error, inside: (part: unknown) => Shape): Shape {
  const [name, message] = [classOf(error), inside(ownValue(error, 'message') ?? '')];
  const keys = new Set([...Object.keys(error), 'cause']);
  const more = [...keys].filter(
    (key) => !OF_ANY_ERROR.includes(key) && ownValue(error, key) !== undefined,
  );
  const entries = more.map((key): Entry => [key, inside(ownValue(error, key))]);
  if (entries.length === 0) return made(name, message);
  return { sort: 'object', name, entries: [['message', message], ...entries] };
}

function ofBuiltIn(value: object, inside: (part: unknown) => Shape): Shape | undefined {
  const name = classOf(value);
  if (types.isMap(value)) return made('Map', inside([...Map.prototype.entries.call(value)]));
  if (types.isSet(value)) return made('Set', inside([...Set.prototype.values.call(value)]));
  if (types.isNativeError(value)) return ofError(value, inside);
  if (types.isTypedArray(value)) return made(name, inside([...TYPED_ARRAY.values.call(value)]));
  if (types.isArrayBuffer(value))
    return made('ArrayBuffer', inside(Reflect.get(ArrayBuffer.prototype, 'byteLength', value)));
  if (types.isDataView(value))
    return made('DataView', inside(Reflect.get(DataView.prototype, 'buffer', value)));
  if (types.isRegExp(value)) {
    const part = (key: string): unknown => Reflect.get(RegExp.prototype, key, value);
    const flags = Object.entries(FLAGS).flatMap(([flag, key]) => (part(key) ? flag : []));
    return { sort: 'code', text: masked(`/${String(part('source'))}/${flags.join('')}`) };
  }
  if (types.isDate(value)) {
    const time = Date.prototype.getTime.call(value);
    return isAboutNow(time) ? anyOf('Date') : made('Date', inside(new Date(time).toJSON() || NaN));
  }
  if (Object.getPrototypeOf(value) === URL.prototype)
    return made('URL', inside(Reflect.get(URL.prototype, 'href', value)));
  if (ownValue(value, '$$typeof')) {
    const type = ownValue(value, 'type');
    return opaque(`<${typeof type === 'string' ? type : nameOf(type)}>`);
  }
  // Servers, sockets and streams are all emitters.
  if (types.isPromise(value) || ownValue(value, '_events')) return opaque(`[${name}]`);
  return undefined;
}

class Look {
  private readonly around = new Set<object>();
  private instances = 0;

  constructor(
    private partsLeft: number,
    private readonly met?: Set<object>,
  ) {}

  at(value: unknown): Shape {
    if (--this.partsLeft < 0) return UNKNOWN;
    if (typeof value === 'string') return ofText(value);
    if (typeof value === 'number')
      return isAboutNow(value) ? anyOf('number') : { sort: 'number', value };
    if (typeof value === 'boolean') return { sort: 'boolean', value };
    if (typeof value === 'bigint') return { sort: 'code', text: `${value}n` };
    if (typeof value === 'symbol') return opaque(masked(String(value)));
    if (value === null || value === undefined) return { sort: 'code', text: String(value) };
    if (typeof value === 'function') return ofFunction(value);
    if (types.isProxy(value)) return opaque('[Proxy]');
    if (this.around.has(value)) return opaque('[Circular]');
    if (this.around.size >= DEEPEST) return UNKNOWN;
    this.around.add(value);
    this.met?.add(value);
    const shape = ofBuiltIn(value, (part) => this.at(part)) ?? this.atObject(value);
    this.around.delete(value);
    return shape;
  }

  private atProperty(owner: object, key: string | number): Shape {
    const property = Object.getOwnPropertyDescriptor(owner, key);
    return property?.get ? opaque('[Getter]') : this.at(property?.value);
  }

  private atObject(value: object): Shape {
    if (Array.isArray(value))
      return value.length > this.partsLeft
        ? opaque(`[${value.length} items]`)
        : listShape(Array.from({ length: value.length }, (_, at) => this.atProperty(value, at)));
    const [name, prototype] = [classOf(value), Object.getPrototypeOf(value) as object | null];
    const entriesOf = (owner: object, keys = Object.keys(owner)): Entry[] =>
      keys.map((key) => [masked(key), this.atProperty(owner, key)]);
    if (name === 'Object' || !prototype)
      return { sort: 'object', entries: entriesOf(value), isBare: !prototype };
    // What is inherited from a plain object can be read as if it were the value's own.
    if (name === '' && !types.isProxy(prototype))
      return {
        sort: 'object',
        name: 'Object',
        entries: [...entriesOf(prototype), ...entriesOf(value)],
      };
    if (this.instances >= DEEPEST_INSTANCE) return opaque(`[${name}]`);
    this.instances += 1;
    const keys = Object.keys(value).filter((key) => !key.startsWith('_'));
    const entries = entriesOf(value, keys);
    this.instances -= 1;
    return { sort: 'object', name, entries };
  }
}

/** Each object in the value is added to `met`. */
export function look(value: unknown, mostParts = MOST_PARTS, met?: Set<object>): Shape {
  try {
    return new Look(mostParts, met).at(value);
  } catch {
    // A module's export may not be there yet, and a buffer may be detached.
    return UNKNOWN;
  }
}
