// A call with a made-up input reaches no file, program or server, not even a private copy or one of the run's own.
import { AsyncLocalStorage } from 'node:async_hooks';
import dgram from 'node:dgram';
import dns from 'node:dns';
import net from 'node:net';
import { wrap, type Call } from '../wrap.js';

export interface Seal {
  /** The call has tried to get out, so its result is not the real one. */
  isBroken: boolean;
}

/** A timer that a call has left stays sealed after the search. */
const ofCallback = new AsyncLocalStorage<Seal>();
/** This one holds for all code, since a pool may do a call's work in a callback of its own. */
let ofSearch: Seal | undefined;
let isUp = false;

export function refuseIfSealed(): void {
  const seal = ofCallback.getStore() ?? ofSearch;
  if (!seal) return;
  seal.isBroken = true;
  const message = 'automation-coverage-mcp lets a made-up input reach nothing outside its process';
  throw Object.assign(new Error(message), { code: 'EACCES' });
}

export function underSeal<Result>(seal: Seal, work: () => Result): Result {
  ofSearch &&= seal;
  return ofCallback.run(seal, work);
}

/** The other ways out ask `refuseIfSealed` themselves, since a module may hold on to their functions. */
function putUp(realm: typeof globalThis): void {
  const resolvers = [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype];
  const lookups = (owner: object): string[] =>
    Object.getOwnPropertyNames(owner).filter((name) => /^(lookup|resolve|reverse)/.test(name));
  const ways: [object, string[]][] = [[realm.process, ['exit', 'abort', 'kill', 'chdir']]];
  if (!isUp) {
    ways.push([net.Socket.prototype, ['connect']], [net.Server.prototype, ['listen']]);
    ways.push([dgram.Socket.prototype, ['bind', 'connect', 'send']]);
    ways.push(...resolvers.map((owner): [object, string[]] => [owner, lookups(owner)]));
    wrap(net.Socket.prototype, '_writeGeneric', (proceed, args, socket) => {
      try {
        if (!Reflect.has(socket as object, '_isStdio')) refuseIfSealed();
      } catch (error) {
        return (args[3] as Call)(error);
      }
      return proceed(...args);
    });
  }
  for (const [owner, names] of ways)
    for (const name of names)
      wrap(owner, name, (proceed, args) => (refuseIfSealed(), proceed(...args)));
  isUp = true;
}

/** What the calls print is dropped, and so is what they add to the prototype of all objects. */
export async function whileSealed(
  realm: typeof globalThis,
  work: () => Promise<void>,
): Promise<void> {
  putUp(realm);
  const [{ console }, { prototype }] = [realm, realm.Object];
  const keys = new Set(Reflect.ownKeys(prototype));
  ofSearch = { isBroken: false };
  Reflect.set(realm, 'console', new Proxy({}, { get: () => () => undefined }));
  try {
    await work();
  } finally {
    ofSearch = undefined;
    Reflect.set(realm, 'console', console);
    for (const key of Reflect.ownKeys(prototype))
      if (!keys.has(key)) Reflect.deleteProperty(prototype, key);
  }
}
