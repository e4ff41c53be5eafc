// A process of the app that the specs open. It stays up while the faults change, and so follows the host's cues.
import { alsoTell, tell, tellOnly, type Event } from '../../events.js';
import { Ledger } from '../../ledger.js';
import { orders } from '../../orders.js';
import { servedOtherwise, serveInstead } from '../../serving.js';
import { armWith } from '../../warm/arming.js';
import { watchBundlers, type Bundler } from '../bundlers.js';
import { cues, replies, type Cue } from './roles.js';

const LOOK_EVERY_MS = 25;

export class Server {
  private readonly cues = cues();
  private readonly replies = replies();
  private readonly bundlers = new Set<Bundler>();
  private readonly told = new Set<number>();
  private cue: Cue = { number: -1, fault: null, served: {}, isArmed: false };
  private events?: Ledger<Event>;
  private hasLooked = false;

  constructor() {
    watchBundlers((bundler) => {
      if (this.bundlers.has(bundler)) return;
      this.bundlers.add(bundler);
      this.replies.add({ pid: process.pid, cue: -1 });
      this.refresh([]);
    });
    setInterval(() => this.follow(), LOOK_EVERY_MS).unref();
  }

  /** Gives `undefined` for code that runs as the server starts, where no pass can switch a fault on. */
  reach(point: number): boolean | undefined {
    if (orders.warm === null) return undefined;
    if (!this.hasLooked) this.follow();
    const { number, file, fault, isArmed } = this.cue;
    if (number < 0) return undefined;
    if (!this.told.has(point)) {
      this.told.add(point);
      this.events?.add({ event: 'hit', point, file });
      // A fault without a switch needs its module loaded anew, and so another start of the server.
      if (!isArmed && point < orders.warm.firstSwitch) tell({ event: 'elsewhere', point, file });
    }
    return point === fault;
  }

  private follow(): void {
    this.hasLooked = true;
    queueMicrotask(() => (this.hasLooked = false));
    const [before, cue] = [this.cue, this.cues.news().at(-1)];
    if (!cue) return;
    this.events?.close();
    [this.cue, this.events] = [cue, cue.events === undefined ? undefined : new Ledger(cue.events)];
    this.told.clear();
    if (cue.isArmed && this.events) tellOnly(this.events);
    else alsoTell(undefined);
    // A bundler goes on keeping its caches and starting its tools.
    armWith({ isArmed: cue.isArmed && this.bundlers.size === 0 });
    serveInstead(cue.served);
    this.refresh(servedOtherwise(before.served, cue.served));
  }

  private refresh(files: string[]): void {
    if (this.bundlers.size === 0) return;
    const reply = { pid: process.pid, cue: this.cue.number };
    const refreshed = [...this.bundlers].map((bundler) => bundler.refresh(files));
    void Promise.all(refreshed).then(() => this.replies.add(reply));
  }
}
