// A fault may connect only where the real code did, or to a port that the run itself opened.
import { Buffer } from 'node:buffer';
import dgram from 'node:dgram';
import net from 'node:net';
import { statOf } from '../plain.js';
import { wrap } from '../wrap.js';
import { locateFolder } from './changes.js';
import * as journal from './journal.js';
import { permit, wasDoneAlike } from './record.js';
import { noteShared } from './sharing.js';

interface Address {
  path?: string | null;
  host?: string;
  port?: number | string;
}

const THIS_MACHINE = /^(localhost|(::ffff:)?127\.[\d.]+|0\.0\.0\.0|::1?|.*\.localhost)$/;
const CHANGING_REQUEST = /^(POST|PUT|PATCH|DELETE) ([^\s?]+)\S* HTTP\//;
const HEAD_BYTES = 2000;

/** `net.connect` hands on its arguments as a list that it has already sorted out. */
function addressIn(args: unknown[]): Address {
  const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  if (typeof first === 'object' && first) return first;
  if (typeof first === 'string' && Number.isNaN(Number(first))) return { path: first };
  return { port: Number(first), host: typeof second === 'string' ? second : undefined };
}

/** A named pipe and an abstract socket have no file to look for. */
function isForeignSocket(path: string): boolean {
  if (path.startsWith('\0') || path.startsWith('\\\\')) return true;
  const file = locateFolder(path);
  return statOf(file) !== undefined && !journal.isFresh(file);
}

/** `undefined` for a server that the run itself opened. */
function foreignName({ path, host = 'localhost', port }: Address): string | undefined {
  if (path) return isForeignSocket(path) ? path : undefined;
  const isOwn = THIS_MACHINE.test(host) && journal.isOwnPort(Number(port));
  return isOwn ? undefined : journal.withoutFreshNames(`${host}:${Number(port)}`);
}

function permitConnection(name: string): void {
  // Jest asks Watchman for the project's files.
  if (!name.includes('watchman')) noteShared();
  permit('connect', name, `connect to ${name}`, wasDoneAlike('connect', name));
}

/** That the real code reads from a server is no leave to delete from it. */
function guardRequests(socket: net.Socket, name: string): void {
  wrap(socket, 'write', (proceed, args) => {
    const [chunk] = args;
    const head = Buffer.isBuffer(chunk) ? chunk.toString('latin1', 0, HEAD_BYTES) : chunk;
    const [, method, path] = CHANGING_REQUEST.exec(typeof head === 'string' ? head : '') ?? [];
    if (method === undefined) return proceed(...args);
    const request = `${method} ${name}${path ?? ''}`;
    try {
      permit('send', request, `send ${request}`, wasDoneAlike('send', request));
    } catch (error) {
      socket.destroy(error as Error);
      return false;
    }
    return proceed(...args);
  });
}

/** The port may be known at once, or only when the server is listening. */
function noteAddress(server: net.Server | dgram.Socket): void {
  const address = server.address();
  if (typeof address !== 'string') journal.add({ port: address?.port ?? 0 });
  else if (statOf(address)) journal.add({ created: locateFolder(address) });
}

export function guardNetwork(): void {
  wrap(net.Server.prototype, 'listen', (proceed, args, self) => {
    const server = self as net.Server;
    const { path, port } = addressIn(args);
    if (path ?? Number(port)) noteShared();
    const result = proceed(...args);
    if (server.listening) noteAddress(server);
    else server.prependOnceListener('listening', () => noteAddress(server));
    return result;
  });
  wrap(net.Socket.prototype, 'connect', (proceed, args, socket) => {
    const name = foreignName(addressIn(args));
    if (name === undefined) return proceed(...args);
    permitConnection(name);
    const result = proceed(...args);
    // Only now, because `connect` puts the socket's `write` back.
    guardRequests(socket as net.Socket, name);
    return result;
  });
  wrap(dgram.Socket.prototype, 'bind', (proceed, args, self) => {
    const socket = self as dgram.Socket;
    if (Number(addressIn(args).port)) noteShared();
    socket.prependOnceListener('listening', () => noteAddress(socket));
    return proceed(...args);
  });
  for (const method of ['send', 'connect'])
    wrap(dgram.Socket.prototype, method, (proceed, args) => {
      const tail = args.slice(method === 'send' ? 1 : 0).reverse();
      const port = tail.find((each) => typeof each === 'number');
      const host = tail.find((each) => typeof each === 'string');
      const name = port === undefined ? undefined : foreignName({ host, port });
      if (name !== undefined) permitConnection(name);
      return proceed(...args);
    });
}
