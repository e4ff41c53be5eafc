// A value as it was at one moment, in a form that can be compared, varied and printed.
import { stringify } from '../plain.js';

export type Entry = [key: string, value: Shape];

export type Shape =
  /** A masked text has the name of a variable in place of its value. */
  | { sort: 'string'; value: string; isMasked?: boolean }
  | { sort: 'number'; value: number }
  | { sort: 'boolean'; value: boolean }
  | { sort: 'array'; items: Shape[] }
  /** `name` is that of its class. A bare one has no prototype. */
  | { sort: 'object'; entries: Entry[]; name?: string; isBare?: boolean }
  /** An instance of a built-in class, with the arguments that make it. */
  | { sort: 'made'; name: string; items: Shape[] }
  /** Anything else that can be written down. All functions count as equal. */
  | { sort: 'code' | 'function'; text: string }
  /** It can only be named. */
  | { sort: 'opaque'; text: string }
  /** It was not looked at, or differs from run to run. It counts as equal to anything of its type. */
  | { sort: 'unknown'; type?: string };

export const UNKNOWN: Shape = { sort: 'unknown' };
export const UNDEFINED: Shape = { sort: 'code', text: 'undefined' };
export const textShape = (value: string): Shape => ({ sort: 'string', value });
export const listShape = (items: Shape[]): Shape => ({ sort: 'array', items });
export const isName = (key: string): boolean => /^[A-Za-z_$][\w$]*$/.test(key);

export const anyOf = (type: string | undefined): Shape => ({ sort: 'unknown', type });

export function typeOf(shape: Shape): string | undefined {
  if (shape.sort === 'unknown') return shape.type;
  return 'name' in shape && shape.name ? shape.name : shape.sort;
}

export function partsOf(shape: Shape): Shape[] {
  if (shape.sort === 'object') return shape.entries.map(([, value]) => value);
  return 'items' in shape ? shape.items : [];
}

/** Whether its printed text makes an equal value. */
export function isLiteral(shape: Shape): boolean {
  if (shape.sort === 'string') return !shape.isMasked;
  if (shape.sort === 'object' && shape.name !== undefined) return false;
  return !['opaque', 'unknown'].includes(shape.sort) && partsOf(shape).every(isLiteral);
}

function printKey(key: string): string {
  // Without the brackets it would set the prototype.
  if (key === '__proto__') return '["__proto__"]';
  return isName(key) ? key : stringify(key);
}

export const printAll = (shapes: Shape[]): string => shapes.map(print).join(', ');

export function print(shape: Shape): string {
  switch (shape.sort) {
    case 'string':
      return stringify(shape.value);
    case 'number':
    case 'boolean':
      return Object.is(shape.value, -0) ? '-0' : String(shape.value);
    case 'array':
      return `[${printAll(shape.items)}]`;
    case 'object': {
      const entries = shape.entries.map(([key, value]) => `${printKey(key)}: ${print(value)}`);
      const body = entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}';
      if (shape.isBare) return `Object.assign(Object.create(null), ${body})`;
      return shape.name === undefined ? body : `${shape.name} ${body}`;
    }
    case 'made':
      return `new ${shape.name}(${printAll(shape.items)})`;
    case 'unknown':
      return shape.type ? `(any ${shape.type})` : '…';
    default:
      return shape.text;
  }
}
