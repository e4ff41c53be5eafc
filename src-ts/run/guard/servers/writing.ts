// Holds back what is written to a server of the user's until its conversation allows it.
import { Buffer } from 'node:buffer';
import net from 'node:net';
import { orders } from '../../orders.js';
import { wrap, type Call } from '../../wrap.js';
import { Conversation, type Stream } from './conversation.js';
import { HttpStream, startsHttp } from './http1.js';
import { PostgresStream, startsPostgres } from './postgres.js';
import { RedisStream, startsRedis } from './redis.js';

interface Chunk {
  chunk: string | Buffer;
  encoding: string;
}

/** The proof of a password under SCRAM, which answers a challenge that is new for each connection. */
const PROOF = /c=[\w+/=]+,r=[^,]+,p=[\w+/=]+/g;
const servers = new WeakMap<net.Socket, string>();
/** By the socket's handle, which a mock may hand from one socket to another. */
const streams = new WeakMap<object, { stream: Stream }>();

/** Without `server`, anything may be written to it. */
export function noteConnection(socket: net.Socket, server: string | undefined): void {
  if (server === undefined) servers.delete(socket);
  else servers.set(socket, server);
}

/** A socket that is secured later lies on top of the one that was connected. */
export function serverOf(socket: net.Socket): string | undefined {
  const { _parent: below } = socket as { _parent?: net.Socket | null };
  return servers.get(socket) ?? (below ? serverOf(below) : undefined);
}

function streamFor(start: string, conversation: Conversation, socket: net.Socket): Stream {
  if (startsHttp(start))
    return new HttpStream(conversation, (text) => process.nextTick(() => socket.push(text)));
  if (startsPostgres(start)) return new PostgresStream(conversation);
  if (startsRedis(start)) return new RedisStream(conversation);
  return {
    write: (text) => (conversation.say(text.replace(PROOF, '<proof>')), text),
    hear: (text) => conversation.hear(text),
  };
}

function released(text: string, socket: net.Socket, handle: object, server: string): string {
  const known = streams.get(handle);
  const own = known ?? { stream: streamFor(text, new Conversation(server), socket) };
  if (own.stream instanceof HttpStream && own.stream.isLeft)
    own.stream = streamFor(text, new Conversation(server), socket);
  if (!known)
    wrap(socket, 'push', (proceed, args) => {
      const isOpen = Reflect.get(socket, '_handle') === handle;
      if (isOpen && Buffer.isBuffer(args[0])) own.stream.hear(args[0].toString('latin1'));
      return proceed(...args);
    });
  streams.set(handle, own);
  return own.stream.write(text);
}

function textOf({ chunk, encoding }: Chunk): string {
  const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding as BufferEncoding) : chunk;
  return bytes.toString('latin1');
}

/** Every write comes through this method of Node's, and below the place at which msw and nock take theirs away. */
export function guardWrites(): void {
  wrap(net.Socket.prototype, '_writeGeneric', (proceed, args, self) => {
    const [[isMany, chunk, encoding], socket, done] = [args, self as net.Socket, args[3] as Call];
    const [server, handle] = [serverOf(socket), Reflect.get(socket, '_handle') as object | null];
    // Node calls this again once it is connected.
    if (server === undefined || socket.connecting || !handle) return proceed(...args);
    const texts = ((isMany ? chunk : [{ chunk, encoding }]) as Chunk[]).map(textOf).filter(Boolean);
    let allowed: string;
    try {
      allowed = texts.map((text) => released(text, socket, handle, server)).join('');
    } catch (error) {
      return done(error);
    }
    if (!orders.isGuarded) return proceed(...args);
    return allowed ? proceed(false, allowed, 'latin1', done) : done();
  });
}
