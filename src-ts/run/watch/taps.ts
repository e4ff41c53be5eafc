// The functions that a watched text calls. Each hands its value on as it is. crates/faults/src/watch writes the calls.
import { Buffer } from 'node:buffer';
import type * as Http from 'node:http';
import { isModuleNamespaceObject, isPromise, isProxy } from 'node:util/types';
import { loadBeside } from '../../home.js';
import { parse } from '../plain.js';
import { wrap, type Call } from '../wrap.js';
import { masked } from './environment.js';
import { look, ownValue } from './look.js';
import { Scene } from './scene.js';
import { print } from './shape.js';

/** One tapped expression of a test file. */
export interface Site {
  label: string;
  /** The variables that it is given, which it may change. */
  given: string[];
}

interface Mock {
  mock?: { calls?: ({ arguments: unknown[] } | unknown[])[] };
  /** Sinon keeps its calls here. */
  args?: unknown[][];
}

interface Container {
  innerHTML?: unknown;
  isConnected?: boolean;
}

/** After such a call, a test may look at the page. */
const QUERY = /\b((get|find|query)(All)?By[A-Z]|(re)?render|mount)/;
const LOG = /\b([cC]onsole|[lL]og|debug|info|warn)\b|[lL]ogger/;
/** No test should pin how often a component calls one. */
const HOOK = /(\bu|U)se[A-Z]/;
/** A helper gives its mocks in an object, or in one for each service. */
const DEEPEST_MOCK = 2;
const AT_THE_END = -1;
const MOST_BODY_CHARS = 1 << 16;

function bodyOf(text: string): unknown {
  try {
    return parse(text) as unknown;
  } catch {
    return text;
  }
}

function distinct(calls: unknown[][] = []): unknown[][] {
  return [...new Map(calls.map((call) => [print(look(call)), call])).values()];
}

export class Taps {
  /** This is absent while no pass is watched. A callback of an earlier one may still come. */
  scene: Scene | undefined;
  realm: typeof globalThis = globalThis;
  private sites: Site[] = [];
  private readonly mocks = new Map<Mock, string>();
  /** Vue Test Utils mounts a component in an element that is on no page. */
  private readonly containers = new Set<Container>();
  private hearsResponses = false;

  /** `onOffer` gets each function that a source exports, and gives the one to export in its place. */
  constructor(private readonly onOffer: (source: number, name: string, offered: Call) => Call) {}

  begin(sites: Site[]): void {
    [this.sites, this.scene] = [sites, new Scene()];
    this.mocks.clear();
    if (!this.hearsResponses) this.hearResponses();
    this.hearsResponses = true;
  }

  /** Gives what the test has seen, and starts on the next. */
  endTest(): Scene | undefined {
    const { scene } = this;
    this.lookAround(AT_THE_END);
    this.containers.clear();
    scene?.close();
    this.scene &&= new Scene();
    return scene;
  }

  call(site: number, make: () => unknown, given?: () => unknown[]): unknown {
    const { scene } = this;
    const [key, { label = '', given: names = [] } = {}] = [
      scene?.turnOf(String(site)),
      this.sites[site],
    ];
    if (!scene || key === undefined) return make();
    const note = (text: string, isThrown: boolean) => (value: unknown) => {
      scene.note(key, 'result', text, value, isThrown);
      for (const [at, argument] of given?.().entries() ?? [])
        if (typeof argument === 'object')
          scene.note(`${key} ${at}`, 'argument', `${names[at] ?? ''} after ${text}`, argument);
      if (QUERY.test(label)) this.lookAround(site);
    };
    let result: unknown;
    try {
      result = make();
    } catch (error) {
      note(label, true)(error);
      throw error;
    }
    const container = ownValue(ownValue(result, '__app'), '_container');
    if (container) this.containers.add(container);
    note(label, false)(result);
    this.findMocks(result, label.replace(/\.mock[A-Z].*/, ''), DEEPEST_MOCK);
    // The `then` of anything else might start its work.
    if (isPromise(result))
      void Promise.prototype.then.call(
        result,
        note(`await ${label}`, false),
        note(`await ${label}`, true),
      );
    return result;
  }

  got(site: number, value: unknown): unknown {
    const key = this.scene?.turnOf(String(site));
    if (key !== undefined) this.scene?.note(key, 'result', this.labelOf(site), value);
    return value;
  }

  asserted(site: number, value: unknown): unknown {
    this.findMocks(value, this.labelOf(site), 0);
    // An assertion that is tried until it holds has its last turn in common with other runs.
    this.scene?.note(String(site), 'value', this.labelOf(site), value);
    this.lookAround(site);
    return value;
  }

  mock(site: number, mock: unknown): unknown {
    this.noteMock(mock, this.labelOf(site));
    return mock;
  }

  value(point: number, value: unknown): unknown {
    this.scene?.noteOwnValue(point, value);
    return value;
  }

  truth(point: number, value: unknown): unknown {
    this.scene?.noteOwnValue(point, Boolean(value));
    return value;
  }

  offer(source: number, name: string, value: unknown): unknown {
    if (typeof value !== 'function' || isProxy(value)) return value;
    // In an argument, a function does not take the name of its variable.
    if (ownValue(value, 'name') === '') Reflect.defineProperty(value, 'name', { value: name });
    return this.onOffer(source, name, value as Call);
  }

  private noteMock(mock: unknown, label: string): void {
    if (typeof mock === 'function' && !this.mocks.has(mock as Mock) && !LOG.test(label))
      this.mocks.set(mock as Mock, label);
  }

  private findMocks(value: unknown, label: string, depth: number): void {
    if (ownValue(value, '_isMockFunction') ?? ownValue(value, 'isSinonProxy'))
      this.noteMock(value, label);
    if (depth === 0 || typeof value !== 'object' || !value || isProxy(value)) return;
    if (Array.isArray(value) || ArrayBuffer.isView(value) || isModuleNamespaceObject(value)) return;
    for (const key of Object.keys(value))
      this.findMocks(ownValue(value, key), `${label}.${key}`, depth - 1);
  }

  private labelOf(site: number): string {
    return this.sites[site]?.label ?? '';
  }

  private lookAround(site: number): void {
    const { scene } = this;
    if (!scene) return;
    const body = (this.realm as { document?: { body?: Container } }).document?.body;
    const roots = [body, ...[...this.containers].filter((each) => !each.isConnected)];
    const html = roots.map((root) => root?.innerHTML).filter((each) => typeof each === 'string');
    if (html.length > 0 && site !== AT_THE_END) scene.notePage(site, html.join(''));
    for (const [{ mock, args }, label] of this.mocks) {
      const calls =
        mock?.calls?.map((call) => ('arguments' in call ? call.arguments : call)) ?? args;
      // A hook may have cleared it by the end of the test.
      const key = `${label} ${site === AT_THE_END ? 'after' : 'during'}`;
      scene.note(
        key,
        'mock',
        masked(`the calls of ${label}`),
        HOOK.test(label) ? distinct(calls) : calls,
      );
    }
  }

  private hearResponses(): void {
    const bodies = new WeakMap<object, string>();
    const { ServerResponse } = loadBeside('node:http') as typeof Http;
    for (const name of ['write', 'end'])
      wrap(ServerResponse.prototype, name, (proceed, args, self) => {
        const [response, [chunk]] = [self as Http.ServerResponse, args];
        const isData = typeof chunk === 'string' || ArrayBuffer.isView(chunk);
        const body =
          (bodies.get(response) ?? '') + (isData ? String(Buffer.from(chunk as string)) : '');
        bodies.set(response, body.slice(0, MOST_BODY_CHARS));
        const key = name === 'end' ? this.scene?.turnOf('response') : undefined;
        if (key !== undefined) {
          const {
            method = '',
            url = '',
            originalUrl = url,
          } = response.req as Http.IncomingMessage & { originalUrl?: string };
          const label = masked(`the response to ${method} ${originalUrl}`);
          this.scene?.note(key, 'response', label, {
            status: response.statusCode,
            body: bodyOf(body),
          });
        }
        return proceed(...args);
      });
  }
}
