// Puts the guard on every connection that the run opens, and notes the servers that it opens itself.
import { Buffer } from 'node:buffer';
import dgram from 'node:dgram';
import net from 'node:net';
import tls from 'node:tls';
import { discard } from '../../discard.js';
import { orders } from '../../orders.js';
import { join, plain } from '../../plain.js';
import { wrap, type Call } from '../../wrap.js';
import { isFirstOfItsTest, pretends } from '../acts.js';
import { pathFor } from '../files/private.js';
import { View } from '../files/view.js';
import { isOwnFile, noteMade, TEMPORARY } from '../made.js';
import { noteShared } from '../sharing.js';
import { addressIn, foreignName, isFileless, mayConnect } from './addresses.js';
import { Conversation } from './conversation.js';
import { PRETENDED_REPLY, Stream } from './http1.js';
import { guardHttp2 } from './http2.js';

interface Chunk {
  chunk: string | Buffer;
  encoding: string;
}

const servers = new WeakMap<net.Socket, string>();
const streams = new WeakMap<net.Socket, Stream>();
const plainWrite = Reflect.get(net.Socket.prototype, '_write') as Call;
let socketFiles = 0;

/** A socket that is secured later lies on top of the one that was connected. */
function serverOf(socket: net.Socket): string | undefined {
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

function guardWrites(): void {
  for (const name of ['_write', '_writev'])
    wrap(net.Socket.prototype, name, (proceed, args, socket) => {
      const stream = streamOf(socket as net.Socket);
      if (!stream) return proceed(...args);
      const chunks = (
        name === '_write' ? [{ chunk: args[0], encoding: args[1] }] : args[0]
      ) as Chunk[];
      const done = args.at(-1) as Call;
      let released: string;
      try {
        released = chunks
          .map(textOf)
          .filter(Boolean)
          .map((text) => stream.write(text))
          .join('');
      } catch (error) {
        return done(error);
      }
      if (!orders.isGuarded) return proceed(...args);
      return released ? plainWrite.call(socket, released, 'latin1', done) : done();
    });
}

/** The path of a socket must be short, which that of a private copy is not. */
function newSocketFile(): string {
  const file = join(TEMPORARY, `socket-${process.pid}-${process.hrtime()[1]}-${socketFiles++}`);
  if (process.platform === 'win32') return `\\\\?\\pipe\\${file}`;
  noteMade({ temporary: file });
  return file;
}

/** A server that does nothing, and says to each request that it was done. */
function pretendingServer(): string {
  const path = newSocketFile();
  const answer = (socket: net.Socket): void => {
    socket
      .on('error', () => undefined)
      .on('data', (data) => {
        if (/^[A-Z]+ \S+ HTTP\//.test(data.toString('latin1')) && pretends())
          socket.write(PRETENDED_REPLY);
      });
    socket.unref();
  };
  net.createServer(answer).listen(path).unref();
  return path;
}

const isOnlyPretended = (server?: string): boolean =>
  server !== undefined && orders.pretends && isFirstOfItsTest() && !mayConnect(server);

function withPath(args: unknown[], path: string): unknown[] {
  const given = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  const options = typeof given[0] === 'object' ? given[0] : {};
  return [{ ...options, path }, ...given.filter((each) => typeof each === 'function')];
}

function guardConnections(): void {
  wrap(net.Socket.prototype, 'connect', (proceed, args, self) => {
    const [socket, address] = [self as net.Socket, addressIn(args)];
    const server = foreignName(address, 'tcp');
    streams.delete(socket);
    servers.delete(socket);
    if (isOnlyPretended(server)) return proceed(...withPath(args, pretendingServer()));
    if (server !== undefined) {
      if (!mayConnect(server)) new Conversation(server).refuse(`connect to ${server}`);
      servers.set(socket, server);
    }
    const { path } = address;
    const used = path && !isFileless(path) ? pathFor(path, 'read') : path;
    return used && used !== path ? proceed(...withPath(args, used)) : proceed(...args);
  });
  wrap(tls, 'connect', (proceed, args) => {
    const isNew = !(addressIn(args) as { socket?: unknown }).socket;
    if (!orders.pretends || !isNew || !isOnlyPretended(foreignName(addressIn(args), 'tcp')))
      return proceed(...args);
    const socket = net.connect(pretendingServer(), () => socket.emit('secureConnect'));
    if (typeof args.at(-1) === 'function') socket.once('secureConnect', args.at(-1) as Call);
    return socket;
  });
}

function noteServer(server: net.Server | dgram.Socket, protocol: 'tcp' | 'udp'): void {
  const bound = server.address();
  if (!bound) return;
  const file = (path: string): string => (isFileless(path) ? path : new View().resolve(path));
  const address = typeof bound === 'string' ? file(bound) : `${protocol} ${bound.port}`;
  noteMade({ address, isOpen: true });
  server.once('close', () => noteMade({ address, isOpen: false }));
}

/** In place of a socket among the user's files, the view gets a link to one of the run's own. */
function socketFileFor(path: string): string {
  const used = pathFor(path, 'make');
  if (used === path || isOwnFile(used)) return path;
  const own = newSocketFile();
  try {
    plain.symlinkSync(own, used);
    return own;
  } catch {
    // The name is taken or its folder is missing, which `listen` will find too.
    return used;
  }
}

function watchServers(): void {
  wrap(net.Server.prototype, 'listen', (proceed, args, self) => {
    const [server, { path, port }] = [self as net.Server, addressIn(args)];
    if (path ?? Number(port)) noteShared();
    const used = path && !isFileless(path) ? socketFileFor(path) : path;
    const result = used && used !== path ? proceed(...withPath(args, used)) : proceed(...args);
    if (path && used !== path) server.once('close', () => discard(pathFor(path, 'clear')));
    // The port may be known at once, or only when the server is listening.
    if (server.listening) noteServer(server, 'tcp');
    else server.prependOnceListener('listening', () => noteServer(server, 'tcp'));
    return result;
  });
  wrap(dgram.Socket.prototype, 'bind', (proceed, args, self) => {
    const socket = self as dgram.Socket;
    if (Number(addressIn(args).port)) noteShared();
    socket.prependOnceListener('listening', () => noteServer(socket, 'udp'));
    return proceed(...args);
  });
}

function guardDatagrams(): void {
  const peers = new WeakMap<object, { host?: string; port: number }>();
  const peerIn = (args: unknown[]): { host?: string; port: number } | undefined => {
    const port = args.findLast((each) => Number(each) > 0 && typeof each !== 'object');
    const host = args.findLast((each) => typeof each === 'string' && each !== port);
    return port === undefined ? undefined : { host: host as string, port: Number(port) };
  };
  wrap(dgram.Socket.prototype, 'connect', (proceed, args, self) => {
    peers.set(self as object, peerIn(args) ?? { port: 0 });
    return proceed(...args);
  });
  wrap(dgram.Socket.prototype, 'send', (proceed, args, self) => {
    const peer = peers.get(self as object) ?? peerIn(args.slice(1));
    const server = peer && foreignName(peer, 'udp');
    const parts = [args[0]].flat().map((part) => Buffer.from(part as string).toString('latin1'));
    if (server !== undefined) new Conversation(server).say(parts.join(''));
    return proceed(...args);
  });
}

export function guardServers(): void {
  watchServers();
  guardConnections();
  guardWrites();
  guardHttp2(serverOf);
  guardDatagrams();
}
