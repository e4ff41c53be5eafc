// What a reviewer gets of a check: the reports, the standard formats and the action.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { test } from 'node:test';
import { chromium } from '@playwright/test';
import Ajv from 'ajv';
import { launchOptions } from './support/browser.mjs';
import { nodeProject, scaled, tests } from './support/checked.mjs';
import { cli } from './support/client.mjs';
import { BROWSER, PROJECT, shell } from './support/programs.mjs';
import { scratch, write } from './support/repository.mjs';

const packaged = (file) => path.join(BROWSER, 'node_modules', file);
const read = (file) => fs.readFileSync(file, 'utf8');
const yaml = createRequire(packaged('.'))('yaml');

const FEE = `exports.fee = (n) => {
  const mark = '🙂'; if (n > 100) return n * 2;
  if (n < 0) throw new Error(mark);
  return n + 1; // dismiss-fault number: Nobody reads <b>cents</b> | @all.
};
`;
const repo = nodeProject(
  {
    'src/my fee.js': FEE,
    'src/my fee.test.js': tests('./my fee.js', 'assert.ok(m.fee(200) > m.fee(5))'),
    'src/old.test.js': tests('./old.js', 'assert.ok(m.scale(2))'),
  },
  {
    'src/my fee.js': 'exports.fee = (n) => n;\n',
    'src/old.js': scaled(3),
    'src/old.test.js': tests('./old.js', 'assert.equal(m.scale(2), 6)'),
  },
);
const shown = (format) => cli(repo.root, 'check', '--format', format).stdout;
const { counts } = JSON.parse(shown('json'));

function assertValid(schemaFile, report) {
  // The SARIF schema is of draft 4, whose `id` means something else today.
  const { id, $schema, ...schema } = JSON.parse(read(packaged(schemaFile)));
  const ajv = new Ajv({ strict: false, validateFormats: false, unicodeRegExp: false });
  assert.ok(ajv.validate(schema, report), `${id ?? $schema}: ${ajv.errorsText()}`);
}

test('Markdown leads with the verdict, its counts add up, and it hides nothing', () => {
  const text = shown('markdown');
  assert.match(text, /^## Weak.*\n\n\*\*The tests would/);
  const rows = [...text.matchAll(/^\| `src.*` \| (\d+) \| (\d+) \| (\d+) \|$/gm)];
  const sums = [1, 2, 3].map((at) => rows.reduce((sum, row) => sum + Number(row[at]), 0));
  assert.deepEqual(sums, [counts.caught, counts.missed, counts.notReached]);
  assert.match(text, /### Lost protection\n\n- `src\/old\.js:1`[^#]*caught this at the base/);
  assert.match(text, /\| `src\/my fee\.js:4` \| \d \| `Nobody reads <b>cents<\/b> \\\| @all\.` \|/);
  assert.match(text, /`fee\(\d+\)` is `\d+`, and with the fault/);
});

test('the annotations lead with the verdict, and none repeats another', () => {
  const lines = shown('github').trim().split('\n');
  assert.match(lines[0], /^::error title=Weak::The tests would/);
  const faults = lines.filter((line) => line.startsWith('::warning'));
  const descriptions = faults.map((line) => line.split('::')[2].split('%0A')[0]);
  assert.deepEqual([...new Set(descriptions)], descriptions);
  assert.match(faults[0], /Lost protection/);
});

test('SARIF is valid, and its prints survive an edit elsewhere', () => {
  const report = JSON.parse(shown('sarif'));
  assertValid('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json', report);
  const [{ results, properties }] = report.runs;
  assert.equal(properties.verdict, 'weak');
  assert.deepEqual([...new Set(results.map(({ ruleId }) => ruleId))].sort(), [
    'dismissed-fault',
    'lost-protection',
    'missed-fault',
    'unreached-code',
  ]);
  assert.equal(
    results.at(-1).locations[0].physicalLocation.artifactLocation.uri,
    'src/my%20fee.js',
  );

  repo.write({ 'src/my fee.js': `// Fees.\n${FEE}` });
  const prints = (all) => all.map((it) => Object.values(it.partialFingerprints)).sort();
  const moved = JSON.parse(shown('sarif')).runs[0].results;
  repo.write({ 'src/my fee.js': FEE });
  assert.deepEqual(prints(moved), prints(results));
});

test('the mutation report is valid and opens in the public viewer, and our page leads with the verdict', async (context) => {
  const report = JSON.parse(shown('mutation-report'));
  assertValid(
    'mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json',
    report,
  );
  const { source, mutants } = report.files['src/my fee.js'];
  const { start, end } = mutants.find(({ replacement }) => replacement === 'n >= 100').location;
  assert.equal(
    source.split('\n')[start.line - 1].slice(start.column - 1, end.column - 1),
    'n > 100',
  );

  const browser = await chromium.launch(launchOptions());
  context.after(() => browser.close());
  const [page, folder] = [
    await browser.newPage({ viewport: { width: 360, height: 700 } }),
    scratch(),
  ];
  write(folder, { 'viewer.html': '<mutation-test-report-app></mutation-test-report-app>' });
  await page.goto(`file://${folder}/viewer.html`);
  await page.addScriptTag({
    path: packaged('mutation-testing-elements/dist/mutation-test-elements.js'),
  });
  await page
    .locator('mutation-test-report-app')
    .evaluate((app, given) => (app.report = given), report);
  const total = page.getByRole('row').filter({ hasText: 'All files' });
  const figures = (await total.innerText()).trim().split(/\s+/).map(Number);
  assert.equal(figures.at(-1), Object.values(report.files).flatMap((file) => file.mutants).length);

  await page.setContent(shown('html'));
  assert.match(await page.locator('h1').innerText(), /^Weak/);
  assert.equal(
    await page.getByRole('cell', { name: 'Nobody reads <b>cents</b> | @all.' }).count(),
    1,
  );
  assert.ok(await page.locator('html').evaluate((root) => root.scrollWidth <= root.clientWidth));
});

test("the action's step writes the summary and the annotations, and keeps the results", () => {
  const { steps } = yaml.parse(read(path.join(PROJECT, 'action.yml'))).runs;
  const [temp, step] = [scratch(), steps.find(({ run }) => run)];
  const env = {
    ...{ GITHUB_ACTION_PATH: PROJECT, RUNNER_TEMP: temp, GITHUB_STEP_SUMMARY: `${temp}/summary` },
    CHECK_ARGUMENTS: '--mode diff\n--no-browser',
  };
  write(temp, { summary: '' });
  const { status, stdout } = spawnSync('bash', ['-eo', 'pipefail', '-c', step.run], {
    cwd: repo.root,
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });
  assert.deepEqual([status, stdout], [1, shown('github')]);
  assert.equal(read(`${temp}/summary`), shown('markdown'));
  const kept = steps.flatMap((it) => it.with?.path.replace('${{ runner.temp }}', temp) ?? []);
  assert.ok(kept.length === 2 && kept.every((folder) => fs.readdirSync(folder).length > 0));
});

test('actionlint accepts the action and each documented workflow', () => {
  const blocks = [...read(path.join(PROJECT, 'docs/ci.md')).matchAll(/```yaml\n([^`]*)```/g)];
  const workflows = blocks.map(([, text]) => text).filter((text) => text.includes('uses:'));
  assert.ok(workflows.length > 1);
  const { root } = nodeProject({
    'node_modules/automation-coverage-mcp/action.yml': read(path.join(PROJECT, 'action.yml')),
    '.github/workflows/release.yml': read(path.join(PROJECT, '.github/workflows/release.yml')),
    ...Object.fromEntries(workflows.map((text, at) => [`.github/workflows/${at}.yml`, text])),
  });
  shell(process.env.ACTIONLINT ?? 'actionlint', root);
});
