// Cuts what is written to a connection into whole requests, since a server may act on a part of one.
import { headerOf, type Conversation, type Request, type Stream } from './conversation.js';

const HEAD_END = '\r\n\r\n';
export const PRETENDED_REPLY =
  'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}';

/** The body that starts at `start`, and where it ends. `undefined` until all of it is there. */
function chunkedBody(text: string, start: number): [string, number] | undefined {
  let [body, at] = ['', start];
  for (let line = text.indexOf('\r\n', at); line >= 0; line = text.indexOf('\r\n', at)) {
    const size = parseInt(text.slice(at, line), 16);
    if (!size) {
      const end = text.indexOf(HEAD_END, line);
      return end < 0 ? undefined : [body + text.slice(line + 2, end), end + HEAD_END.length];
    }
    body += text.slice(line + 2, line + 2 + size);
    at = line + size + 4;
  }
  return undefined;
}

function firstRequestIn(text: string): [Request, number] | undefined {
  const start = text.indexOf(HEAD_END) + HEAD_END.length;
  if (start < HEAD_END.length) return undefined;
  const [first = '', ...lines] = text.slice(0, start).trimEnd().split('\r\n');
  const [method = '', target = ''] = first.split(' ');
  const headers = lines.map((line): [string, string] => {
    const [name = '', value = ''] = line.split(/: *(.*)/);
    return [name.toLowerCase(), value];
  });
  const request = { method, target, headers, body: '' };
  const end = start + (Number(headerOf(request, 'content-length')) || 0);
  const [body, length] = headerOf(request, 'transfer-encoding').includes('chunked')
    ? (chunkedBody(text, start) ?? ['', Infinity])
    : [text.slice(start, end), end];
  return length <= text.length ? [{ ...request, body }, length] : undefined;
}

export const startsHttp = (text: string): boolean => /^[A-Z-]+ \S+ HTTP\/1\.[01]\r\n/.test(text);

export class HttpStream implements Stream {
  private held = '';
  private leastLength = NaN;
  /** What follows is no longer HTTP. */
  isLeft = false;
  private isInHead = false;

  constructor(
    private readonly conversation: Conversation,
    private readonly reply: (text: string) => void,
  ) {}

  /** A large body comes in many parts, and is not searched again for each. */
  private mayBeWhole(text: string): boolean {
    if (this.held.length === text.length)
      this.leastLength = Number(
        /\r\ncontent-length: *(\d+)/i.exec(text.split(HEAD_END, 1)[0] ?? '')?.[1] ?? NaN,
      );
    return Number.isNaN(this.leastLength)
      ? text.length < HEAD_END.length || text.includes(HEAD_END)
      : this.held.length >= this.leastLength;
  }

  write(text: string): string {
    let released = '';
    this.held += text;
    if (!this.mayBeWhole(text)) return released;
    for (let next = firstRequestIn(this.held); next; next = firstRequestIn(this.held)) {
      const [request, length] = next;
      // A tunnel has requests of its own, and changes nothing by itself.
      const isTunnel = request.method === 'CONNECT';
      if (isTunnel || this.conversation.request(request)) released += this.held.slice(0, length);
      else this.reply(PRETENDED_REPLY);
      [this.held, this.isInHead] = [this.held.slice(length), true];
      this.leastLength = 0;
      this.isLeft = isTunnel || headerOf(request, 'upgrade') !== '';
    }
    return released;
  }

  /** Of a reply's head, only the address of what was made can be an id. */
  hear(text: string): void {
    const [head = '', body = ''] = this.isInHead ? text.split(/\r\n\r\n(.*)/s) : ['', text];
    this.isInHead = false;
    this.conversation.hear(`${/^location:.*\n?/im.exec(head)?.[0] ?? ''}${body}`);
  }
}
