// Cuts what is written to Redis into commands. One that is stopped becomes an error, so that the connection is
// still there for the test's clean-up.
import type { Kind } from '../precedents.js';
import type { Conversation, Stream } from './conversation.js';

const KINDS: [Kind, RegExp][] = [
  [
    'read',
    /^(m?get|strlen|exists|keys|[hsz]?scan|type|p?ttl|dbsize|ping|info|quit|hello|auth|hm?get|hgetall|hkeys|hvals|hlen|hexists|lrange|llen|lindex|smembers|sismember|scard|z(rev)?range(byscore)?|zscore|zcard|zcount|client set(info|name))( |$)/,
  ],
  [
    'row',
    /^(m?set|p?setex|setnx|del|unlink|(incr|decr)(by)?|p?expire|hm?set|hdel|hincrby|[lr]push|[lr]pop|sadd|srem|zadd|zrem|publish)( |$)/,
  ],
  ['begin', /^multi$/],
  ['end', /^(exec|discard)$/],
  ['session', /^(select|swapdb|reset|watch)( |$)/],
];
const UNKNOWN_COMMAND = '*1\r\n$20\r\nstopped_by_the_guard\r\n';

export const startsRedis = (text: string): boolean => /^\*\d+\r\n/.test(text);

/** The words of the first command, and where it ends. `undefined` until all of it is there. */
function firstCommandIn(text: string): [string[], number] | undefined {
  const words: string[] = [];
  let at = text.indexOf('\r\n') + 2;
  for (const count = parseInt(text.slice(1, at)); words.length < count;) {
    const start = text.indexOf('\r\n', at) + 2;
    const end = start + parseInt(text.slice(at + 1, start));
    // A length that has not come yet is no number.
    if (!(end + 2 <= text.length)) return undefined;
    words.push(text.slice(start, end));
    at = end + 2;
  }
  return words.length > 0 ? [words, at] : undefined;
}

export class RedisStream implements Stream {
  private held = '';

  constructor(private readonly conversation: Conversation) {}

  write(text: string): string {
    let released = '';
    this.held += text;
    for (let next = firstCommandIn(this.held); next; next = firstCommandIn(this.held)) {
      const [words, end] = next;
      const name = words.slice(0, 2).join(' ').toLowerCase();
      const [kind = 'other'] = KINDS.find(([, names]) => names.test(name)) ?? [];
      const isAllowed = this.conversation.state(words.join('\0'), kind);
      released += isAllowed ? this.held.slice(0, end) : UNKNOWN_COMMAND;
      this.held = this.held.slice(end);
    }
    return released;
  }

  /** The length of a value grows with an id. */
  hear(text: string): void {
    this.conversation.hear(text.replace(/^\$\d+\r\n/gm, ''));
  }
}
