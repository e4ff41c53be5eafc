// Notes the servers that the run opens itself, and keeps their sockets out of the user's folders.
import dgram from 'node:dgram';
import net from 'node:net';
import { discard } from '../../discard.js';
import { dirname, join, plain, realPath } from '../../plain.js';
import { wrap, type Call } from '../../wrap.js';
import { pathFor } from '../files/private.js';
import { View } from '../files/view.js';
import { isOwnFile, noteMade, TEMPORARY } from '../made.js';
import { noteShared } from '../sharing.js';
import { addressIn, isFileless, withPath } from './addresses.js';

const plainListen = Reflect.get(net.Server.prototype, 'listen') as Call;
let socketFiles = 0;

/** Finds that out by taking the port for a moment, since a connection would reach its server. */
export function isPortFree(port: number): boolean {
  const probe = net.createServer().on('error', () => undefined);
  plainListen.call(probe, { port, exclusive: true });
  const isFree = probe.listening;
  probe.close();
  return isFree;
}

/** The path of a socket must be short, which that of a private copy is not. */
export function newSocketFile(): string {
  const file = join(TEMPORARY, `socket-${process.pid}-${process.hrtime()[1]}-${socketFiles++}`);
  if (process.platform === 'win32') return `\\\\?\\pipe\\${file}`;
  noteMade({ temporary: file });
  return file;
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
  if (used === path || (isOwnFile(used) && realPath(dirname(path)) === dirname(used))) return path;
  const own = newSocketFile();
  try {
    plain.symlinkSync(own, used);
    return own;
  } catch {
    // The name is taken or its folder is missing, which `listen` will find too.
    return used;
  }
}

export function watchServers(): void {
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
