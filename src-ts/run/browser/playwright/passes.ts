// Runs specs against the servers that the host keeps up. Each pass is a `playwright test` of its own, so nothing but
// those servers can carry anything from one fault to the next.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { STOP_MARK, tell, thrownOf, type Event } from '../../events.js';
import { Ledger } from '../../ledger.js';
import { isSwitch, orders, PASS_VARIABLE, type Orders } from '../../orders.js';
import { isAlive, plain } from '../../plain.js';
import { Line, type Pass } from '../../warm/line.js';
import { cues, PASSES_FOLDER, replies, type Cue, type Reply } from './roles.js';
import { Trees } from './trees.js';

/** What a pass is told beside the usual orders. */
export interface SpecOrders extends Orders {
  mostSteps?: number;
  /** Only the tests with these titles run. */
  titles?: string[];
  /** No assertion waits longer than this, and no action that has no time limit of its own. */
  actionMs?: number;
  keepsTrees?: boolean;
}

const LOOK_EVERY_MS = 10;
/** Under a fault an action may take this many times the slowest on the real code, and this much more. */
const [SLOWDOWN, GRACE_MS] = [2, 2000];
const KEPT_CHARS = 2000;
const UNKNOWN_BUNDLER =
  "The page's scripts came from a build, or from a bundler that we cannot hand a fault to. Have `webServer` start the dev server of Vite, Rspack or webpack.";

export class Passes {
  private readonly cues = cues();
  private readonly replies = replies();
  /** For each process with a bundler, the last cue that it is ready for. */
  private readonly bundlers = new Map<number, number>();
  private cueCount = 0;
  private hasScripts = false;
  private served: Record<string, string> = {};

  /** `args` are those of Playwright. */
  constructor(private readonly args: string[]) {}

  async run(): Promise<void> {
    if (orders.warm === null) {
      await this.cue({ fault: orders.fault, isArmed: false });
      await this.start(orders);
      this.tellIfUnserved();
      return;
    }
    for (const file of orders.tests) await this.keepWarm(file);
  }

  /** Gives the replies that are about a spec. */
  private listen(): Reply[] {
    const news = this.replies.news();
    for (const reply of news) {
      if ('pid' in reply)
        this.bundlers.set(reply.pid, Math.max(reply.cue, this.bundlers.get(reply.pid) ?? -1));
      this.hasScripts ||= 'hasScripts' in reply;
    }
    return news;
  }

  private tellIfUnserved(): void {
    this.listen();
    if (this.hasScripts && this.bundlers.size === 0)
      tell({ event: 'unserved', message: UNKNOWN_BUNDLER });
  }

  /** Waits until each bundler has built what the pages are to get. */
  private async cue(cue: Omit<Cue, 'number' | 'served'>): Promise<void> {
    const number = this.cueCount++;
    this.cues.add({ ...cue, number, served: this.served });
    const isLate = ([pid, last]: [number, number]): boolean => last < number && isAlive(pid);
    for (this.listen(); [...this.bundlers].some(isLate); this.listen())
      await setTimeout(LOOK_EVERY_MS);
  }

  private fileFor(name: string): string {
    return path.join(PASSES_FOLDER, `${this.cueCount}.${name}`);
  }

  private async start(own: SpecOrders): Promise<void> {
    const file = this.fileFor('json');
    fs.writeFileSync(file, JSON.stringify({ runner: 'playwright', call: null, orders: own }));
    const child = spawn(
      process.execPath,
      [...process.execArgv, process.argv[1] ?? '', ...this.args],
      {
        env: { ...process.env, [PASS_VARIABLE]: file },
        stdio: ['ignore', 'ignore', 'pipe'],
      },
    );
    let printed = '';
    child.stderr.on('data', (text) => (printed = (printed + String(text)).slice(-KEPT_CHARS)));
    const [code] = (await once(child, 'exit')) as [number | null];
    // Our reporter ends each run with success that it has told all of.
    if (code === 0) return;
    const ledger = new Ledger<Event>(own.events);
    ledger.add({ event: 'broke', error: thrownOf(printed || 'Playwright ended early.') });
    ledger.close();
  }

  private async make(file: string, own: Partial<SpecOrders>, isArmed: boolean): Promise<Event[]> {
    const [events, { fault = null }] = [this.fileFor('events'), own];
    const served = { ...orders.served, ...this.served };
    await this.cue({ file, fault, events, isArmed });
    await this.start({
      ...orders,
      tests: [file],
      warm: null,
      keepsTrees: true,
      served,
      events,
      ...own,
    });
    const ledger = new Ledger<Event>(events);
    const told = ledger.news();
    ledger.close();
    return told;
  }

  private async keepWarm(file: string): Promise<void> {
    this.served = {};
    const line = Line.open(file);
    const first = await this.make(file, {}, false);
    const news = this.listen();
    first.filter((event) => !isOfASwitch(event) && event.event !== 'spent').forEach(tell);
    this.tellIfUnserved();
    if (first.some(({ event }) => event === 'stopped'))
      plain.closeSync(plain.openSync(STOP_MARK, 'w'));
    const titles = first.flatMap((event) =>
      event.event === 'result' && event.status === 'passed' ? event.title : [],
    );
    const trees = new Trees(titles);
    trees.note(null, news);
    let slowest = slowestIn(news);
    const isRefused = first.some(({ event }) => event === 'refused');

    const answer = async (pass: Pass): Promise<Event[]> => {
      const { fault, patienceMs, mostSteps, watch } = pass;
      if (watch?.stage === 'faulty') return trees.compare(fault);
      const needsNoRun = watch && (watch.stage !== 'again' || trees.isSteady());
      if (needsNoRun || pass.tests.length === 0) return [];
      if (pass.reloads) this.served = pass.served;
      const chosen = pass.tests.flatMap((place) => titles[place] ?? []);
      const own = {
        ...{ fault, patienceMs, mostSteps },
        titles: chosen.length < titles.length ? chosen : undefined,
        actionMs: fault === null ? undefined : slowest * SLOWDOWN + GRACE_MS + patienceMs,
      };
      const events = await this.make(file, own, true);
      const seen = this.listen();
      trees.note(fault, seen);
      // The first run has also waited for the first build.
      if (fault === null && !own.titles) slowest = slowestIn(seen);
      const isNoise = (event: Event): boolean =>
        (event.event === 'hit' && event.point !== fault) ||
        (event.event === 'result' &&
          !chosen.includes(event.title) &&
          event.status !== 'hookFailed');
      return withAccounts(events, titles).filter((event) => !isNoise(event));
    };

    const events = withAccounts(first, titles).filter((event) => !isOfASwitch(event));
    if (!isRefused) await line?.answerFromABrowser(events, answer);
    line?.own.add({ event: 'finished' });
  }
}

const slowestIn = (news: Reply[]): number =>
  Math.max(0, ...news.flatMap((reply) => ('actionMs' in reply ? reply.actionMs : [])));

const isOfASwitch = (event: Event): boolean => event.event === 'hit' && isSwitch(event.point);

/** A page or a server may carry what one test did to the next, so a point is of the whole file and not of a test. */
function withAccounts(events: Event[], titles: string[]): Event[] {
  const points = events.flatMap((it) => (it.event === 'hit' && isOfASwitch(it) ? it.point : []));
  const counts = events.flatMap((it) => (it.event === 'spent' ? it.steps : []));
  const steps = Math.max(Number(events.some(({ event }) => event === 'hit')), ...counts);
  const ofTests = events.flatMap((event): Event[] => {
    if (event.event !== 'result' || event.status === 'skipped') return [];
    const place = titles.indexOf(event.title);
    return place < 0
      ? []
      : [{ event: 'spent', place, title: event.title, points: [], steps: 0, millis: 0 }];
  });
  const others = events.filter(({ event }) => event !== 'spent');
  return [...others, ...ofTests, { event: 'spent', points, steps, millis: 0 }];
}
