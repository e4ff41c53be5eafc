// Small apps whose tests run in a real Chromium: one under Vite, and one under Rspack with a Node backend.
import { launchOptions, SPEC_HEADER } from './browser.mjs';
import { BROWSER, installed } from './programs.mjs';
import { freePort } from './stores.mjs';

/** Each fault costs runs of a spec, so the change has only two: itself undone, and its operator. */
export const feeOf = (factor) =>
  `export function fee(n) {\n  return n * ${factor}; // dismiss-fault number, value: Two are enough.\n}\n`;

export const specOf = (body) =>
  `${SPEC_HEADER}test('shows the fee', async ({ page }) => {\n${body}\n});\n`;
export const shows = (text) =>
  `await page.goto('/');\nawait expect(page.getByRole('status')).toContainText('${text}');`;

const SHOW = "document.querySelector('p').textContent = `Fee ${fee(5)}`;\n";

function specProject({ port, webServer, config, manifest, base, change, home = BROWSER }) {
  const use = { baseURL: `http://127.0.0.1:${port}`, launchOptions: launchOptions() };
  const whole = { testDir: 'e2e', expect: { timeout: 1500 }, webServer, use, ...config };
  const repo = installed({
    home,
    manifest: { scripts: { 'test:e2e': 'playwright test' }, ...manifest },
    base: {
      'playwright.config.js': `export default ${JSON.stringify(whole)};\n`,
      'src/main.js': `import { fee } from './fee.js';\n${SHOW}`,
      'src/fee.js': feeOf(2),
      ...base,
    },
    change: { 'src/fee.js': feeOf(3), ...change },
  });
  return Object.assign(repo, { port });
}

export async function viteApp({ command = 'vite', base, manifest, ...rest }) {
  const port = await freePort();
  return specProject({
    port,
    webServer: { command: `npx ${command} --host 127.0.0.1 --port ${port}`, port },
    manifest: { type: 'module', ...manifest },
    base: {
      'index.html': '<p role="status"></p><script type="module" src="/src/main.js"></script>\n',
      ...base,
    },
    ...rest,
  });
}

export async function rspackApp({ base, ...rest }) {
  const [port, backend] = [await freePort(), await freePort()];
  const devServer = { host: '127.0.0.1', port, static: 'public' };
  return specProject({
    port,
    webServer: [
      { command: 'npx rspack serve', port },
      { command: 'node src/server.mjs', port: backend },
    ],
    base: {
      'rspack.config.js': `module.exports = ${JSON.stringify({ mode: 'development', lazyCompilation: false, entry: './src/main.js', devServer })};\n`,
      'public/index.html': '<p role="status"></p><script src="/main.js"></script>\n',
      'src/main.js': `import { fee } from './fee.js';
fetch('http://127.0.0.1:${backend}').then(async (reply) => {
  document.querySelector('p').textContent = \`Fee \${fee(5)}, tax \${await reply.text()}\`;
});
`,
      'src/server.mjs': `import http from 'node:http';
import { fee } from './tax.mjs';
http.createServer((_, reply) => reply.setHeader('access-control-allow-origin', '*').end(String(fee(7)))).listen(${backend}, '127.0.0.1');
`,
      'src/tax.mjs': feeOf(2),
      ...base,
    },
    ...rest,
  });
}

/** `src/*.page.test.js` run in a browser, and `src/*.node.test.js` under Node. */
export function mixedVitest({ base, change, home = BROWSER }) {
  const config = `import { playwright } from '@vitest/browser-playwright';
const provider = playwright({ launchOptions: ${JSON.stringify(launchOptions())} });
const browser = { enabled: true, api: { host: '127.0.0.1' }, instances: [{ browser: 'chromium' }], provider };
const projects = [
  { test: { name: 'node', include: ['src/*.node.test.js'] } },
  { server: { fs: { strict: false } }, test: { name: 'page', include: ['src/*.page.test.js'], browser } },
];
export default { server: { fs: { strict: false } }, test: { projects } };
`;
  return installed({
    home,
    manifest: { type: 'module', scripts: { test: 'vitest' } },
    base: { 'vitest.config.js': config, ...base },
    change,
  });
}
