// What one connection to a server of the user's may be sent. Texts hold one byte in each character.
import { attempt, isFirstOfItsTest, pretends, type Step } from '../acts.js';
import { stop, withoutSecrets } from '../stop.js';
import { withoutOwnValues } from '../values.js';

export interface Request {
  method: string;
  target: string;
  headers: [name: string, value: string][];
  body: string;
}

const READS = ['GET', 'HEAD', 'OPTIONS'];
/** These follow from the body or from the clock. */
const DERIVED = /^(content-length|transfer-encoding|connection|date|grpc-timeout)$/;
/** The proofs of a password, which answer a challenge that the server makes anew for each connection. */
const PROOFS = /c=[\w+/=]+,r=[^,]+,p=[\w+/=]+|(?<=^p\0\0\0\()md5[\da-f]{32}/g;
/** In PostgreSQL's replies, the letter that starts a message comes straight after the last value. */
const MESSAGE_START = /[A-Z]\0\0/g;

export const headerOf = ({ headers }: Request, name: string): string =>
  headers.find(([each]) => each === name)?.[1] ?? '';

function isRead(request: Request): boolean {
  const namesAnother =
    request.headers.some(([name]) => /^x-(http-)?method/.test(name)) ||
    /[?&]_method=/.test(request.target);
  return READS.includes(request.method) && request.body === '' && !namesAnother;
}

function textOf(request: Request): string {
  const { method, target, headers, body } = request;
  const lines = headers.filter(([name]) => !DERIVED.test(name)).map((pair) => pair.join(': '));
  const text = [`${method} ${target}`, ...lines, '', body].join('\n');
  const [, boundary] = /boundary="?([^";]+)/.exec(headerOf(request, 'content-type')) ?? [];
  return boundary ? text.replaceAll(boundary, '<boundary>') : text;
}

export class Conversation {
  private last?: Step;

  constructor(readonly server: string) {}

  refuse(act: string): never {
    return stop(withoutSecrets(act), {
      server: withoutOwnValues(this.server),
      canPretend: isFirstOfItsTest(),
    });
  }

  /** Throws unless the request is a read, or one that the real code sent. False where it is only pretended. */
  request(request: Request): boolean {
    this.last = undefined;
    if (isRead(request)) return true;
    const { method, target } = request;
    const channel = withoutOwnValues(this.server);
    const namesItsOwn = withoutOwnValues(target)
      .replace(/<own-(time|port)>/g, '')
      .includes('<own-');
    const standsAlone = method === 'PUT' || namesItsOwn;
    this.last = attempt({ on: 'server', channel, text: textOf(request), standsAlone });
    if (this.last || pretends()) return this.last !== undefined;
    return this.refuse(`send ${method} ${this.server}${target.replace(/\?.*/, '')}`);
  }

  /** Throws unless the real conversation went on in this way. */
  say(text: string): void {
    const [channel, follows] = [withoutOwnValues(this.server), this.last];
    const said = text.replace(PROOFS, '<proof>');
    this.last =
      attempt({ on: 'server', channel, text: said, follows }) ??
      this.refuse(`send other data to ${this.server}`);
  }

  hear(text: string): void {
    this.last?.hear(text.replace(MESSAGE_START, '\0'));
  }
}
