// The function that served text calls in a page or a worker. It is sent there as text, so it uses nothing from
// around it.

/** What a page is told as it starts. */
export interface PageOrders {
  fault: number | null;
  /** Code that passes more points than this without a pause is in a runaway loop. */
  mostSteps: number | null;
}

/** The points that a page has come to since it last told of any. */
export interface PageNews {
  points: number[];
  steps: number;
  /** The id of the test of Vitest that was running. */
  task?: string;
}

export type Question = { asks: 'orders' } | { tells: PageNews } | { socket: string; data: string };

interface Request {
  open(method: string, url: string, isAsync: boolean): void;
  send(body: string): void;
  responseText: string;
}

interface Socket {
  url: string;
  send: (this: Socket, data: unknown) => void;
}

interface Realm {
  __automationCoverage?: (point: number) => boolean;
  __automationCoverageTell?: (news: PageNews) => Promise<void>;
  __vitest_worker__?: { current?: { id: string; type: string; concurrent?: boolean } };
  origin: string;
  XMLHttpRequest: new () => Request;
  WebSocket: { prototype: Socket };
}

export const BINDING = '__automationCoverageTell';
/** The guard answers a request for this path itself. */
export const QUESTION_PATH = '/__automation-coverage';

/** Without `given`, it asks for its orders at the first point. `ownPorts` are those of the run's own servers. */
function install(given?: PageOrders, ownPorts: string[] = []): (point: number) => boolean {
  const realm = globalThis as unknown as Realm;
  if (realm.__automationCoverage) return realm.__automationCoverage;
  // Taken before any test can mock them.
  const { XMLHttpRequest, __automationCoverageTell: binding } = realm;
  const soon = queueMicrotask.bind(globalThis);
  const [parse, stringify] = [JSON.parse.bind(JSON), JSON.stringify.bind(JSON)];
  const told = new Set<number>();
  let orders = given;
  let news: PageNews = { points: [], steps: 0 };
  let steps = 0;

  // No binding reaches a worker, and a point cannot wait for a promise.
  const ask = (question: Question): unknown => {
    try {
      const request = new XMLHttpRequest();
      request.open('POST', `${realm.origin}/__automation-coverage`, false);
      request.send(stringify(question));
      return parse(request.responseText);
    } catch {
      // A service worker cannot ask, and no fault is ever on in it.
      return undefined;
    }
  };

  const tell = (): void => {
    if (news.points.length === 0 && steps <= 2 * news.steps) return;
    const tells = { ...news, steps: Math.max(news.steps, steps) };
    news = { ...tells, points: [] };
    if (binding) binding(tells).catch(() => undefined);
    else ask({ tells });
  };

  const pause = (): void => {
    tell();
    steps = 0;
  };

  const reach = (point: number): boolean => {
    orders ??= (ask({ asks: 'orders' }) ?? { fault: null, mostSteps: null }) as PageOrders;
    const current = realm.__vitest_worker__?.current;
    const task = current?.type === 'test' && !current.concurrent ? current.id : undefined;
    if (task !== news.task) {
      tell();
      told.clear();
      news = { points: [], steps: 0, task };
    }
    if (steps++ === 0) soon(pause);
    if (steps > (orders.mostSteps ?? Infinity))
      throw new Error('automation-coverage-mcp ended a loop that a fault keeps running');
    if (!told.has(point)) {
      told.add(point);
      news.points.push(point);
      // The fault may never let the page pause.
      if (point === orders.fault) tell();
    }
    return point === orders.fault;
  };

  // The browser shows the guard every request, but no message on a socket.
  const { send } = realm.WebSocket.prototype;
  realm.WebSocket.prototype.send = function (data) {
    const { host, hostname, port } = new URL(this.url);
    const isLocal = ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
    const isOwn = realm.origin.endsWith(`//${host}`) && isLocal;
    const text = typeof data === 'string' ? data : 'binary data';
    const isKnown = isOwn || (isLocal && ownPorts.includes(port));
    if (isKnown || ask({ socket: this.url, data: text }) === true) send.call(this, data);
  };

  // A Vue template cannot see the global object, and it can see `Math`.
  for (const owner of [realm, Math])
    Object.defineProperty(owner, '__automationCoverage', { value: reach, configurable: true });
  return reach;
}

export const scriptOfAPage = (orders: PageOrders | undefined, ownPorts: string[]): string =>
  `(${String(install)})(${JSON.stringify(orders)}, ${JSON.stringify(ownPorts)});`;

/** No script of ours runs before a worker's own, so the first point of a module sets the function up. */
export function fitForAWorker(text: string, file: string): string {
  const call = 'globalThis.__automationCoverage?.(';
  if (!text.includes(call) || !/\.[cm]?[jt]sx?$/.test(file)) return text;
  const first = '__automationCoverageFirst';
  const declaration = `function ${first}(point) { return (${String(install)})()(point); }`;
  return `${text.replace(call, `${first}(`)}\n${declaration}\n`;
}
