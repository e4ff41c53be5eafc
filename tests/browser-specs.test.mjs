// Playwright specs against faults, in a real Chromium.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { feeOf, rspackApp, shows, specOf, viteApp } from './support/apps.mjs';
import { cli, warning, withServer } from './support/client.mjs';
import { processesIn } from './support/processes.mjs';

const SPEC = 'e2e/fee.spec.js';
const call = (repo, tool, request) =>
  withServer({ cwd: repo.root }, (server) => server.call(tool, { timeoutMs: 500_000, ...request }));
const check = (repo, request) => call(repo, 'check_changes', request);

async function listening(context, port = 0) {
  const requests = [];
  const server = http.createServer((request, reply) => {
    requests.push(`${request.method} ${request.url}`);
    reply.setHeader('access-control-allow-origin', '*').end();
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

test('a spec that only waits proves a change, with one start of its server, and its lines count', async () => {
  const waits = "await page.goto('/');\nawait page.getByText('Fee 15').waitFor();";
  const repo = await viteApp({ change: { [SPEC]: specOf(waits) } });
  const runs = new Set();
  const look = setInterval(() => {
    const passes = processesIn('playwright.config.mjs').filter((line) => line.includes(repo.root));
    passes.forEach((line) => runs.add(/--config (\S+)/.exec(line)[1]));
  }, 300);
  const answer = await check(repo).finally(() => clearInterval(look));
  assert.deepEqual([answer.verdict, answer.counts.caught, runs.size], ['proven', 2, 1]);
  assert.deepEqual(processesIn(`--port ${repo.port}`), []);
  assert.equal(repo.git('status', '--porcelain'), '');

  assert.equal((await check(repo)).testFiles.run, 0);
  assert.equal(cli(repo.root, 'gaps', '--fail-under', '100').status, 0);
  assert.equal((await check(repo, { browser: false })).verdict, 'no-tests');
});

test('a loose spec is weak, and the witness is what the page showed', async () => {
  const repo = await viteApp({
    base: {
      'src/main.js': `const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
worker.onmessage = ({ data }) => (document.querySelector('p').textContent = \`Fee \${data}\`);
`,
      'src/worker.js': "import { fee } from './fee.js';\npostMessage(fee(5));\n",
      [SPEC]: specOf(shows('Fee')),
    },
  });
  const { verdict, faults } = await call(repo, 'verify_tests', { testFiles: [SPEC] });
  assert.equal(verdict, 'weak');
  assert.deepEqual(faults.find(({ kind }) => kind === 'change-undone').witness, {
    at: 'the accessible tree of the page',
    real: 'status: Fee 15',
    faulty: 'status: Fee 10',
  });
});

test('Rspack and a Node backend both get faults', async () => {
  const change = { 'src/tax.mjs': feeOf(3), [SPEC]: specOf(shows('Fee 15, tax 21')) };
  const { verdict, counts, summary } = await check(await rspackApp({ change }), { refactor: true });
  assert.deepEqual([verdict, counts.caught], ['proven', 2], summary);
});

test('a page that did not get our text is never a miss', async (context) => {
  const change = { [SPEC]: specOf(shows('Fee')) };
  const adviceFor = async (repo) => {
    const { verdict, blocked, counts, summary } = await check(repo);
    assert.deepEqual([verdict, counts.missed + counts.notReached], ['setup-required', 0], summary);
    return blocked[0].nextStep;
  };
  const taken = await viteApp({ change });
  const { requests, url } = await listening(context, taken.port);
  assert.match(await adviceFor(taken), /already listening/);
  assert.match(
    await adviceFor(await viteApp({ change, config: { webServer: [] } })),
    /no `webServer`/,
  );
  const elsewhere = { [SPEC]: specOf(`await page.goto('${url}');`) };
  assert.match(await adviceFor(await viteApp({ change: elsewhere })), /no Node process/);
  assert.deepEqual(requests, []);

  const built = {
    'dist/index.html': '<p role="status">Fee</p><script src="/app.js"></script>',
    'dist/app.js': '',
  };
  const preview = await viteApp({ command: 'vite preview', base: built, change });
  assert.match(await adviceFor(preview), /came from a build/);
});

test('specs that cannot run do not hold back a branch that its other tests prove', async () => {
  const unit =
    "import assert from 'node:assert';\nimport { it } from 'node:test';\nimport { fee } from './fee.js';\nit('triples', () => assert.equal(fee(5), 15));\n";
  const repo = await viteApp({
    manifest: { scripts: { test: 'node --test src/fee.test.js && playwright test' } },
    config: { webServer: [] },
    change: { [SPEC]: specOf(shows('Fee')), 'src/fee.test.js': unit },
  });
  const answer = await check(repo);
  assert.equal(answer.verdict, 'proven', answer.summary);
  assert.match(warning(answer, 'NOT_VERIFIED').message, /specs were not run.*no `webServer`/);
});

test("a fault changes nothing on a server of the user's, from a page, a worker or a route", async (context) => {
  const { requests, url } = await listening(context);
  const acts = `export async function act(isAsked) {
  if (isAsked) await harm(); // dismiss-fault statement, await: One is enough.
}
`;
  const harm = `const post = (path) => fetch('${url}' + path, { method: 'POST' }).catch(() => {});
const inAWorker = () => new Promise((resolve) => {
  const text = \`fetch('${url}/worker', { method: 'POST' }).catch(() => {}).then(() => postMessage(0))\`;
  new Worker(URL.createObjectURL(new Blob([text]))).onmessage = resolve;
});
const harm = () => Promise.all([post('/page'), post('/route'), inAWorker()]);
`;
  const route =
    "await page.route('**/route', (route) => route.fetch().then((response) => route.fulfill({ response }), () => route.abort()));";
  const repo = await viteApp({
    base: {
      'src/main.js':
        "import { act } from './act.js';\nawait act(false);\ndocument.querySelector('p').textContent = 'Fee';\n",
      'src/act.js': `${harm}export async function act() {}\n`,
      'src/fee.js': feeOf(3),
    },
    change: { 'src/act.js': harm + acts, [SPEC]: specOf(`${route}\n${shows('Fee')}`) },
  });
  const { counts, summary } = await check(repo, { refactor: true });
  assert.deepEqual([requests, counts.stopped, counts.caught], [[], 1, 0], summary);
});
