// Makes up arguments that are like those of the tests' own calls. Each keeps its type, since a value of another
// shows only what no caller would pass.
import {
  listShape,
  partsOf,
  print,
  textShape,
  typeOf,
  UNDEFINED,
  type Entry,
  type Shape,
} from './shape.js';

/** What the source names, the nearest to the fault first. */
export interface Vocabulary {
  texts: string[];
  numbers: number[];
  keys: string[];
  classes: string[];
  /** The source rounds, or asks whether a number is whole. */
  hasFractions: boolean;
  /** The fault is about a value that is absent, in one of these ways. */
  absences: string[];
}

const PIECES = [' ', 'a', 'B', '1', '-', '_', '.', '/', '!', '\n', 'ab cd', 'é', '😀'];
const PLAIN: Shape[] = [
  ...[1, 2, 0].map((value): Shape => ({ sort: 'number', value })),
  ...[true, false].map((value): Shape => ({ sort: 'boolean', value })),
  ...['a', ''].map(textShape),
  listShape([]),
  listShape([{ sort: 'number', value: 1 }]),
  { sort: 'object', entries: [] },
  { sort: 'object', entries: [['a', { sort: 'number', value: 1 }]] },
];
const BUFFER: Shape = { sort: 'made', name: 'ArrayBuffer', items: [{ sort: 'number', value: 2 }] };
const SAMPLES: Record<string, Shape> = {
  Date: { sort: 'made', name: 'Date', items: [textShape('2020-01-02T03:04:05.000Z')] },
  Error: { sort: 'made', name: 'Error', items: [textShape('a')] },
  Map: { sort: 'made', name: 'Map', items: [listShape([listShape(['a', 'b'].map(textShape))])] },
  Set: { sort: 'made', name: 'Set', items: [listShape([textShape('a')])] },
  RegExp: { sort: 'code', text: '/a/g' },
  ArrayBuffer: BUFFER,
  DataView: { sort: 'made', name: 'DataView', items: [BUFFER] },
  Uint8Array: { sort: 'made', name: 'Uint8Array', items: [listShape(PLAIN.slice(0, 2))] },
};
const MOST_IN_THE_POOL = 300;
const NEAREST_WORDS = 3;

const withoutItem = <Item>(items: Item[], at: number): Item[] =>
  items.filter((_, own) => own !== at);
export const withItem = <Item>(items: Item[], at: number, item: Item): Item[] =>
  items.map((own, place) => (place === at ? item : own));

export class Variation {
  private state = 0x2545f491;
  /** Every part of every call of the tests, with the key that it had. */
  private readonly pool: Entry[] = [];

  constructor(
    private readonly calls: Shape[][],
    private readonly words: Vocabulary,
  ) {
    const seen = new Set<string>();
    const add = (key: string, shape: Shape): void => {
      const text = `${key} ${print(shape)}`;
      if (seen.has(text) || seen.size >= MOST_IN_THE_POOL) return;
      seen.add(text);
      this.pool.push([key, shape]);
      if (shape.sort === 'object') shape.entries.forEach((entry) => add(...entry));
      else if (shape.sort === 'array') shape.items.forEach((item) => add('', item));
    };
    calls.flat().forEach((shape) => add('', shape));
  }

  /** The same search must give the same answer on every machine. */
  below(limit: number): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) % Math.max(1, limit);
  }

  pick<Item>(items: Item[]): Item | undefined {
    return items[this.below(items.length)];
  }

  private pickEarly<Item>(items: Item[]): Item | undefined {
    return items[this.below(this.below(items.length) + 1)];
  }

  private oneOf<Item>(...ways: (() => Item | undefined)[]): Item | undefined {
    return this.pick(ways)?.();
  }

  *withNearestWords(args: Shape[]): Generator<Shape[]> {
    const texts = this.words.texts.slice(0, NEAREST_WORDS).map(textShape);
    const numbers = this.words.numbers
      .slice(0, NEAREST_WORDS)
      .map((value): Shape => ({ sort: 'number', value }));
    for (const [at, { sort }] of args.entries())
      for (const word of [...texts, ...numbers])
        if (word.sort === sort) yield withItem(args, at, word);
  }

  ofCall(args: Shape[]): Shape[] {
    const at = this.below(args.length + Number(this.below(8) === 0));
    const [own, others] = [args[at], this.calls.flatMap((call) => call.slice(at, at + 1))];
    // A function may take any number of arguments like its last.
    if (!own) return [...args, this.pick(others) ?? this.changed(args.at(-1) ?? UNDEFINED)];
    // Where the tests pass values of several types, any other is as good.
    const takesAny = new Set(others.filter((it) => it.sort !== 'code').map(typeOf)).size > 2;
    if (this.words.absences.length > 0 && this.below(10) === 0) return args.slice(0, at);
    if (this.below(6) > 0) return withItem(args, at, this.changed(own));
    return withItem(args, at, takesAny ? this.anything() : (this.pick(others) ?? own));
  }

  private anything(key?: string): Shape {
    // The tests have shown what such a key holds.
    const own = this.pool.filter(([name]) => name === key && !this.isFree(name));
    const usual = this.pick(own)?.[1];
    if (usual) return this.below(2) === 0 ? usual : this.changed(usual);
    const found = this.oneOf(
      () => this.pick(this.pool.filter(([own]) => own === key))?.[1],
      () => this.pick(this.pool)?.[1],
      () => SAMPLES[this.pickEarly(this.words.classes) ?? ''],
      () => this.pick(PLAIN),
    );
    return found ?? this.pick(PLAIN) ?? UNDEFINED;
  }

  private changed(shape: Shape): Shape {
    const absence = this.below(5) === 0 ? this.pick(this.words.absences) : undefined;
    if (absence) return { sort: 'code', text: absence };
    switch (shape.sort) {
      case 'boolean':
        return { ...shape, value: !shape.value };
      case 'number':
        return { ...shape, value: this.number(shape.value) };
      case 'string':
        return textShape(this.text(shape.value));
      case 'array':
        return listShape(this.items(shape.items));
      case 'object':
        return { ...shape, entries: this.entries(shape.entries) };
      case 'made':
        return ['Map', 'Set'].includes(shape.name)
          ? { ...shape, items: shape.items.map((item) => this.changed(item)) }
          : shape;
      default:
        return shape;
    }
  }

  private number(value: number): number {
    const named = this.pickEarly(this.words.numbers) ?? value;
    const choices = [named, named, named + 1, named - 1, value + 1, value - 1, value * 2, 0, -1];
    const half =
      Number.isInteger(value) && !this.words.hasFractions ? [] : [named + 0.5, value / 2];
    return this.pick([...choices, ...half]) ?? value;
  }

  private text(value: string): string {
    const others = this.pool.flatMap(([, shape]) => (shape.sort === 'string' ? shape.value : []));
    const named = this.pickEarly(this.words.texts);
    const piece =
      this.pick([named, named, this.pick(PIECES), this.pick(PIECES), this.pick(others)]) ?? value;
    const letters = Array.from(value);
    const at = this.below(letters.length + 1);
    const [start, end] = [letters.slice(0, at).join(''), letters.slice(at).join('')];
    const length = Math.min(Math.abs(Math.trunc(this.number(letters.length))), 120);
    const choices = [
      ...[piece, piece, piece + value, value + piece, start + piece + end, start, end, ''],
      ...[
        start + end.toUpperCase(),
        value.toLowerCase(),
        value + piece + value,
        'a'.repeat(length),
      ],
    ];
    return this.pick(choices) ?? value;
  }

  private items(items: Shape[]): Shape[] {
    const at = this.below(items.length);
    const own = items[at];
    if (!own) {
      const others = this.pool.flatMap(([, shape]) => (shape.sort === 'array' ? shape.items : []));
      return [this.pick(others) ?? this.anything()];
    }
    const other = (): Shape =>
      this.oneOf(
        () => own,
        () => this.changed(own),
        () => this.changed(own),
        () => this.like(own),
      ) ?? own;
    const changed = (): Shape[] => withItem(items, at, this.changed(own));
    const varied = this.oneOf(
      changed,
      changed,
      () => [...items, other()],
      () => [other(), ...items],
      () => withoutItem(items, at),
      () => [...items].reverse(),
    );
    return varied ?? items;
  }

  private like(shape: Shape): Shape | undefined {
    return this.pick(this.pool.filter(([, other]) => other.sort === shape.sort))?.[1];
  }

  private entries(entries: Entry[]): Entry[] {
    const at = this.below(entries.length);
    const [key, value] = entries[at] ?? [];
    const added = (): Entry[] => {
      const { keys, texts } = this.words;
      const name =
        this.pick([this.pickEarly(keys), this.pickEarly(texts), this.pick(this.pool)?.[0]]) || 'a';
      return [...entries.filter(([own]) => own !== name), [name, this.anything(name)]];
    };
    if (key === undefined || value === undefined) return added();
    const changed = (): Entry[] => withItem(entries, at, [key, this.changed(value)]);
    const varied = this.oneOf(
      changed,
      changed,
      added,
      () =>
        withItem(entries, at, [
          key,
          (this.isFree(key) ? this.anything(key) : this.like(value)) ?? value,
        ]),
      () =>
        this.isFree(key) || this.words.absences.length > 0 ? withoutItem(entries, at) : changed(),
    );
    return varied ?? entries;
  }

  /** A key that the source names has a type of its own, and may be required. */
  private isFree(key: string): boolean {
    return !this.words.keys.includes(key);
  }

  /** Simpler forms of a value, the simplest first. */
  *simpler(shape: Shape): Generator<Shape> {
    const parts = partsOf(shape);
    if (shape.sort === 'string') {
      const letters = Array.from(shape.value);
      const half = letters.length >> 1;
      if (half > 2)
        yield* [letters.slice(0, half), letters.slice(half)].map((it) => textShape(it.join('')));
      for (let at = 0; at < letters.length && letters.length > 1; at += 1)
        yield textShape(withoutItem(letters, at).join(''));
    } else if (shape.sort === 'array') {
      for (const at of parts.keys()) yield listShape(withoutItem(parts, at));
      for (const [at, part] of parts.entries())
        for (const each of this.simpler(part)) yield listShape(withItem(parts, at, each));
    } else if (shape.sort === 'object') {
      const { entries } = shape;
      for (const [at, [key]] of entries.entries())
        if (this.isFree(key)) yield { ...shape, entries: withoutItem(entries, at) };
      for (const [at, [key, value]] of entries.entries())
        for (const each of this.simpler(value))
          yield { ...shape, entries: withItem(entries, at, [key, each]) };
    }
  }
}
