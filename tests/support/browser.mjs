// A Playwright project with a small app on loopback, for a real Chromium.
import http from 'node:http';
import { chromium, installed } from './programs.mjs';

const PAGES = {
  '/': '<h1>Shop</h1><button onclick="this.textContent = \'Paid\'">Pay</button>',
  '/checkout': '<h1>Checkout</h1>',
  '/broken': `<h1>Shop</h1><button>Pay</button><script>
console.error('No prices');
fetch('/api/prices').then(() => { document.title = 'asked'; throw new Error('Bad prices'); });
</script>`,
};

export async function serveApp() {
  const app = http.createServer(({ url }, response) => {
    const status = url === '/favicon.ico' ? 204 : PAGES[url] ? 200 : 500;
    response.writeHead(status, { 'content-type': 'text/html' }).end(PAGES[url]);
  });
  await new Promise((resolve) => app.listen(0, '127.0.0.1', resolve));
  app.unref();
  return `http://127.0.0.1:${app.address().port}`;
}

export const launchOptions = () => ({
  executablePath: chromium(),
  args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
});

export const SPEC_HEADER = "import { expect, test } from '@playwright/test';\n";

export function playwrightProject({ use, ...config }, files = {}, manifest = {}) {
  const whole = {
    testDir: 'e2e',
    workers: 1,
    ...config,
    use: { launchOptions: launchOptions(), ...use },
  };
  return installed({
    manifest,
    base: { 'playwright.config.ts': `export default ${JSON.stringify(whole)};\n`, ...files },
  });
}
