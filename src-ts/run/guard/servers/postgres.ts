// Cuts what is written to PostgreSQL into statements. One that is stopped becomes an error, so that the connection
// is still there for the test's clean-up.
import { Buffer } from 'node:buffer';
import type { Kind } from '../precedents.js';
import type { Conversation, Stream } from './conversation.js';
import { isRollback, kindOf } from './sql.js';

/** These hold no type before their length. The second asks for TLS. */
const [START_UP, SECURE] = ['\0\x03', '\x04\xd2\x16'];
/** Parse, Bind, Describe, Execute and Close take effect with a later message. */
const PARTS = 'PBDEC';
const JUNK = 'stopped_by_the_guard\0';

type Message = [type: string, body: string];

export const startsPostgres = (text: string): boolean =>
  text.startsWith('\0\0') && [START_UP, SECURE].some((code) => text.startsWith(code, 4));

const lengthAt = (text: string, at: number): number =>
  text.length < at + 4 ? Infinity : Buffer.from(text.slice(at, at + 4), 'latin1').readUInt32BE();

function message(type: string, body: string): string {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length + 4);
  return type + length.toString('latin1') + body;
}

/** The values of a `Bind` or of a row, without their lengths, which grow with an id. */
function valuesIn(body: string, start: number): string {
  const count = body.charCodeAt(start) * 256 + body.charCodeAt(start + 1);
  let [text, at] = [body.slice(0, start), start + 2];
  for (let place = 0; place < count && at < body.length; place++) {
    const length = lengthAt(body, at) === 2 ** 32 - 1 ? undefined : lengthAt(body, at);
    text += length === undefined ? '\0\x01' : `\0\x02${body.slice(at + 4, at + 4 + length)}`;
    at += 4 + (length ?? 0);
  }
  return `${text}\0${body.slice(at)}`;
}

function textOf(type: string, body: string): string {
  // A password's proof answers a challenge that the server makes anew for each connection.
  if (type === 'p') return type;
  if (type !== 'B') return `${type} ${body}`;
  const formats = body.indexOf('\0', body.indexOf('\0') + 1) + 1;
  const count = body.charCodeAt(formats) * 256 + body.charCodeAt(formats + 1);
  return `B ${valuesIn(body, formats + 2 + 2 * count)}`;
}

/** What some messages do together, and their SQL if they are one whole statement. */
function meaningOf(parts: Message[]): [Kind, string] {
  const fields = (type: string, place: number): string[] =>
    parts.filter(([each]) => each === type).map(([, body]) => body.split('\0')[place] ?? '');
  const [sql = '', ...more] = [...fields('Q', 0), ...fields('P', 1)];
  // A `Bind` may name a statement that was prepared earlier, whose text is not here.
  const names = new Set([...fields('P', 0), ...fields('B', 1)]);
  const startsWithItsText = 'QP'.includes(parts[0]?.[0] ?? '');
  if (startsWithItsText && more.length === 0 && names.size <= 1) return [kindOf(sql), sql];
  const setsUp = [sql, ...more].map(kindOf).some((each) => each === 'session' || each === 'begin');
  return [setsUp ? 'session' : 'other', ''];
}

export class PostgresStream implements Stream {
  private held = '';
  private heard = '';
  private isStarted = false;
  private parts: Message[] = [];

  constructor(private readonly conversation: Conversation) {}

  write(text: string): string {
    let released = '';
    for (this.held += text; ;) {
      const start = Number(this.isStarted);
      const end = start + Math.max(4, lengthAt(this.held, start));
      if (end > this.held.length) return released;
      const [whole, type] = [this.held.slice(0, end), this.held.slice(0, start)];
      this.held = this.held.slice(end);
      if (this.isStarted) {
        this.parts.push([type, whole.slice(5)]);
        if (!PARTS.includes(type)) released += this.statement(type);
      } else {
        this.isStarted = !whole.startsWith(SECURE, 4);
        if (this.isStarted) this.conversation.say(whole.slice(4), 'login');
        released += whole;
      }
    }
  }

  private statement(last: string): string {
    const parts = this.parts.splice(0);
    const whole = parts.map((part) => message(...part)).join('');
    const text = parts.map((part) => textOf(...part)).join('\0');
    // A lone Sync or Terminate runs nothing.
    if (parts.length === 1 && 'SX'.includes(last)) return whole;
    if (!'QSH'.includes(last)) {
      this.conversation.say(text, last === 'p' ? 'login' : 'other');
      return whole;
    }
    const [kind, sql] = meaningOf(parts);
    if (this.conversation.state(text, kind, isRollback(sql))) return whole;
    return last === 'Q' ? message('Q', JUNK) : message('P', `\0${JUNK}\0\0`) + message(last, '');
  }

  /** Only a row can hold an id. */
  hear(text: string): void {
    if (!this.isStarted) return;
    this.heard += text;
    for (;;) {
      const end = 1 + lengthAt(this.heard, 1);
      if (end > this.heard.length) return;
      const isRow = this.heard.startsWith('D');
      this.conversation.hear(isRow ? valuesIn(this.heard.slice(5, end), 0) : '');
      this.heard = this.heard.slice(end);
    }
  }
}
