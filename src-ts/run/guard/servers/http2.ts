// HTTP/2 writes to its socket natively, so its requests are held back one by one.
import { Buffer } from 'node:buffer';
import type * as http2 from 'node:http2';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { loadBeside } from '../../../home.js';
import { orders } from '../../orders.js';
import { wrap, type Call } from '../../wrap.js';
import { Conversation, headerOf, type Request } from './conversation.js';
import { serverOf } from './writing.js';

type Session = http2.ClientHttp2Session;

const symbolOf = (session: Session, name: string): symbol | undefined =>
  Object.getOwnPropertySymbols(session).find((each) => each.description === name);

/** Makes a request whose head goes out only when the second value is called. */
function heldBack(session: Session, request: () => unknown): [unknown, Call] | undefined {
  // Node keeps the requests of a session that is still connecting in a list, so we lend it ours.
  const key = symbolOf(session, 'kPendingRequestCalls');
  if (!key) return undefined;
  const [list, waiting] = [Reflect.get(session, key) as unknown, [] as Call[]];
  Object.defineProperty(session, 'connecting', { value: true, configurable: true });
  Reflect.set(session, key, waiting);
  try {
    const send = (): void => waiting.splice(0).forEach((call) => call());
    return [request(), () => (session.connecting ? session.once('connect', send) : send())];
  } finally {
    Reflect.deleteProperty(session, 'connecting');
    Reflect.set(session, key, list);
  }
}

function requestOf(given: unknown): Request {
  const pairs = Array.isArray(given)
    ? given.flatMap((name, at) => (at % 2 ? [] : [[name, given[at + 1]] as unknown[]]))
    : Object.entries(Object(given) as object);
  const all = pairs.map(([name, value]): [string, string] => [
    String(name).toLowerCase(),
    String(value),
  ]);
  const { ':method': method = 'GET', ':path': target = '/' } = Object.fromEntries(all);
  return { method, target, headers: all.filter(([name]) => name !== ':path'), body: '' };
}

function guardRequest(
  stream: http2.ClientHttp2Stream,
  request: Request,
  talk: Conversation,
  send: Call,
): void {
  const decide = (permit: () => boolean): boolean => {
    try {
      if (!permit()) talk.refuse(`send ${request.method} ${talk.server}`);
      send();
      return true;
    } catch (error) {
      stream.destroy(error as Error);
      return false;
    }
  };
  // A gRPC call is answered message by message, so it is a conversation.
  const isCall = headerOf(request, 'content-type').startsWith('application/grpc');
  const say = (text: string): boolean =>
    decide(() => (talk.say(`${request.target} ${text}`), true));
  const accepts = ([chunk, encoding]: unknown[], isLast: boolean): boolean => {
    const isData = typeof chunk === 'string' || ArrayBuffer.isView(chunk);
    const code = typeof encoding === 'string' ? (encoding as BufferEncoding) : undefined;
    const text = isData ? Buffer.from(chunk as string, code).toString('latin1') : '';
    if (isCall) return (!text || say(text)) && (!isLast || say(''));
    request.body += text;
    return !isLast || decide(() => talk.request(request));
  };
  if (stream.writableEnded) accepts([], true);
  wrap(stream, 'write', (proceed, args) => {
    // The body goes nowhere until all of it is known, so its writer must not wait for that.
    return accepts(args, false) && (proceed(...args) || !isCall);
  });
  wrap(stream, 'end', (proceed, args) =>
    stream.writableEnded || stream.destroyed || accepts(args, true) ? proceed(...args) : stream,
  );
  wrap(stream, 'push', (proceed, args) => {
    if (Buffer.isBuffer(args[0])) talk.hear(args[0].toString('latin1'));
    return proceed(...args);
  });
}

/** Node does not export the class of a session. */
function sessionPrototype(): object {
  const { connect } = loadBeside('node:http2') as typeof http2;
  const session = connect('http://localhost', { createConnection: () => new PassThrough() });
  session.on('error', () => undefined).destroy();
  return Object.getPrototypeOf(session) as object;
}

let isUp = false;

/** Loading the module is slow, so this waits until a server of the user's is connected to. */
export function guardHttp2(): void {
  if (isUp) return;
  isUp = true;
  wrap(sessionPrototype(), 'request', (request, given, self) => {
    const session = self as Session;
    const socket = Reflect.get(session, symbolOf(session, 'socket') ?? '') as Socket | undefined;
    const server = socket ? serverOf(socket) : 'a server';
    if (server === undefined || session.destroyed) return request(...given);
    const talk = new Conversation(server);
    const [stream, send] = orders.isGuarded
      ? (heldBack(session, () => request(...given)) ?? talk.refuse(`send a request to ${server}`))
      : [request(...given), () => undefined];
    guardRequest(stream as http2.ClientHttp2Stream, requestOf(given[0]), talk, send);
    return stream;
  });
}
