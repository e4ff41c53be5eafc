// The user's own command starts the runner: what comes before it runs once, and what follows it does not run.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { scaled, tests } from './support/checked.mjs';
import { BIN, warning } from './support/client.mjs';
import { DOUBLE, DRIVEN, drivenProject, ONE_FAULT, outcomesOf, QUICK } from './support/driven.mjs';
import { processesIn } from './support/processes.mjs';
import { installed, NEWER, newerNode, PROJECT, shell } from './support/programs.mjs';

const EXACT = 'assert.equal(m.scale(3), 6)';
const SOURCE = scaled(2).replace('\n', ` ${ONE_FAULT}\n`);
const needs = (name) => `assert.equal(process.env.${name}, 'test');\n  ${EXACT}`;
const fee = (folder, body = EXACT) => ({
  [`${folder}/fee.js`]: SOURCE,
  [`${folder}/fee.test.js`]: tests('./fee.js', body),
});

function project(scripts, { base, change = fee('src'), manifest, home = PROJECT } = {}) {
  const ignored = 'node_modules\ncoverage\ndist\n*.log\n.turbo\n.nx\n.yarn\n';
  const files = { '.gitignore': ignored, ...base };
  const repo = installed({ home, manifest: { scripts, ...manifest }, base: files, change });
  const folders = [path.join(NEWER, 'node_modules/.bin'), path.dirname(newerNode())];
  const PATH = [...(home === NEWER ? folders : []), process.env.PATH].join(path.delimiter);
  const env = { PATH, TURBO_TELEMETRY_DISABLED: '1', YARN_ENABLE_TELEMETRY: '0' };
  async function check() {
    const options = { cwd: repo.root, env: { ...process.env, ...env } };
    const run = promisify(execFile)(process.execPath, [BIN, 'check', '--json'], options);
    const answer = JSON.parse((await run.catch((failed) => failed)).stdout);
    assert.deepEqual(processesIn(repo.root), []);
    return answer;
  }
  const file = (name) => path.join(repo.root, name);
  const read = (name) => (fs.existsSync(file(name)) ? fs.readFileSync(file(name), 'utf8') : '');
  async function prove() {
    const answer = await check();
    assert.equal(answer.verdict, 'proven', JSON.stringify(answer));
    return answer;
  }
  return { ...repo, env, check, prove, read };
}

/** Three packages, of which the branch changes `core` and `till`. */
function monorepo(test, { own = 'node --test', body = needs('DB'), base, manifest } = {}) {
  const member = (name, more) => ({
    [`packages/${name}/package.json`]: {
      name,
      version: '1.0.0',
      scripts: {
        test: `sh -c 'echo ${name} >> ../../steps.log' && ${own} && touch ../../after.log`,
      },
      ...more,
    },
  });
  return project(
    { test: `${test} && touch after.log` },
    {
      home: NEWER,
      manifest: { private: true, workspaces: ['packages/*'], ...manifest },
      base: { ...member('core'), ...member('docs'), ...member('till'), ...base },
      change: { ...fee('packages/core/src', body), ...fee('packages/till/src', body) },
    },
  );
}

async function expectOnlyWhatIsNeeded(repo) {
  await repo.prove();
  const steps = repo.read('steps.log').trim().split('\n').sort();
  assert.deepEqual([steps, fs.existsSync(`${repo.root}/after.log`)], [['core', 'till'], false]);
}

describe('one package', { concurrency: 2 }, () => {
  test('a generator runs once, a linter does not, and nothing runs after the tests', async () => {
    const repo = project({
      pretest: 'echo generated >> steps.log',
      test: 'prettier --write . && tsc --noEmit && node --test; echo after >> steps.log',
      posttest: 'echo post >> steps.log',
    });
    const { message } = warning(await repo.prove(), 'STEPS_SKIPPED');
    assert.match(message, /`prettier --write \.`, `tsc --noEmit`, `echo after.*`echo post/);
    assert.deepEqual([repo.read('steps.log'), repo.git('status', '-s')], ['generated\n', '']);
  });

  test('make and a shell script that overwrites NODE_OPTIONS, whose trap cleans up', async () => {
    const script = `set -e\ntrap 'echo down >> steps.log' EXIT\nexport DB=test\nNODE_OPTIONS=--no-warnings node --test\necho after >> steps.log\n`;
    const base = { Makefile: 'test:\n\tsh run.sh\n', 'run.sh': script };
    const repo = project({ test: 'make test' }, { base, change: fee('src', needs('DB')) });
    await repo.prove();
    assert.equal(repo.read('steps.log'), 'down\n');
  });

  test('a program that holds a server and calls Jest itself runs once', async () => {
    const run = `require('fs').appendFileSync('steps.log', 'up');
const server = require('http').createServer((_, response) => response.end('3')).listen(0, '127.0.0.1', () => {
  process.env.RATES = 'http://127.0.0.1:' + server.address().port;
  require('jest').run([]);
});`;
    const spec = `it('works', async () => expect(require('./fee.js').scale(+await (await fetch(process.env.RATES)).text())).toBe(6));`;
    const change = { 'src/fee.js': SOURCE, 'src/fee.test.js': spec };
    const repo = project({ test: 'node run.js' }, { base: { 'run.js': run }, change });
    await repo.prove();
    assert.equal(repo.read('steps.log'), 'up');
  });

  test('a test file that Node starts without --test', () =>
    project({ test: 'DB=test node src/fee.test.js' }, { change: fee('src', needs('DB')) }).prove());

  test('a later run of the same file catches what the first one misses', async () => {
    const change = fee('src', `assert.ok(m.scale(3));\n  if (process.env.ALL) ${EXACT}`);
    const repo = project({ test: 'node --test && ALL=1 node --test' }, { change });
    await repo.prove();
    assert.equal((await repo.prove()).testFiles.run, 0);
  });

  for (const wrapper of ['c8 --100', 'nyc --reporter=lcov --check-coverage --lines 101'])
    test(`${wrapper} leaves the last report alone, and lets a later runner start`, async () => {
      const base = { 'other/a.test.js': '' };
      const script = `${wrapper} node --test other/a.test.js && ${wrapper} node --test src/fee.test.js`;
      const repo = project({ test: script }, { base, home: NEWER });
      const kept = ['coverage/lcov.info', 'coverage/tmp/a.json', '.nyc_output/a.json'];
      repo.write(Object.fromEntries(kept.map((name) => [name, 'mine'])));
      await repo.prove();
      assert.deepEqual(kept.map(repo.read), ['mine', 'mine', 'mine']);
    });

  test('a record ends with what a generator reads', async () => {
    const change = fee('src', "assert.equal(m.scale(3), require('../dist/expected.json'))");
    const scripts = {
      pretest: 'mkdir -p dist && cp seed.txt dist/expected.json',
      test: 'node --test',
    };
    const repo = project(scripts, { base: { 'seed.txt': '6' }, change });
    await repo.prove();
    repo.write({ 'seed.txt': '7' });
    assert.equal((await repo.check()).verdict, 'failing');
  });

  test('what a generator computes with the changed code proves nothing', async () => {
    const seed =
      "require('fs').writeFileSync('seed.log', String(require('./src/fee.js').scale(3)));";
    const change = fee('src', "assert.equal(m.scale(3), +require('fs').readFileSync('seed.log'))");
    const repo = project(
      { test: 'node seed.js && node --test' },
      { base: { 'seed.js': seed }, change },
    );
    const { verdict, blocked } = await repo.check();
    assert.equal(verdict, 'setup-required');
    assert.match(blocked[0].nextStep, /`seed\.js` makes `seed\.log` from `src\/fee\.js`/);
  });

  test('what reaches the tests from the changed code in a variable proves nothing', async () => {
    const base = { 'seed.js': "console.log(String(require('./src/fee.js').scale(3)));" };
    const command = { test: 'SEED=$(node seed.js); DB=test SEED=$SEED node --test' };
    base['helper.js'] = 'exports.expected = () => +process.env.SEED;';
    const change = fee('src', "assert.equal(m.scale(3), require('../helper.js').expected())");
    const repo = project(command, { base, change });
    const [{ verdict, nextStep }] = (await repo.check()).blocked;
    assert.equal(verdict, 'setup-required');
    assert.match(nextStep, /`seed\.js` makes the variable `SEED` from `src\/fee\.js`/);
    repo.write(fee('src', needs('DB')));
    await repo.prove();
  });

  test('what reaches the tests from the changed code through a server proves nothing', async (t) => {
    let kept;
    const store = http.createServer((request, response) => {
      if (request.method === 'PUT') kept = request.url.slice(1);
      response.end(kept);
    });
    await once(store.listen(0, '127.0.0.1'), 'listening');
    t.after(() => store.close());
    const url = `http://127.0.0.1:${store.address().port}/`;
    const seed = `fetch('${url}' + require('./src/fee.js').scale(3), { method: 'PUT' });`;
    const change = fee('src', `assert.equal(m.scale(3), await (await fetch('${url}')).json())`);
    const repo = project(
      { test: 'node seed.js && node --test' },
      { base: { 'seed.js': seed }, change },
    );
    const { verdict, blocked } = await repo.check();
    assert.equal(verdict, 'setup-required');
    assert.match(blocked[0].nextStep, /`seed\.js` runs `src\/fee\.js` before the tests/);
  });

  test('a command that starts no runner is refused, and the setting in the answer mends it', async () => {
    const repo = project({ test: 'node -e "console.log(1 + 1); process.exit(4)" && node --test' });
    const [{ verdict, nextStep, failures }] = (await repo.check()).blocked;
    assert.equal(verdict, 'setup-required');
    assert.match(
      `${nextStep}\n${failures[0].message}`,
      /^`npm test` in `\.` stopped before[^]*^2$/m,
    );
    repo.write({ '.automation-coverage.yaml': /`(testCommands.*?)`/.exec(nextStep)[1] });
    await repo.prove();
  });

  test("a pre-commit hook's variables do not lead a test into the user's repository", () => {
    const git = "require('child_process').execSync('git init -q && git add -A', { cwd })";
    const body = `const cwd = require('fs').mkdtempSync(require('os').tmpdir() + '/own-');
  require('fs').writeFileSync(cwd + '/sample', '');\n  ${git};
  require('fs').rmSync(cwd, { recursive: true });\n  ${EXACT}`;
    const repo = project({ test: 'node --test' }, { change: fee('src', body) });
    const hook = { GIT_DIR: `${repo.root}/.git`, GIT_INDEX_FILE: `${repo.root}/.git/index` };
    assert.match(shell(`node "${BIN}" check`, repo.root, hook), /^Proven/);
    assert.equal(repo.git('status', '--porcelain'), '');
  });
});

describe(
  "a monorepo's root starts the packages that are needed, each once",
  { concurrency: 2 },
  () => {
    test('npm', () => expectOnlyWhatIsNeeded(monorepo('DB=test npm test --workspaces')));

    test('pnpm', () => {
      const base = { 'pnpm-workspace.yaml': "packages: ['packages/*']\n", 'pnpm-lock.yaml': '' };
      return expectOnlyWhatIsNeeded(monorepo('dotenv -v DB=test -- pnpm -r test', { base }));
    });

    test('Yarn, with its file of variables', () => {
      const base = {
        'yarn.lock': '',
        '.env.yarn': 'DB=test\n',
        '.yarnrc.yml': 'nodeLinker: node-modules\n',
      };
      const repo = monorepo('yarn workspaces foreach -A --exclude sample run test', { base });
      Object.assign(repo.env, { YARN_GLOBAL_FOLDER: path.join(repo.root, '.yarn') });
      shell('rm -r node_modules && yarn install --no-immutable', repo.root, repo.env);
      repo.commit();
      return expectOnlyWhatIsNeeded(repo);
    });

    const CACHED = {
      Turborepo: ['DB=test turbo run test', { 'turbo.json': { tasks: { test: { env: ['DB'] } } } }],
      Nx: [
        'nx run-many -t test',
        { 'nx.json': { targetDefaults: { test: { cache: true } } }, '.env.test': 'DB=test\n' },
      ],
    };
    for (const [name, [script, base]] of Object.entries(CACHED))
      test(`${name}, whose cache neither answers nor learns`, async () => {
        const manifest = { packageManager: 'npm@10.0.0' };
        const repo = monorepo(script, { base, manifest });
        const env = { ...repo.env, NX_DAEMON: 'false', NX_NO_CLOUD: 'true' };
        await expectOnlyWhatIsNeeded(repo);
        repo.write({ 'steps.log': null });
        shell('npm test', repo.root, env);
        assert.deepEqual(repo.read('steps.log').trim().split('\n').sort(), [
          'core',
          'docs',
          'till',
        ]);
        shell('rm -r steps.log after.log .git/automation-coverage', repo.root);
        await expectOnlyWhatIsNeeded(repo);
      });

    test('and a package that it leaves out is not run without its variables', async () => {
      const repo = monorepo('DB=test npm test --workspace=docs');
      assert.deepEqual(
        [(await repo.check()).verdict, repo.read('steps.log')],
        ['setup-required', ''],
      );
    });
  },
);

describe(
  'a value that a set-up computes with the changed code proves nothing',
  { concurrency: 2 },
  () => {
    const seed = (how) =>
      `${how} async () => {\n  process.env.SEED = (await import('./src/fee.js')).double(2);\n};\n`;
    const required = "process.env.SEED = require('./src/fee.js').double(2);";
    const jest = { header: DRIVEN['Jest 30 with SWC'].header, isCommonJs: true };
    const environment = `const { TestEnvironment } = require('jest-environment-node');\n${required}\nmodule.exports = TestEnvironment;`;
    const cases = {
      "Jest's global set-up": [
        jest,
        'jest --globalSetup ./seed.js',
        `module.exports = () => { ${required} };`,
      ],
      "Jest's environment": [jest, 'jest --env ./seed.js', environment],
      "Mocha's global set-up": [
        QUICK,
        'mocha -r ./seed.js src/*.test.js',
        `exports.mochaGlobalSetup = () => { ${required} };`,
      ],
      "Vitest's global set-up": [
        { ...DRIVEN['Vitest 4'], extension: 'js' },
        'vitest',
        seed('export default'),
      ],
    };
    for (const [name, [runner, script, text]] of Object.entries(cases))
      test(name, async () => {
        const answer = await drivenProject(runner, {
          source: DOUBLE,
          tests: "it('matches', () => same(String(m.double(2)), process.env.SEED));",
          manifest: { scripts: { test: script } },
          base: {
            'seed.js': text,
            'vitest.config.js': "export default { test: { globalSetup: './seed.js' } };",
          },
        }).verify();
        assert.deepEqual(outcomesOf(answer), ['double missed'], JSON.stringify(answer));
      });
  },
);

test('node:test without isolation keeps the file that sets things up, and gives it no credit', async () => {
  const script = 'node --test --experimental-test-isolation none src/0-env.js src/fee.test.js';
  const setUp = tests('./fee.js', EXACT).replace('\n', "\nprocess.env.DB = 'test';\n");
  for (const [body, verdict] of [
    [needs('DB'), 'proven'],
    [needs('DB').replace(EXACT, 'assert.ok(m.scale(3))'), 'weak'],
  ]) {
    const options = { home: NEWER, base: { 'src/0-env.js': setUp }, change: fee('src', body) };
    const repo = project({ test: script }, options);
    const output = shell(
      `node "${BIN}" verify src/fee.test.js --json || true`,
      repo.root,
      repo.env,
    );
    assert.match(output, new RegExp(`"verdict":"${verdict}"`));
  }
});
