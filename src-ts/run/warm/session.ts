// One test file that stays loaded. After its first run it makes the passes that the engine asks for, each
// with some of its tests and at most one fault. crates/verify/src/warm/session.rs is the other end.
import timers from 'node:timers/promises';
import { alsoTell, tell, tellOnly, withShortTitle, type Event, type Result } from '../events.js';
import type { Ledger } from '../ledger.js';
import { orders } from '../orders.js';
import { serveInstead } from '../serving.js';
import { now } from '../timers.js';
import { watcher } from '../watch/watcher.js';
import { beforeFirstPass } from './arming.js';
import { Line, type Pass } from './line.js';
import { hasRoomForACopy } from './room.js';

// Taken before any test can put fake timers in their place.
const { setImmediate } = timers;

export class Session {
  /** The one that the points of this thread belong to. */
  static current: Session | undefined;

  /** The points that this thread reached outside any session, as Mocha does while it loads its files. */
  static readonly unowned = new Set<number>();

  static readonly beforeEachPass: ((session: Session) => void)[] = [];

  isArmed = false;
  /** Absent during the first run. */
  pass: Pass | undefined;
  passBegan = 0;
  /** A test has failed in a way that settles the fault, so the others need not run. */
  isSettled = false;
  /** The titles of the tests that asserted something in the first run. */
  readonly asserting = new Set<string>();
  private readonly own: Ledger<Event>;
  private readonly reached = new Set<number>();
  private steps = 0;
  private startedAt = now();
  private isRunaway = false;
  private isVoid = false;

  private constructor(
    readonly file: string,
    private readonly line: Line,
  ) {
    this.own = line.own;
    this.enter();
  }

  /** From now on the first run is in this file. */
  enter(): void {
    alsoTell(this.own);
    this.startedAt = now();
  }

  static open(file: string): Session | undefined {
    const line = Line.open(file);
    return line && (Session.current = new Session(file, line));
  }

  /** Counts a point. True where it is a switch that this test has not met before. */
  step(point: number, isSwitch: boolean): boolean {
    this.steps += 1;
    if (this.pass && this.steps > this.pass.mostSteps) {
      this.isRunaway = true;
      throw new Error('automation-coverage-mcp ended a loop that a fault keeps running');
    }
    return isSwitch && !this.reached.has(point) && Boolean(this.reached.add(point));
  }

  /** Tells what was reached since the last call: by a test, or else by a hook or as the file loaded. */
  account(test?: { place: number; title: string }): void {
    const [points, steps, millis] = [[...this.reached], this.steps, now() - this.startedAt];
    if (test ?? steps + points.length > 0)
      this.own.add(withShortTitle({ event: 'spent', ...test, points, steps, millis }));
    if (this.pass?.watch && watcher.account(this.reached, test?.place)) this.isSettled = true;
    this.reached.clear();
    this.steps = 0;
    this.startedAt = now();
  }

  /** The pass under way says nothing of its fault. */
  voidPass(): void {
    this.isVoid = true;
  }

  /** The runner has its own way to tell of the first run. */
  tellOwn(event: Event): void {
    this.own.add(event);
  }

  /** The result of a test or a hook. The code may have swallowed the error that ended its loop. */
  tellResult(result: Result): void {
    const error = { name: '', message: 'It did not end', stack: '', isTimeout: true };
    const told: Result = this.isRunaway ? { ...result, status: 'failed', error } : result;
    if (this.isRunaway) tell({ event: 'hung' });
    this.own.add(withShortTitle({ event: 'result', ...told }));
    this.isSettled ||= this.isArmed && told.status === 'failed' && this.isWitness(told);
    this.isRunaway = false;
  }

  /** The engine may take a `TypeError` for a mere crash, and a test that asserts nothing for none at all. */
  private isWitness({ title, error }: Result): boolean {
    return error?.name !== 'TypeError' && this.asserting.has(title);
  }

  /** Ends a pass, and waits for the next. `undefined` where there is none. */
  async next(canReload: boolean): Promise<Pass | undefined> {
    // An unhandled rejection is reported only after this turn of the event loop.
    await setImmediate();
    if (!this.isArmed) Session.unowned.forEach((point) => this.reached.add(point));
    this.account();
    await watcher.end();
    const isVoid = this.isVoid || this.isRunaway;
    this.own.add({ event: 'ready', canReload, isVoid, hasRoom: hasRoomForACopy() });
    orders.fault = null;
    const asked = await this.line.nextPass();
    if (!asked) return undefined;
    if (!this.isArmed) beforeFirstPass.splice(0).forEach((call) => call());
    [this.isArmed, this.pass, this.passBegan] = [true, asked, now()];
    this.isSettled = this.isRunaway = this.isVoid = false;
    if (asked.reloads) serveInstead(asked.served);
    [orders.fault, orders.patienceMs] = [asked.fault, asked.patienceMs];
    tellOnly(this.own);
    watcher.begin(asked.watch, asked.fault);
    Session.beforeEachPass.forEach((call) => call(this));
    this.reached.clear();
    this.steps = 0;
    this.startedAt = now();
    return asked;
  }

  close(): void {
    this.own.add({ event: 'finished' });
    [orders.fault, orders.patienceMs, Session.current] = [null, 0, undefined];
    Session.unowned.clear();
    serveInstead({});
    alsoTell(undefined);
  }
}
