// Ends a `waitFor` of Testing Library as soon as nothing is left that could make it succeed. A fault that it catches
// would otherwise cost its whole time limit, twice.
import timers from 'node:timers';
import { orders, runner } from '../orders.js';
import { now, watchForStandstill } from '../rest.js';
import { callers, wrap, type Call } from '../wrap.js';
import { Session } from './session.js';

const WAIT_FOR = /@testing-library[\\/]dom[\\/]dist[\\/].*wait-for\.js$/;
/** It tries its callback every 50 ms, so two such stretches hold a try that has seen the standstill. */
const LOOK_EVERY_MS = 40;
const STILL_LOOKS = 2;
/** A shorter wait gains nothing. */
const SHORTEST_MS = 400;

// Taken before any test can put fake timers in their place.
const { setInterval: repeat, clearInterval: stopRepeating } = timers;
/** The files in which the real code has ended a wait after a standstill. Something unseen is at work there. */
const surprising = new WeakSet<Session>();

/** Under Vitest a module may be on its way from another process, so the run that confirms a catch waits in full. */
const mayHasten = (session: Session): boolean =>
  orders.fault !== null &&
  !surprising.has(session) &&
  (runner === 'jest' || orders.patienceMs === 0);

const stateOf = (timer: unknown): { hasRef?(): boolean; _destroyed?: boolean } =>
  Object(timer) as object;

export function hastenWaits(owner: object): void {
  if (orders.warm === null) return;
  /** When each timer that is set comes due. */
  const dues = new Map<unknown, number>();
  const onClear = new Map<unknown, () => void>();
  for (const name of ['clearTimeout', 'clearInterval'])
    wrap(owner, name, (proceed, args) => {
      dues.delete(args[0]);
      onClear.get(args[0])?.();
      return proceed(...args);
    });

  /** How many timers keep the process alive and can do nothing before `deadline`. Gives -1 where another can. */
  function countHarmless(deadline: number): number {
    let count = 0;
    for (const [timer, due] of dues) {
      if (stateOf(timer)._destroyed) dues.delete(timer);
      else if (due < deadline) return -1;
      else count += Number(stateOf(timer).hasRef?.() ?? true);
    }
    return count;
  }

  function watch(session: Session, timer: unknown, timeOut: () => void): void {
    const deadline = dues.get(timer) ?? 0;
    let [stillLooks, isStill] = [0, watchForStandstill()];
    const looking = repeat(() => {
      if (!dues.has(timer)) return end();
      const harmless = countHarmless(deadline);
      // The wait's own interval is active too.
      stillLooks = harmless >= 0 && isStill(harmless + 1) ? stillLooks + 1 : 0;
      isStill = watchForStandstill();
      if (stillLooks >= STILL_LOOKS && mayHasten(session)) timeOut();
    }, LOOK_EVERY_MS).unref();
    function end(): void {
      stopRepeating(looking);
      onClear.delete(timer);
    }
    onClear.set(timer, () => {
      if (stillLooks >= STILL_LOOKS && orders.fault === null && now() < deadline)
        surprising.add(session);
      end();
    });
  }

  wrap(owner, 'setTimeout', (proceed, args) => {
    const [callback, delay, ...rest] = args;
    const session = Session.current;
    if (!session || typeof callback !== 'function') return proceed(...args);
    function fire(this: unknown, ...given: unknown[]): unknown {
      dues.delete(timer);
      return Reflect.apply(callback as Call, this, given);
    }
    const timer = proceed(fire, delay, ...rest);
    dues.set(timer, now() + (Number(delay) || 0));
    if (Number(delay) >= SHORTEST_MS && WAIT_FOR.test(callers(1).join()))
      watch(session, timer, () => fire());
    return timer;
  });
}
