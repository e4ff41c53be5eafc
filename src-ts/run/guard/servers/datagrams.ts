// A datagram is a conversation of one message.
import { Buffer } from 'node:buffer';
import dgram from 'node:dgram';
import { wrap } from '../../wrap.js';
import { foreignName } from './addresses.js';
import { Conversation } from './conversation.js';

export function guardDatagrams(): void {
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
