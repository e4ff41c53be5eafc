// The global function that served text calls at each of its points. It tells where the run has got to, and
// switches the fault on.
import vm from 'node:vm';
import type { Adapter } from './adapters/adapter.js';
import { tell, type Place } from './events.js';
import { orders } from './orders.js';
import { wrap } from './wrap.js';

export function watchPoints(adapter: Adapter): void {
  const [inFile, inTest] = [new Set<number>(), new Set<number>()];
  let last: Place = {};

  function reach(point: number): boolean {
    const place = adapter.place();
    if (place !== last) {
      if (place.file !== last.file) inFile.clear();
      inTest.clear();
      last = place;
    }
    const told = point < orders.firstPointByTest ? inFile : inTest;
    if (!told.has(point)) {
      told.add(point);
      tell({ event: 'hit', point, ...place });
    }
    return point === orders.fault;
  }

  const offer = (global: object): object =>
    Object.defineProperty(global, '__automationCoverage', {
      value: reach,
      configurable: true,
      writable: true,
    });
  offer(globalThis);
  wrap(vm, 'createContext', (proceed, args) => offer(proceed(...args) as object));
}
