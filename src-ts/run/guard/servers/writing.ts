// Holds back what is written to a server of the user's until its conversation allows it.
import { Buffer } from 'node:buffer';
import net from 'node:net';
import { orders } from '../../orders.js';
import { wrap, type Call } from '../../wrap.js';
import { Conversation } from './conversation.js';
import { Stream } from './http1.js';

interface Chunk {
  chunk: string | Buffer;
  encoding: string;
}

const servers = new WeakMap<net.Socket, string>();
const streams = new WeakMap<net.Socket, Stream>();
const plainWrite = Reflect.get(net.Socket.prototype, '_write') as Call;

/** Without `server`, anything may be written to it. */
export function noteConnection(socket: net.Socket, server: string | undefined): void {
  streams.delete(socket);
  if (server === undefined) servers.delete(socket);
  else servers.set(socket, server);
}

/** A socket that is secured later lies on top of the one that was connected. */
export function serverOf(socket: net.Socket): string | undefined {
  const { _parent: below } = socket as { _parent?: net.Socket | null };
  return servers.get(socket) ?? (below ? serverOf(below) : undefined);
}

function streamOf(socket: net.Socket): Stream | undefined {
  const server = serverOf(socket);
  if (server === undefined || streams.has(socket)) return streams.get(socket);
  const stream = new Stream(new Conversation(server), (text) =>
    process.nextTick(() => socket.push(text)),
  );
  wrap(socket, 'push', (proceed, args) => {
    if (Buffer.isBuffer(args[0])) stream.hear(args[0].toString('latin1'));
    return proceed(...args);
  });
  streams.set(socket, stream);
  return stream;
}

function textOf({ chunk, encoding }: Chunk): string {
  const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding as BufferEncoding) : chunk;
  return bytes.toString('latin1');
}

export function guardWrites(): void {
  for (const name of ['_write', '_writev'])
    wrap(net.Socket.prototype, name, (proceed, args, self) => {
      const [socket, done] = [self as net.Socket, args.at(-1) as Call];
      const stream = streamOf(socket);
      if (!stream) return proceed(...args);
      const chunks = name === '_write' ? [{ chunk: args[0], encoding: args[1] }] : args[0];
      const texts = (chunks as Chunk[]).map(textOf).filter(Boolean);
      const write = (): void => {
        let released: string;
        try {
          released = texts.map((text) => stream.write(text)).join('');
        } catch (error) {
          done(error);
          return;
        }
        if (!orders.isGuarded) return;
        if (released) plainWrite.call(socket, released, 'latin1', done);
        else done();
      };
      // Nothing is said to a server that is not there.
      if (socket.connecting) socket.once('connect', write);
      else write();
      return orders.isGuarded ? undefined : proceed(...args);
    });
}
