// Times the runs of one Playwright spec under `check`, beside plain runs with the server up.
// The page reports each load, so the time from one load to the next is that of a run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { shows, specOf, viteApp } from '../tests/support/apps.mjs';
import { BIN } from '../tests/support/client.mjs';

const PLAIN_RUNS = 6;
const SPEC = 'e2e/fee.spec.js';

const loads = [];
const clock = http.createServer((_, reply) => {
  loads.push(performance.now());
  reply.setHeader('access-control-allow-origin', '*').end();
});
await once(clock.listen(0, '127.0.0.1'), 'listening');

async function timeRuns(name, work) {
  loads.length = 0;
  await work();
  const gaps = loads.slice(1).map((time, at) => (time - loads[at]) / 1000);
  gaps.sort((one, other) => one - other);
  const figures = [gaps[gaps.length >> 1], gaps.at(-1)].map((seconds) => seconds.toFixed(1));
  console.log(`| ${name} | ${loads.length} | ${figures.join(' | ')} |`);
}

const start = ({ root }, ...argv) => spawn(process.execPath, argv, { cwd: root, stdio: 'ignore' });
const run = (repo, ...argv) => once(start(repo, ...argv), 'exit');
const appThatExpects = (text) =>
  viteApp({
    base: {
      'src/main.js': `import { fee } from './fee.js';
await fetch('http://127.0.0.1:${clock.address().port}');
document.querySelector('p').textContent = \`Fee \${fee(5)}\`;
`,
    },
    change: {
      'src/fee.js': 'export const fee = (n) => n * 2 + 5;\n',
      [SPEC]: specOf(shows(text)),
    },
  });

console.log('| Case | Runs | Median s | Longest s |');
const [loose, strict] = [await appThatExpects('Fee'), await appThatExpects('Fee 15')];
await timeRuns('`check`, all missed', () => run(loose, BIN, 'check'));
await timeRuns('`check`, all caught', () => run(strict, BIN, 'check'));

const config = `import own from './playwright.config.js';\nexport default { ...own, webServer: undefined };\n`;
strict.write({ 'up.config.js': config });
const vite = ['node_modules/vite/bin/vite.js', '--host', '127.0.0.1', '--port', `${strict.port}`];
const server = start(strict, ...vite);
await sleep(3000);
await timeRuns('`playwright test`', async () => {
  for (let count = 0; count < PLAIN_RUNS; count++)
    await run(strict, 'node_modules/@playwright/test/cli.js', 'test', '-c', 'up.config.js');
});
server.kill();
clock.close().closeAllConnections();
