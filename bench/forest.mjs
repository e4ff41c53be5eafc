// A repository in the shape of rhdh-plugins: workspaces of plugins, with helpers, components, routers and
// tests of the usual sizes. A branch changes a fifth of the first workspace.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const WORKSPACE = 'workspaces/w0';
const PLUGINS = 10;
const SOURCES = 66;
/** Half of the sources have a test. */
export const FILES_PER_WORKSPACE = PLUGINS * (1 + 1.5 * SOURCES);
const LICENCE = `/*\n${' * A line of the licence that every file starts with.\n'.repeat(13)} */\n`;
const FUNCTIONS = 10;
/** The licence and an import. */
const HEAD_LINES = 16;

const BODIES = {
  utils: (name, limit) => `export function ${name}(entity: { weight: number; kind?: string }) {
  if (entity.weight > ${limit}) {
    throw new RangeError('Too heavy for ${name}');
  }
  return { kind: entity.kind ?? 'component', total: base(entity.weight) };
}
`,
  components: (name, limit) => `export function View${name}({ items }: { items: string[] }) {
  if (items.length > ${limit}) {
    return <p role="alert">Too many for ${name}</p>;
  }
  return <ul>{items.map((item) => <li key={item}>{base(item)}</li>)}</ul>;
}
`,
  service: (name, limit) => `export function ${name}(router: Router) {
  if (router.stack.length > ${limit}) {
    throw new Error('Too many routes for ${name}');
  }
  return router.get('/${name}', (req, res) => res.json(base(req.query)));
}
`,
};
const FOLDERS = Object.keys(BODIES);

const folderOf = (n) => FOLDERS[n % FOLDERS.length];
const sourceOf = (n) =>
  `src/${folderOf(n)}/file${n}.${folderOf(n) === 'components' ? 'tsx' : 'ts'}`;

function sourceText(id, n, limit) {
  const from = n === 0 ? 'lodash' : `../${folderOf(n >> 1)}/file${n >> 1}`;
  const bodies = Array.from({ length: FUNCTIONS }, (_, k) =>
    BODIES[folderOf(n)](`f${id}x${n}x${k}`, k % 3 ? k : limit),
  );
  return `${LICENCE}import base from '${from}';\n${bodies.join('')}export default base;\n`;
}

function testText(id, n) {
  const one = (k) =>
    `  it('handles case ${k} of ${id}', () => {\n    expect(subject({ weight: ${k} })).toEqual({ kind: 'component', total: ${k} });\n  });\n`;
  const harness =
    folderOf(n) === 'components' ? "import { render } from '@testing-library/react';\n" : '';
  return `${LICENCE}${harness}import subject from './file${n}';\ndescribe('file${n}', () => {\n${Array.from({ length: 20 }, (_, k) => one(k)).join('')}});\n`;
}

/** The line and the hits of each statement. */
const STATEMENTS = Array.from({ length: FUNCTIONS }, (_, k) =>
  [
    [2, 1],
    [3, 0],
    [5, 1],
  ].map(([line, hits]) => [HEAD_LINES + 6 * k + line, hits]),
).flat();

const lcovEntry = (file) =>
  `SF:${file}\n${STATEMENTS.map(([line, hits]) => `DA:${line},${hits}\n`).join('')}end_of_record\n`;

function istanbulEntry(file) {
  const place = ([line]) => ({ start: { line, column: 2 }, end: { line, column: 40 } });
  const byId = (make) => ({ ...STATEMENTS.map(make) });
  return `${JSON.stringify(file)}:${JSON.stringify({ path: file, statementMap: byId(place), s: byId(([, hits]) => hits) })}`;
}

export function generate(root, { files, reportMb }) {
  const identity = [
    '-c',
    'user.name=Bench',
    '-c',
    'user.email=bench@example.com',
    '-c',
    'gc.auto=0',
  ];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: root, stdio: 'pipe' });
  function write(file, text) {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), typeof text === 'string' ? text : JSON.stringify(text));
  }
  const sources = [];
  write('.gitignore', 'node_modules\ncoverage\n*.report.json\n');
  write('package.json', { name: 'plugins' });
  for (let w = 0; w < Math.max(1, Math.round(files / FILES_PER_WORKSPACE)); w++) {
    write(`workspaces/w${w}/package.json`, {
      name: `w${w}`,
      workspaces: ['plugins/*'],
      scripts: { test: 'backstage-cli repo test' },
    });
    for (let p = 0; p < PLUGINS; p++) {
      const [dir, id] = [`workspaces/w${w}/plugins/p${p}`, `${w}p${p}`];
      write(`${dir}/package.json`, {
        name: `@w${w}/p${p}`,
        backstage: { role: 'common-library' },
        scripts: { test: 'backstage-cli package test' },
      });
      for (let n = 0; n < SOURCES; n++) {
        sources.push({ file: `${dir}/${sourceOf(n)}`, id, n });
        write(sources.at(-1).file, sourceText(id, n, 100));
        if (n % 2) write(sources.at(-1).file.replace('.ts', '.test.ts'), testText(id, n));
      }
    }
  }
  git('init', '--initial-branch=main');
  git('-c', 'core.bigFileThreshold=1', 'add', '--all');
  git('commit', '--quiet', '--message', 'Base');
  git('checkout', '-b', 'feature');
  const own = sources.filter(({ file }) => file.startsWith(`${WORKSPACE}/`));
  for (const { file, id, n } of own.filter((_, index) => index % 10 < 3))
    write(file, sourceText(id, n, 200));
  git('commit', '--quiet', '--all', '--message', 'Change');

  write(`${WORKSPACE}/coverage/lcov.info`, own.map(({ file }) => lcovEntry(file)).join(''));
  const large = fs.openSync(path.join(root, 'large.report.json'), 'w');
  for (let n = 0, bytes = 0; bytes < reportMb * 2 ** 20; n++) {
    const file = sources[n]?.file ?? `workspaces/gone/src/gone${n}.ts`;
    bytes += fs.writeSync(large, `${n === 0 ? '{' : ','}${istanbulEntry(path.join(root, file))}`);
  }
  fs.writeSync(large, '}');
  fs.closeSync(large);
  git('status');
  return { changed: own[0].file };
}
