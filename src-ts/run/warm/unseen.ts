// Notices work that Node does not list as active: a job in another thread, or a message that may get an answer.
import { createHook } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { EventEmitter } from 'node:events';
import net from 'node:net';
import { MessagePort } from 'node:worker_threads';
import { noteTimer } from '../timers.js';
import { wrap } from '../wrap.js';
import { Session } from './session.js';

/** None of these waits for anything outside the thread. */
const IN_THE_THREAD = ['PROMISE', 'TickObject', 'Microtask', 'Immediate'];

let hasStartedWork = false;
/** The threads and processes that this one has started. Each may speak at any time. */
const company = new Set<EventEmitter>();

function noteCompany(other: EventEmitter): void {
  company.add(other);
  // A process that could not be started only closes.
  for (const event of ['exit', 'close']) other.once(event, () => company.delete(other));
}

export function watchTheOutside(): void {
  subscribe('child_process', (told) => noteCompany((told as { process: EventEmitter }).process));
  subscribe('worker_threads', (told) => noteCompany((told as { worker: EventEmitter }).worker));
  const senders: [object, string][] = [
    [process, 'send'],
    [MessagePort.prototype, 'postMessage'],
    [net.Socket.prototype, '_writeGeneric'],
  ];
  for (const [owner, name] of senders)
    wrap(owner, name, (proceed, args) => {
      hasStartedWork = true;
      return proceed(...args);
    });
}

/** For where no test has run yet, and the runner has waited for all of its own work. */
export function forgetWork(): void {
  hasStartedWork = false;
}

/** The result says whether the pass has started any such work since this call. */
export function watchForUnseenWork(): () => boolean {
  const pass = Session.current?.pass;
  forgetWork();
  // A hook slows every promise down, so it ends with its pass.
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (Session.current?.pass !== pass) hook.disable();
      else if (type === 'Timeout') noteTimer(resource);
      else hasStartedWork ||= !IN_THE_THREAD.includes(type);
    },
  }).enable();
  return () => hasStartedWork || company.size > 0;
}
