// What one connection to a server of the user's may be sent. Texts hold one byte in each character.
import { attempt, isFirstOfItsTest, pretends } from '../acts.js';
import { onFrom, type Kind } from '../precedents.js';
import { isCleaningUp } from '../scope.js';
import { Step } from '../step.js';
import { stop, tellOfStop, withoutSecrets, type Circumstances } from '../stop.js';
import { withoutOwnValues } from '../values.js';

/** The bytes of one connection, read in its protocol. */
export interface Stream {
  /** Gives what may be sent now. It throws where the connection has to end. */
  write(text: string): string;
  hear(text: string): void;
}

export interface Request {
  method: string;
  target: string;
  headers: [name: string, value: string][];
  body: string;
}

const READS = ['GET', 'HEAD', 'OPTIONS'];
/** These follow from the body or from the clock. */
const DERIVED = /^(content-length|transfer-encoding|connection|date|grpc-timeout)$/;

export const headerOf = ({ headers }: Request, name: string): string =>
  headers.find(([each]) => each === name)?.[1] ?? '';

export function isRead(request: Request): boolean {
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

/** The servers and paths to which this run has sent a `PUT`. */
const put = new Set<string>();

export class Conversation {
  private last?: Step;
  /** The step that the next reply belongs to. */
  private answered?: Step;
  /** It has rolled back where the real code did not. */
  private isOffCourse = false;
  private isInTransaction = false;
  private readonly channel: string;

  constructor(readonly server: string) {
    this.channel = withoutOwnValues(server);
  }

  private circumstances(): Circumstances {
    return { server: this.channel, canPretend: isFirstOfItsTest() };
  }

  refuse(act: string): never {
    return stop(withoutSecrets(act), this.circumstances());
  }

  /** Throws unless the request is a read, or one that the real code sent. False where it is only pretended. */
  request(request: Request): boolean {
    this.answered = undefined;
    if (isRead(request)) return true;
    const [{ method, target }, { channel }] = [request, this];
    // A second `PUT` to a path may be putting back what was there.
    const standsAlone = method === 'PUT' && put.has(channel + target);
    this.answered = attempt({ on: 'server', channel, text: textOf(request), standsAlone });
    if (this.answered && method === 'PUT') put.add(channel + target);
    if (this.answered || pretends()) return this.answered !== undefined;
    return this.refuse(`send ${method} ${this.server}${target.replace(/\?.*/, '')}`);
  }

  private goesOn(text: string, kind?: Kind): boolean {
    this.answered = attempt({
      on: 'server',
      channel: this.channel,
      text,
      kind,
      follows: this.last,
      mustUndo: this.isOffCourse,
    });
    this.last = this.answered ?? this.last;
    return this.answered !== undefined;
  }

  /** Throws unless the real conversation went on in this way. */
  say(text: string, kind?: Kind): void {
    if (!this.goesOn(text, kind)) this.refuse(`send other data to ${this.server}`);
  }

  /** Whether a statement may go to a database: one that only reads, or the next of the real conversation. */
  state(text: string, kind: Kind, isRollback = false): boolean {
    const isReal = this.goesOn(text, kind);
    if (isReal && kind !== 'read' && kind !== 'row')
      this.isInTransaction =
        kind !== 'end' && (this.isInTransaction || /\b(begin|start)\b/i.test(text));
    this.isOffCourse &&= !(isReal && kind !== 'read' && isCleaningUp());
    if (isReal || kind === 'read') return true;
    if (!isRollback) tellOfStop(`send another statement to ${this.server}`, this.circumstances());
    else if (this.isInTransaction) this.leaveTransaction();
    return isRollback;
  }

  /** What the real code did in the rest of its transaction must not be done outside one. */
  private leaveTransaction(): void {
    const ends = (this.last?.acts ?? []).flatMap((last) => {
      const next = [...onFrom(last)].slice(1).find(({ kind }) => kind !== 'read' && kind !== 'row');
      return next?.kind === 'end' ? next : [];
    });
    [this.last, this.isOffCourse, this.isInTransaction] = [new Step(ends), true, false];
  }

  hear(text: string): void {
    this.answered?.hear(text);
  }
}
