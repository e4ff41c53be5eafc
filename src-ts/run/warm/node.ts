// Keeps a test file loaded under node:test. A pass is a new root of tests in the same process, whose events
// only we hear. It gets what the file declared at first, or what it declares when it is evaluated anew.
import { createHook } from 'node:async_hooks';
import type { EventEmitter } from 'node:events';
import type * as NodeTest from 'node:test';
import { loadBeside } from '../../home.js';
import { Listener, type TestEvent } from '../adapters/node-events.js';
import { tell, thrownOf } from '../events.js';
import { wrap, type Call } from '../wrap.js';
import { armWith } from './arming.js';
import { Modules } from './modules.js';
import type { Session } from './session.js';

/** Node's own class, of which a root, a suite and a hook are all made. */
interface Test {
  name: string;
  parent: Test | null;
  root: Test;
  subtests: Test[];
  concurrency: number;
  finished: boolean;
  skipped: boolean;
  isTodo?: boolean;
  fn: Call;
  startTime: bigint;
  reporter: EventEmitter;
  harness: { success?: boolean; counters: object; config?: object };
  createSubtest: Call<Test>;
  createHook: Call;
  start(): Promise<void>;
  postRun(error?: Error): void;
}

type Declaration = [method: 'createSubtest' | 'createHook', args: unknown[]];

/** What a fault has left open must not keep the process from ending. */
const LAST_WORDS_MS = 200;
const { setTimeout } = globalThis;

const isSuite = (test: Test): boolean => test.constructor.name === 'Suite';
const holdsTests = (test: Test): boolean => test.parent === null || isSuite(test);
const titleOf = ({ parent, name }: Test): string =>
  parent ? `${titleOf(parent)} ${name}`.trimStart().replaceAll(' > ', ' ') : '';

/** The root that node:test makes during `work`. */
export function rootMadeBy(work: () => void): object | undefined {
  let root: object | undefined;
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'Test') root ??= resource;
    },
  }).enable();
  work();
  hook.disable();
  return root;
}

export class WarmFile {
  private readonly first: Test;
  /** That of the pass under way. */
  private root: Test;
  /** The tests of that root, without their subtests. */
  private tests: Test[] = [];
  private declarations: Declaration[] = [];
  private isSideBySide = false;
  private endPass?: () => void;

  /** `follow` declares the hook that tells which test is running. */
  constructor(
    private readonly session: Session,
    private readonly file: string,
    root: object,
    private readonly follow: () => void,
  ) {
    this.root = this.first = root as Test;
  }

  attach(): void {
    this.watchTests(Object.getPrototypeOf(this.first) as object);
    this.redirectDeclarations();
    this.listen();
    // Node ends its root when nothing is left to wait for, which we put off.
    const finish = process.listeners('beforeExit').at(-1);
    if (finish) process.off('beforeExit', finish);
    process.once('beforeExit', () => {
      void this.makePasses().finally(() => {
        this.session.close();
        finish?.(0);
        setTimeout(() => process.exit(), LAST_WORDS_MS).unref();
      });
    });
  }

  private watchTests(prototype: object): void {
    const { session } = this;
    wrap(prototype, 'createSubtest', (proceed, args, parent) => {
      const made = proceed(...args) as Test;
      if (holdsTests(parent as Test) && !isSuite(made)) this.tests.push(made);
      this.isSideBySide ||= (parent as Test).concurrency > 1;
      return made;
    });
    wrap(prototype, 'run', (proceed, args, self) => {
      const place = this.tests.indexOf(self as Test);
      const isWanted = !session.isSettled && (session.pass?.tests.includes(place) ?? true);
      if (place >= 0 && !isWanted)
        Object.assign(self as Test, { skipped: true, fn: () => undefined });
      return proceed(...args);
    });
    // A `before` hook may go on until here, and is no part of the test.
    wrap(prototype, 'runHook', (proceed, args, self) => {
      if (args[0] === 'beforeEach' && holdsTests(self as Test)) session.account();
      return proceed(...args);
    });
    wrap(prototype, 'postRun', (proceed, args, self) => {
      const [test, place] = [self as Test, this.tests.indexOf(self as Test)];
      if (place >= 0 && !test.skipped && !test.isTodo)
        session.account({ place, title: titleOf(test) });
      return proceed(...args);
    });
  }

  /** Node knows only its first root. */
  private redirectDeclarations(): void {
    for (const method of ['createSubtest', 'createHook'] as const)
      wrap(this.first, method, (proceed, args) => {
        this.declarations.push([method, args]);
        return this.root === this.first ? proceed(...args) : this.declare([method, args]);
      });
  }

  private declare([method, args]: Declaration): unknown {
    if (method === 'createSubtest') return this.root.createSubtest(...args);
    const [name, hook, options] = args;
    return this.root.createHook(name, hook, { ...(options as object), parent: this.root });
  }

  private listen(): void {
    const { root, session } = this;
    const listener = new Listener(this.file, (result) => {
      if (root === this.root) session.tellResult(result);
    });
    for (const type of ['test:start', 'test:pass', 'test:fail'])
      root.reporter.on(type, (data: TestEvent['data']) => listener.hear({ type, data }));
  }

  private async makePasses(): Promise<void> {
    const { first, session } = this;
    if (this.isSideBySide || process.exitCode || !first.subtests.every((it) => it.finished)) return;
    const [modules, { success }] = [new Modules([this.file]), first.harness];
    const shape = this.shape();
    process.on('beforeExit', () => this.endPass?.());
    while (await session.next(modules.canReload)) {
      armWith(session);
      await this.makePass(modules, shape);
      if (process.exitCode)
        tell({ event: 'broke', error: thrownOf('An error came after its test had ended.') });
      [process.exitCode, first.harness.success] = [undefined, success];
    }
  }

  /** How many tests and hooks a load has declared. A set-up file does not declare its hooks again. */
  private shape(): string {
    return `${this.tests.length} ${this.declarations.length}`;
  }

  private async makePass(modules: Modules, shape: string): Promise<void> {
    const isIdle = new Promise<void>((resolve) => (this.endPass = resolve));
    const root = this.newRoot();
    const earlier = this.declarations;
    try {
      if (this.session.pass?.reloads) {
        (loadBeside('node:test') as typeof NodeTest).mock.reset();
        this.declarations = [];
        await Promise.race([modules.evaluate(this.file, this.session), isIdle]);
      } else {
        for (const each of earlier) {
          const made = this.declare(each);
          if (each[0] === 'createSubtest') void (made as Test).start();
        }
      }
      await Promise.race([this.endOf(root), isIdle]);
      if (this.shape() !== shape && !this.session.isSettled)
        throw new Error('It declares other tests.');
    } catch (error) {
      tell({ event: 'broke', file: this.file, error: thrownOf(error) });
      this.declarations = earlier;
    }
    root.postRun();
  }

  private newRoot(): Test {
    const { harness: usual, constructor } = this.first;
    const harness = { ...usual, counters: { ...usual.counters }, snapshotManager: null };
    const root = new (constructor as new (options: object) => Test)({ name: '<root>', harness });
    [this.root, this.tests] = [
      Object.assign(root, { harness, startTime: this.first.startTime }),
      [],
    ];
    this.listen();
    this.follow();
    // That hook is ours, and no part of the file.
    this.declarations.pop();
    return root;
  }

  /** A root runs its `after` hooks each time that all its tests so far are over. */
  private endOf(root: Test): Promise<void> {
    return new Promise((resolve) => {
      wrap(root, 'run', async (proceed, args) => {
        await proceed(...args);
        if (root.subtests.every((test) => test.finished)) resolve();
      });
    });
  }
}
