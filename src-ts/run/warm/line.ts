// The two files of lines through which a loaded test file and the engine talk. crates/verify/src/warm/session.rs is
// the other end.
import timers from 'node:timers/promises';
import type { Event } from '../events.js';
import { Ledger } from '../ledger.js';
import { orders } from '../orders.js';
import { join, plain } from '../plain.js';
import { now } from '../timers.js';
import type { Watch } from '../watch/watcher.js';

export interface Pass {
  fault: number | null;
  /** By their place in the file. */
  tests: number[];
  /** The test file and the project's modules are evaluated anew first. */
  reloads: boolean;
  /** As in the orders, in whose place these stand until the next reload. */
  served: Record<string, string>;
  patienceMs: number;
  /** A test that passes more points than this is in a runaway loop. */
  mostSteps: number;
  watch: Watch | null;
}

// Taken before any test can put fake timers in their place.
const { setTimeout } = timers;
/** The engine mostly answers at once, and a timer would cost more than a pass does. */
const EAGER_MS = 3;
const NAP = new Int32Array(new SharedArrayBuffer(4));

export class Line {
  readonly own: Ledger<Event>;
  private readonly asked: Ledger<Pass | 'end'>;

  private constructor(stem: string) {
    this.own = new Ledger(`${stem}.events`);
    this.asked = new Ledger(`${stem}.passes`);
  }

  /** None where the run is not warm, or where another project of the runner has this file already. */
  static open(file: string): Line | undefined {
    if (orders.warm === null) return undefined;
    const stem = join(orders.warm.folder, String(orders.tests.indexOf(file)));
    try {
      plain.closeSync(plain.openSync(`${stem}.events`, 'wx'));
    } catch {
      return undefined;
    }
    return new Line(stem);
  }

  /** `undefined` where there is none. */
  async nextPass(): Promise<Pass | undefined> {
    const since = now();
    let [asked] = this.asked.news();
    while (!asked) {
      if (now() - since < EAGER_MS) Atomics.wait(NAP, 0, 0, 0.1);
      else await setTimeout(2);
      [asked] = this.asked.news();
    }
    return asked === 'end' ? undefined : asked;
  }

  /** Tells of a file's first run in a browser, and then of each pass that the engine asks for. */
  async answerFromABrowser(
    first: Event[],
    answer: (pass: Pass) => Promise<Event[]>,
    millis?: number,
  ): Promise<void> {
    let events = first;
    for (;;) {
      events.forEach((event) => this.own.add(event));
      this.own.add({
        event: 'ready',
        canReload: true,
        isVoid: false,
        hasRoom: false,
        isInBrowser: true,
        millis,
      });
      const pass = await this.nextPass();
      if (!pass) return;
      events = await answer(pass);
    }
  }
}
