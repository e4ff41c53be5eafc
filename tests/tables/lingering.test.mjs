// A paused check keeps its runner for the call that goes on with it, and for no other.
import { beforeEach, expect, test, vi } from 'vitest';
import { Lingering } from '../../src-ts/lingering.js';

const IDLE_MS = 120_000;
const ARGS = { cwd: '/shop', cursor: 'a' };
let lingering, paused;

beforeEach(() => {
  vi.useFakeTimers();
  [lingering, paused] = [new Lingering(), { end: vi.fn(async () => 'ended') }];
  lingering.keep(ARGS, paused);
  return () => vi.useRealTimers();
});

test('the same arguments take it once, in any order and with another time limit', async () => {
  expect(await lingering.take({ timeoutMs: 5, cursor: 'a', cwd: '/shop' })).toBe(paused);
  expect(vi.getTimerCount()).toBe(0);
  expect(await lingering.take(ARGS)).toBeUndefined();
  expect(paused.end).not.toHaveBeenCalled();
});

test('other arguments wait until it has ended', async () => {
  let hasEnded = false;
  paused.end = () => new Promise((done) => setTimeout(done, 10)).then(() => (hasEnded = true));
  const taken = lingering.take({ ...ARGS, cursor: 'b' }).then((it) => [it, hasEnded]);
  await vi.advanceTimersByTimeAsync(10);
  expect(await taken).toEqual([undefined, true]);
});

test('it ends when another is kept, or when no call comes', () => {
  const next = { end: vi.fn() };
  lingering.keep(ARGS, next);
  expect([paused.end.mock.calls.length, vi.getTimerCount()]).toEqual([1, 1]);
  vi.advanceTimersByTime(IDLE_MS - 1);
  expect(next.end).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(next.end).toHaveBeenCalledOnce();
});

test('it ends once, however often that is asked', async () => {
  expect(await Promise.all([lingering.end(), lingering.end()])).toEqual(['ended', 'ended']);
  expect(paused.end).toHaveBeenCalledOnce();
});
