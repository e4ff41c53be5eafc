// Tells the servers that this run has opened from those that may keep the user's data.
import { orders } from '../../orders.js';
import { statOf } from '../../plain.js';
import { noteServer } from '../../reads.js';
import { View } from '../files/view.js';
import { isOwnFile, made } from '../made.js';
import { noteShared } from '../sharing.js';
import { notePrecedent, precedents } from '../precedents.js';
import { withoutOwnValues } from '../values.js';

export interface Address {
  path?: string | null;
  host?: string;
  port?: number | string;
}

const THIS_MACHINE = /^(localhost|(::ffff:)?127\.[\d.]+|0\.0\.0\.0|::1?|.*\.localhost|)$/;
export const isThisMachine = (host: string): boolean => THIS_MACHINE.test(host);
const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '').toLowerCase();

/** `net.connect` hands on its arguments as a list that it has already sorted out. */
export function addressIn(args: unknown[]): Address {
  const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  if (typeof first === 'object' && first) return first;
  if (typeof first === 'string' && Number.isNaN(Number(first))) return { path: first };
  return { port: Number(first), host: typeof second === 'string' ? second : undefined };
}

/** A named pipe and an abstract socket have no file. */
export const isFileless = (path: string): boolean =>
  path.startsWith('\0') || path.startsWith('\\\\');

/** `server` is a path, or a host and a port. All names of this machine count as one. */
export function isDisposable(server: string): boolean {
  const split = (text: string): string[] => /^(.*):(\d+|\*)$/.exec(text)?.slice(1) ?? [text];
  const hostOf = (name: string): string =>
    isThisMachine(withoutBrackets(name)) ? 'localhost' : withoutBrackets(name);
  const [host = '', port] = split(server);
  return orders.disposable
    .map(split)
    .some(([each = '', its]) => hostOf(each) === hostOf(host) && (its === '*' || its === port));
}

/** Playwright asks these ports whether the servers that it has started are up. */
export const awaitedPorts = new Set<number>();

export function isOwnServer({ path, host = '', port }: Address, protocol: 'tcp' | 'udp'): boolean {
  const { addresses } = made();
  if (isThisMachine(host) && awaitedPorts.has(Number(port))) return true;
  if (!path) return isThisMachine(host) && addresses.get(`${protocol} ${Number(port)}`) === true;
  if (isFileless(path)) return addresses.get(path) === true;
  const view = new View();
  const file = view.resolve(path);
  // A socket that a program has made in a folder of the run may still lead to the user's server.
  return addresses.get(file) === true || (!statOf(view.locate(file)) && !isOwnFile(file));
}

/** The name under which the server could be listed as `disposable`. There is none where anything may be sent. */
export function foreignName(
  address: Address,
  protocol: 'tcp' | 'udp',
  isMocked = false,
): string | undefined {
  if (isOwnServer(address, protocol)) return undefined;
  const { path, host, port } = address;
  const known = host?.includes(':') ? `[${host}]` : host;
  const name = path || `${known || 'localhost'}:${Number(port)}`;
  // Jest asks Watchman for the project's files.
  if (path?.includes('watchman')) return undefined;
  noteShared();
  if (!isMocked) noteServer();
  return isDisposable(name) ? undefined : name;
}

/** A guarded run connects only where the real code did. */
export function mayConnect(server: string): boolean {
  const name = withoutOwnValues(server);
  if (precedents().servers.has(name)) return true;
  if (!orders.isGuarded) notePrecedent({ connected: name });
  return !orders.isGuarded;
}

/** The arguments of `connect` or `listen`, for a socket at `path`. */
export function withPath(args: unknown[], path: string): unknown[] {
  const given = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  const options = typeof given[0] === 'object' ? given[0] : {};
  return [{ ...options, path }, ...given.filter((each) => typeof each === 'function')];
}
