// Real specs in a real Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { playwrightProject, serveApp, SPEC_HEADER } from './support/browser.mjs';
import { connect, warning, withServer } from './support/client.mjs';
import { isAlive, pidsIn, until } from './support/processes.mjs';
import { PROJECT, shell } from './support/programs.mjs';
import { repository, scratch } from './support/repository.mjs';

const baseURL = await serveApp();
const server = await connect();
after(server.close);

const PASSING = `test('pays', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('button', { name: 'Pay' }).click();
  await expect(page.getByRole('button')).toHaveText('Paid');
});
`;
/** It fails on its sixth line, counting the header. */
const FAILING = `test('shows prices', async ({ page }) => {
  const thrown = page.waitForEvent('pageerror');
  await page.goto('/broken');
  await thrown.then(() => page.getByRole('button', { name: 'Pay' }).click());
  await expect(page.getByText('Total')).toBeVisible({ timeout: 200 });
});
`;

const project = (spec, { use, ...config } = {}, files = {}) =>
  playwrightProject(
    { ...config, use: { baseURL, ...use } },
    { 'e2e/shop.spec.ts': SPEC_HEADER + spec, ...files },
  );
const run = (repo, args) =>
  server.call('run_playwright_test', { cwd: repo.root, specPath: 'e2e/shop.spec.ts', ...args });

function assertDiagnosed(failure, source) {
  assert.deepEqual(failure.diagnosticsSources, [source]);
  assert.ok(
    failure.consoleErrors.some(({ text }) => text === 'No prices'),
    JSON.stringify(failure),
  );
  assert.deepEqual(failure.pageErrors, [{ message: 'Bad prices' }]);
  assert.deepEqual(failure.failedRequests, [
    { method: 'GET', url: `${baseURL}/api/prices`, status: 500, source },
  ]);
  assert.match(failure.lastSteps.join('\n'), /broken[^]*Click.*Pay.*\n.*toBeVisible.*$/);
}

test("a spec passes, with the project's reporters kept and no file left behind", async () => {
  const reporter = [['html'], ['json', { outputFile: 'out/run.json' }], ['allure-playwright']];
  const repo = project(PASSING, { reporter });
  const report = (type) => server.call('generate_test_report', { cwd: repo.root, type });
  assert.deepEqual(
    [(await report('html')).status, (await report('allure')).status],
    ['not_found', 'not_found'],
  );

  const answer = await run(repo);
  assert.deepEqual(
    [answer.status, answer.counts.passed, answer.quality.score],
    ['passed', 1, 100],
    JSON.stringify(answer),
  );
  assert.deepEqual(answer.runner.preservedReporters, ['html', 'json', 'allure-playwright']);
  assert.deepEqual(
    answer.nativeReports.map((each) => each.path),
    ['playwright-report/index.html', 'allure-results', 'out/run.json'],
  );
  assert.equal(
    repo.git('status', '--porcelain'),
    ['allure-results', 'out', 'playwright-report', 'test-results']
      .map((dir) => `?? ${dir}/\n`)
      .join(''),
  );
  for (const [type, status] of [
    ['html', 'located'],
    ['allure', 'generated'],
    ['quality', 'generated'],
  ]) {
    const made = await report(type);
    assert.equal(made.status, status, made.summary);
    assert.match(fs.readFileSync(made.path, 'utf8'), /<html/);
  }
  assert.equal(
    (await server.error('get_failure_details', { testTitle: 'pays' })).code,
    'TEST_NOT_FAILED',
  );
});

test('a failure brings what the trace saw, also later and from a saved report', async () => {
  const repo = project(FAILING, {
    use: { screenshot: 'only-on-failure' },
    reporter: [['json', { outputFile: 'run.json' }]],
  });
  const answer = await run(repo, { trace: true });
  const [failure] = answer.failures;
  assert.deepEqual(
    [answer.status, failure.category, failure.location.file, failure.location.line],
    ['failed', 'locator', 'e2e/shop.spec.ts', 6],
  );
  assertDiagnosed(failure, 'trace');
  for (const key of ['trace', 'screenshot', 'errorContext'])
    assert.ok(fs.existsSync(path.join(answer.projectRoot, failure.artifacts[key])), key);
  assert.ok(!JSON.stringify(answer).includes('\\u001b'));

  const fromReport = (args) =>
    withServer({}, ({ call }) =>
      call('get_failure_details', { cwd: repo.root, reportPath: 'run.json', ...args }),
    );
  assertDiagnosed((await fromReport({ testId: failure.testId })).failure, 'trace');
  fs.writeFileSync(path.join(repo.root, failure.artifacts.trace), 'cut');
  assert.ok(warning(await fromReport(), 'TRACE_UNREADABLE'));

  const remembered = (await server.call('get_failure_details', { testId: failure.testId })).failure;
  assertDiagnosed(remembered, 'trace');
  assert.ok(path.isAbsolute(remembered.artifacts.trace) && remembered.callLog.length > 0);
});

test('without a trace or the fixture, nothing is said of the browser', async () => {
  const { failures, nextStep } = await run(project(FAILING));
  assert.deepEqual([failures[0].diagnosticsSources, failures[0].consoleErrors], [undefined, []]);
  assert.match(nextStep, /trace: true/);
});

test('the scaffold compiles, is skipped until filled in, and then passes or brings diagnostics', async () => {
  const repo = playwrightProject({ use: { baseURL } }, {}, { type: 'module' });
  const { specPath, created } = await server.call('scaffold_test_domain', {
    cwd: repo.root,
    feature: 'checkout',
  });
  const tsc = path.join(PROJECT, 'node_modules/typescript/bin/tsc');
  shell(
    `node "${tsc}" --noEmit --strict --noUnusedLocals --skipLibCheck --types node --module nodenext ${created.join(' ')}`,
    repo.root,
  );
  const skeleton = await run(repo, { specPath });
  assert.deepEqual(
    [skeleton.status, skeleton.counts.skipped, skeleton.quality.scaffold.skeleton],
    ['skipped', 2, true],
  );

  for (const file of created) {
    const text = fs.readFileSync(path.join(repo.root, file), 'utf8');
    repo.write({
      [file]: text.replace(/.*(TODO|@mcp-skeleton).*\n/g, '').replaceAll('test.fixme', 'test'),
    });
  }
  const filled = await run(repo, { specPath, grep: '@ui' });
  assert.deepEqual([filled.status, filled.counts.total, filled.quality.score], ['passed', 1, 100]);

  repo.write({
    [specPath]: `import { expect, test } from '../domain/checkout/checkout.fixture.js';\n${FAILING}`,
  });
  assertDiagnosed((await run(repo, { specPath })).failures[0], 'fixture');
});

test('flaky, timed-out and skipped specs are no pass', async () => {
  const flaky = await run(
    project(
      "test('second time', async ({ page }, { retry }) => { await page.goto('/'); expect(retry).toBe(1); });",
      { retries: 1 },
    ),
    { detail: 'full' },
  );
  assert.deepEqual(
    [flaky.status, flaky.counts.flaky, flaky.counts.passed, flaky.failures[0].category],
    ['flaky', 1, 0, 'assertion'],
  );
  assert.deepEqual(
    flaky.tests[0].attempts.map(({ status }) => status),
    ['failed', 'passed'],
  );

  const slow = await run(
    project(
      "test('waits', async ({ page }) => { test.setTimeout(1); await page.getByText('Never').click(); });",
    ),
  );
  assert.deepEqual(
    [slow.status, slow.counts.timedout, slow.runner.timedOut],
    ['timedout', 1, false],
  );

  const projects = [
    { name: 'setup', testMatch: '*.setup.ts' },
    { name: 'main', dependencies: ['setup'] },
  ];
  const skipped = await run(
    project(
      "test.skip('later', () => {});",
      { projects },
      { 'e2e/login.setup.ts': `${SPEC_HEADER}test('logs in', () => {});` },
    ),
  );
  assert.deepEqual([skipped.status, skipped.counts.passed], ['skipped', 1]);
});

test('a run with no test, a broken spec and a missing browser say so', async () => {
  const empty = await run(project(''));
  assert.deepEqual([empty.status, /testMatch/.test(empty.nextStep)], ['runner_error', true]);
  const broken = await run(project("import './absent';"));
  assert.deepEqual([broken.status, /absent/.test(broken.errors[0])], ['runner_error', true]);
  const noBrowser = await run(
    project(PASSING, { use: { launchOptions: { executablePath: '/absent/chrome' } } }),
  );
  assert.equal(noBrowser.status, 'setup_required');
  const bare = await run(repository({ base: { 'package.json': {}, 'e2e/shop.spec.ts': '' } }));
  assert.deepEqual(
    [bare.status, /npm install -D @playwright\/test/.test(bare.nextStep)],
    ['setup_required', true],
  );
});

test('a path is matched literally', async () => {
  const [name, fails] = [
    'e2e/[id] (a+b)/x.spec.ts',
    `${SPEC_HEADER}test('other', () => expect(1).toBe(2));`,
  ];
  const files = {
    [name]: `${SPEC_HEADER}test('this', () => {});`,
    [`${name}x`]: fails,
    [`e2e/old/${name}`]: fails,
    'e2e/i aab/x.spec.ts': fails,
  };
  const { status, counts } = await run(project('', {}, files), { specPath: name });
  assert.deepEqual([status, counts.total], ['passed', 1]);
});

test('many failures fit in 6,000 characters, and one can be asked for', async () => {
  const repo = project(
    "for (let n = 0; n < 30; n++) test(`case ${n}`, () => expect.soft('x'.repeat(3000)).toBe('y'));",
    { projects: [{ name: 'en' }], maxFailures: 7 },
  );
  const text = await server.text('run_playwright_test', { cwd: repo.root, specPath: 'e2e' });
  const { status, counts, outputBudget, failures } = JSON.parse(text);
  assert.ok(text.length <= 6000 && failures.length > 0, text);
  assert.deepEqual(
    [status, counts.failed, outputBudget.reduced, outputBudget.failuresOmitted],
    ['failed', 7, true, 7 - failures.length],
  );
  assert.match(failures[0].testId, /:en$/);
  assert.equal((await server.error('get_failure_details')).code, 'AMBIGUOUS_TEST');
  assert.equal(
    (await server.error('get_failure_details', { testId: 'x:y' })).code,
    'TEST_NOT_FOUND',
  );
  assert.ok(
    (await server.call('get_failure_details', { testTitle: 'case 6' })).failure.message.length >
      3000,
  );
});

/** Its web server, its worker and its browser note their process ids, and then the test waits. */
function hanging() {
  const log = path.join(scratch(), 'pids');
  const note = (pid) => `require('fs').appendFileSync(${JSON.stringify(log)}, ${pid} + ' ');`;
  const spec = `test('hangs', async ({ page, browser }) => {
  await page.goto('/');
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  ${note('process.pid + " " + processInfo[0].id')}
  await new Promise(() => {});
});`;
  const files = {
    'serve.js': `${note('process.pid')} process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);`,
  };
  return {
    log,
    repo: project(spec, { timeout: 0, webServer: { command: 'node serve.js' } }, files),
  };
}

test('cancelling ends the web server and the browser', async () => {
  const { log, repo } = hanging();
  const controller = new AbortController();
  const call = server.client.callTool(
    { name: 'run_playwright_test', arguments: { cwd: repo.root, specPath: 'e2e' } },
    { signal: controller.signal },
  );
  await until(() => pidsIn(log).length === 3, 'the page is open');
  controller.abort();
  await assert.rejects(call);
  await until(() => !pidsIn(log).some(isAlive), 'all have ended');
});

test('the time limit ends them too, before the answer', async () => {
  const { log, repo } = hanging();
  const { status, runner } = await run(repo, { timeoutMs: 6000 });
  assert.deepEqual([status, runner.timedOut, pidsIn(log).filter(isAlive)], ['timedout', true, []]);
});
