// A verification that has run out of time can answer with a cursor and keep its test runner, for the call
// that goes on from that cursor. Only a server does so, since it would keep a script from ending.

/** An operation that waits, with its runner still up. */
export interface Paused {
  /** Ends it. The promise is kept once its processes are gone. */
  end(): Promise<unknown>;
}

const IDLE_MS = 120_000;

/** Only the time may differ from one page to the next. */
function keyOf(args: object): string {
  const entries = Object.entries(args).filter(([name]) => name !== 'timeoutMs');
  return JSON.stringify(entries.sort(([one], [other]) => one.localeCompare(other)));
}

/** There is room for one, so that two runs of the same tests never overlap. */
export class Lingering<Operation extends Paused> {
  private waiting?: { key: string; operation: Operation; timer: NodeJS.Timeout };
  private ending: Promise<unknown> = Promise.resolve();

  /** `args` are those of the call that will go on with it. */
  keep(args: object, operation: Operation): void {
    void this.end();
    this.waiting = {
      key: keyOf(args),
      operation,
      timer: setTimeout(() => void this.end(), IDLE_MS),
    };
  }

  /** The operation that these arguments go on with. Any other is ended. */
  async take(args: object): Promise<Operation | undefined> {
    const { waiting } = this;
    if (waiting?.key !== keyOf(args)) {
      await this.end();
      return undefined;
    }
    clearTimeout(waiting.timer);
    this.waiting = undefined;
    return waiting.operation;
  }

  end(): Promise<unknown> {
    const { waiting } = this;
    this.waiting = undefined;
    clearTimeout(waiting?.timer);
    if (waiting) this.ending = waiting.operation.end();
    return this.ending;
  }
}
