// The guard of a page. A request to one of the run's own servers goes through, since that server is guarded itself.
// Any other is held to the rule for Node's own requests.
import { Buffer } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { orders } from '../orders.js';
import { notePrecedent } from '../guard/precedents.js';
import { foreignName, isThisMachine, mayConnect } from '../guard/servers/addresses.js';
import { Conversation, isRead, type Request } from '../guard/servers/conversation.js';
import { isPortFree } from '../guard/servers/listening.js';
import { withoutOwnValues } from '../guard/values.js';

/** A request as Chromium describes it. */
export interface PageRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  hasPostData?: boolean;
  postDataEntries?: { bytes?: string }[];
}

export type Ruling = 'send' | 'refuse' | 'pretend';

export function addressOf(url: string): { host: string; port: number } {
  const { hostname, port, protocol } = new URL(url);
  const usual = ['https:', 'wss:'].includes(protocol) ? 443 : 80;
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || usual };
}

/** Chromium does not show the bytes of a file or a stream, so those are like no other. */
export function bodyOf({ hasPostData, postDataEntries = [{}] }: PageRequest): string {
  const textOf = ({ bytes }: { bytes?: string }): string =>
    bytes === undefined ? randomUUID() : Buffer.from(bytes, 'base64').toString('latin1');
  return hasPostData ? postDataEntries.map(textOf).join('') : '';
}

function ruled(work: () => boolean): Ruling {
  try {
    return work() ? 'send' : 'pretend';
  } catch {
    // The guard has told of its stop.
    return 'refuse';
  }
}

export function ruleOn(given: PageRequest): Ruling {
  if (!/^https?:/.test(given.url)) return 'send';
  const [address, { pathname, search }] = [addressOf(given.url), new URL(given.url)];
  const server = foreignName(address, 'tcp', true);
  if (server === undefined) return 'send';
  // The app's own backend may still be starting.
  if (isThisMachine(address.host) && isPortFree(address.port)) return 'refuse';
  foreignName(address, 'tcp');
  const request: Request = {
    method: given.method,
    target: pathname + search,
    headers: Object.entries(given.headers).map(([name, value]) => [name.toLowerCase(), value]),
    body: bodyOf(given),
  };
  // Most pages read a font or a picture from somewhere, and that should not cost a second start of the app.
  if (orders.fault === null && isRead(request))
    notePrecedent({ connected: withoutOwnValues(server) });
  const conversation = new Conversation(server);
  return ruled(() => {
    if (!mayConnect(server) && isRead(request)) conversation.refuse(`connect to ${server}`);
    return conversation.request(request);
  });
}

const sockets = new Map<string, Conversation>();

export function maySend(socket: string, data: string): boolean {
  const server = foreignName(addressOf(socket), 'tcp');
  if (server === undefined) return true;
  const conversation = sockets.get(socket) ?? new Conversation(server);
  sockets.set(socket, conversation);
  return ruled(() => (conversation.say(data), true)) === 'send';
}
