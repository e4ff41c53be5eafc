// What a user or a query would find on a page: its texts, and the elements that have a role or a state.
import { cutToDifference, differ } from './difference.js';
import { print, type Shape } from './shape.js';

const TELLING =
  / (?:href|src|alt|title|role|type|name|value|placeholder|disabled|checked|selected|hidden|open|data-testid|aria-(?:label|checked|current|disabled|expanded|hidden|invalid|pressed|selected|sort))="[^"]*"/g;
const SEMANTIC = /^(a|button|h[1-6]|img|input|li|option|select|table|textarea|tr)$/;
const TOKEN = /<!--.*?-->|<(style|script)\b.*?<\/\1>|<\/?([\w-]+)((?:"[^"]*"|[^">])*)>|([^<]+)/gs;

export function partsOfPage(html: string): { texts: string[]; elements: string[] } {
  const [texts, elements] = [[] as string[], [] as string[]];
  for (const [whole, , tag, attributes = '', text = ''] of html.matchAll(TOKEN)) {
    const told = attributes.match(TELLING)?.join('') ?? '';
    if (text.trim()) texts.push(text.replace(/\s+/g, ' ').trim());
    else if (tag && whole[1] !== '/' && (told || SEMANTIC.test(tag)))
      elements.push(`<${tag}${told}>`);
  }
  return { texts, elements };
}

/** The stretch in which two lists of parts differ. */
export function showStretch(real: Shape[], faulty: Shape[]): [string, string] {
  const sharedBy = (one: Shape[], other: Shape[]): number => {
    const at = one.findIndex((part, place) => !other[place] || differ(part, other[place]));
    return at < 0 ? one.length : at;
  };
  const start = sharedBy(real, faulty);
  const [own, theirs] = [real.slice(start), faulty.slice(start)];
  const end = sharedBy([...own].reverse(), [...theirs].reverse());
  const words = (parts: Shape[]): string => {
    const stretch = parts.slice(0, parts.length - end);
    const texts = stretch.map((part) => (part.sort === 'string' ? part.value : print(part)));
    return texts.join(' ') || '(nothing)';
  };
  return cutToDifference(words(own), words(theirs));
}
