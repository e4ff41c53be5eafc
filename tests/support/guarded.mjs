// Runs a script as a test would run, on the real code or under the guard, with no engine and no runner.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { NEWER, newerNode, PROJECT } from './programs.mjs';
import { scratch, write } from './repository.mjs';

const PRELOAD = `--require ${JSON.stringify(path.join(PROJECT, 'dist/preload.cjs'))}`;
const MODULES = ['fs', 'net', 'os', 'path', 'child_process', 'http', 'http2', 'crypto'];

/** A folder with the user's `files`, and the runs of one check in it. */
export function workshop(files = {}, { node = newerNode(), disposable = [] } = {}) {
  const [root, runs, temporary] = [scratch(), scratch(), scratch()];
  write(root, files);
  let count = 0;

  /** `body` is that of an async function. Its result or its error's message is the run's `value`. */
  async function run(body, { isGuarded, fault = null, pretends = false, onOutput }) {
    const serial = count++;
    const inRun = (name) => path.join(runs, String(serial), name);
    fs.mkdirSync(inRun('copies'), { recursive: true });
    const orders = {
      ...{
        root,
        origin: root,
        tests: [],
        served: {},
        firstPointByTest: 0,
        witnesses: [],
        halted: [],
      },
      ...{ patienceMs: 0, warm: null, serial, fault, isGuarded, pretends, disposable },
      ...{ events: inRun('events'), made: inRun('made'), copies: inRun('copies') },
      record: path.join(runs, 'record'),
    };
    write(inRun(''), {
      'orders.json': { runner: 'mocha', call: null, orders },
      'script.cjs': `const [${MODULES}] = ${JSON.stringify(MODULES)}.map(require);
const tell = (value) => process.stdout.write('\\n' + JSON.stringify({ value }), () => process.exit());
(async () => {\n${body}\n})().then(tell, (error) => tell(error.message));`,
    });
    const env = {
      PATH: [path.dirname(node), process.env.PATH].join(path.delimiter),
      NODE_PATH: path.join(NEWER, 'node_modules'),
      NODE_OPTIONS: PRELOAD,
      TMPDIR: temporary,
      AUTOMATION_COVERAGE_PRELOAD: PRELOAD,
      AUTOMATION_COVERAGE_ORDERS: inRun('orders.json'),
      AUTOMATION_COVERAGE_PLACE: JSON.stringify({ file: 'a.test.js', title: 'works' }),
      AUTOMATION_COVERAGE_RUN: inRun(''),
    };
    const child = spawn(node, [inRun('script.cjs')], { cwd: root, env, timeout: 120_000 });
    let [stdout, stderr] = ['', ''];
    child.stdout.on('data', (data) => {
      stdout += data;
      onOutput?.(stdout, child);
    });
    child.stderr.on('data', (data) => (stderr += data));
    await once(child, 'close');
    const lines = fs.readFileSync(orders.events, 'utf8').split('\n').filter(Boolean);
    const stops = lines.map((line) => JSON.parse(line)).filter(({ event }) => event === 'stopped');
    const last = stdout.split('\n').at(-1);
    const value = last.startsWith('{') ? JSON.parse(last).value : stderr;
    return { value, stopped: stops.map(({ act }) => act) };
  }

  return {
    root,
    temporary,
    /** The engine runs the real code twice. */
    async real(body) {
      await run(body, { isGuarded: false });
      return run(body, { isGuarded: false });
    },
    off: (body) => run(body, { isGuarded: true }),
    faulty: (body, options) => run(body, { isGuarded: true, fault: 0, ...options }),
    once: (body) => run(body, { isGuarded: false }),
  };
}
