// The global function that served text calls at each of its points. It tells where the run has got to, and
// switches the fault on.
import vm from 'node:vm';
import type { Adapter } from './adapters/adapter.js';
import { tell, type Place } from './events.js';
import { isSwitch, orders, runner } from './orders.js';
import { Session } from './warm/session.js';
import { watcher } from './watch/watcher.js';

/** A child has this variable if its parent had reached a point. */
export const AFTER_A_POINT = 'AUTOMATION_COVERAGE_AFTER_A_POINT';

export const POINT = '__automationCoverage';

let hasReached = AFTER_A_POINT in process.env;

/** Until then, no code that could hold a fault has run in this thread. */
export const hasReachedAPoint = (): boolean => hasReached;

function haltIfAsked({ file, title }: Place): void {
  if (orders.halted.some((each) => each[0] === file && each[1] === title))
    throw new Error('automation-coverage-mcp ended a test that its guard would stop');
}

/** Gives the function to a global object. */
export function watchPoints(adapter: Adapter): (global: object) => void {
  const [inFile, inTest, elsewhere] = [new Set<number>(), new Set<number>(), new Set<number>()];
  let last: Place = {};

  function note(point: number): void {
    const place = adapter.place();
    if (place !== last) {
      if (place.file !== last.file) [inFile, elsewhere].forEach((told) => told.clear());
      inTest.clear();
      last = place;
    }
    const told = point < orders.firstPointByTest ? inFile : inTest;
    if (told.has(point)) return;
    told.add(point);
    tell({ event: 'hit', point, ...place });
    if (told === inTest && place.title !== undefined) Session.current?.asserting.add(place.title);
  }

  function noteUnowned(point: number): void {
    if (adapter.isRepeatable?.()) {
      Session.unowned.add(point);
      if (isSwitch(point)) adapter.noteUnowned?.(point);
    } else if (!elsewhere.has(point)) {
      elsewhere.add(point);
      tell({ event: 'elsewhere', point, file: adapter.place().file });
    }
  }

  function reach(point: number): boolean {
    hasReached = true;
    if (watcher.trial) return (watcher.trial.pass(point), point === orders.fault);
    const answer = adapter.reach?.(point);
    if (answer !== undefined) return answer;
    const session = Session.current;
    const isNew = session?.step(point, isSwitch(point));
    if (!session && orders.warm) noteUnowned(point);
    if (!session || (!isSwitch(point) && !session.isArmed)) note(point);
    else if (isNew && point === orders.fault) tell({ event: 'hit', point, ...adapter.place() });
    if (orders.halted.length > 0) haltIfAsked(adapter.place());
    return point === orders.fault;
  }

  const descriptor = {
    value: Object.assign(reach, { taps: watcher.taps }),
    configurable: true,
    writable: true,
  };
  return (global) => {
    Reflect.defineProperty(global, POINT, descriptor);
    if (runner !== 'vitest' && runner !== 'playwright') return;
    // A Vue template cannot see the global object, and it can see `Math`.
    const math: unknown = vm.isContext(global) ? vm.runInContext('Math', global) : Math;
    Reflect.defineProperty(Object(math) as object, POINT, descriptor);
  };
}
