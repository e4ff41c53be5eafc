// A guarded run connects to its own servers, to disposable ones, and where the real code did.
import dns from 'node:dns';
import net from 'node:net';
import { loadBeside } from '../../../home.js';
import { orders } from '../../orders.js';
import { wrap, type Call } from '../../wrap.js';
import { isFirstOfItsTest, pretends } from '../acts.js';
import { pathFor } from '../files/private.js';
import {
  addressIn,
  foreignName,
  isFileless,
  isThisMachine,
  mayConnect,
  withPath,
  type Address,
} from './addresses.js';
import { Conversation } from './conversation.js';
import { PRETENDED_REPLY } from './http1.js';
import { guardHttp2 } from './http2.js';
import { isPortFree, newSocketFile } from './listening.js';
import { noteConnection } from './writing.js';

const { lookup } = dns;
const nextTick = process.nextTick.bind(process);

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

/** Where no server is there, the connection fails as it would without us, and that is no stop. */
function failToConnect(
  socket: net.Socket,
  { path, host = '', port }: Address,
  server: string,
): net.Socket {
  const refuse = (): never => new Conversation(server).refuse(`connect to ${server}`);
  if (path || (isThisMachine(host) ? !isPortFree(Number(port)) : net.isIP(host))) refuse();
  const fail = (error: Error | null): void => {
    try {
      socket.destroy(error ?? refuse());
    } catch (stop) {
      socket.destroy(stop as Error);
    }
  };
  const refusal = { code: 'ECONNREFUSED', syscall: 'connect', address: host, port };
  if (isThisMachine(host))
    nextTick(fail, Object.assign(new Error(`connect ECONNREFUSED ${server}`), refusal));
  else lookup(host, fail);
  return Object.assign(socket, { connecting: true });
}

export function guardConnections(): void {
  wrap(net.Socket.prototype, 'connect', (proceed, args, self) => {
    const [socket, address] = [self as net.Socket, addressIn(args)];
    // msw and nock take over such a socket, and open another for what they let through.
    const isMocked = Object.hasOwn(socket, '_writeGeneric');
    const server = foreignName(address, 'tcp', isMocked);
    if (server !== undefined) guardHttp2();
    if (isMocked) {
      noteConnection(socket, server);
      return proceed(...args);
    }
    noteConnection(socket, isOnlyPretended(server) ? undefined : server);
    if (isOnlyPretended(server)) return proceed(...withPath(args, pretendingServer()));
    if (server !== undefined && !mayConnect(server)) return failToConnect(socket, address, server);
    const { path } = address;
    const used = path && !isFileless(path) ? pathFor(path, 'read') : path;
    return used && used !== path ? proceed(...withPath(args, used)) : proceed(...args);
  });
  if (orders.pretends) pretendToSecure();
}

/** The pretending server has no certificate. */
function pretendToSecure(): void {
  wrap(loadBeside('node:tls') as object, 'connect', (proceed, args) => {
    const isNew = !(addressIn(args) as { socket?: unknown }).socket;
    if (!isNew || !isOnlyPretended(foreignName(addressIn(args), 'tcp'))) return proceed(...args);
    const socket = net.connect(pretendingServer(), () => socket.emit('secureConnect'));
    if (typeof args.at(-1) === 'function') socket.once('secureConnect', args.at(-1) as Call);
    return socket;
  });
}
