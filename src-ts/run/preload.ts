// Loaded into every Node process of a verify run. It serves the faulty source from memory, and keeps Jest
// from writing anywhere but the scratch folder. crates/verify/src/launch.rs writes its orders.
import fs from 'node:fs';
import Module, { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { orders, type Fault } from './orders.js';

type Exports = Record<string, unknown>;
type Call<T = unknown> = (...args: unknown[]) => T;

interface CircusEvent {
  name: string;
  test?: { errors: unknown[]; mode?: string };
}

/**
 * What loads code for a test. ts-jest hands Jest what TypeScript has read. Jest's file crawler must see the
 * real text, or it would cache the fault.
 */
const LOADERS =
  /[\\/](jest-runtime|@jest[\\/]transform|ts-jest|typescript|vite|rolldown-vite|vite-plus-core)[\\/]/;

function isCalledByLoader(): boolean {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 6;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  const callers = stack
    .split('\n')
    .slice(1)
    .filter((frame) => !frame.includes(__filename));
  return callers.slice(0, 2).some((frame) => LOADERS.test(frame));
}

function serve({ file, text, loaded }: Fault): void {
  const isTheFile = (given: unknown): boolean =>
    typeof given === 'string' &&
    path.basename(given) === path.basename(file) &&
    fs.existsSync(given) &&
    fs.realpathSync(given) === fs.realpathSync(file);
  const faulty = (given: unknown, encoding: unknown): string | Buffer | undefined => {
    if (!isTheFile(given) || !isCalledByLoader()) return undefined;
    fs.writeFileSync(loaded, '');
    return encoding ? text : Buffer.from(text);
  };
  const [readFileSync, readFile] = [fs.readFileSync as Call, fs.promises.readFile as Call];
  Object.assign(fs, {
    readFileSync: (...args: unknown[]) => faulty(args[0], args[1]) ?? readFileSync(...args),
  });
  Object.assign(fs.promises, {
    readFile: async (...args: unknown[]) => faulty(args[0], args[1]) ?? (await readFile(...args)),
  });
  syncBuiltinESMExports();
}

/** Only the global config changes, because each project's is part of the key of Jest's transform cache. */
function withOurGlobalConfig(jestConfig: Exports): Exports {
  const read = jestConfig.readConfigs as Call<Promise<{ globalConfig: object }>>;
  const ours = {
    collectCoverage: orders.measured !== null,
    collectCoverageFrom: orders.measured ?? [],
    coverageDirectory: orders.coverage,
    coverageReporters: ['json'],
    coverageThreshold: undefined,
    reporters: [[path.join(__dirname, 'jest-reporter.cjs'), {}]],
    testResultsProcessor: undefined,
    json: false,
    outputFile: undefined,
    notify: false,
    updateSnapshot: 'none',
    bail: orders.fault ? 1 : 0,
    forceExit: true,
    passWithNoTests: true,
  };
  const readConfigs = async (...args: unknown[]): Promise<object> => {
    const configs = await read(...args);
    return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, ...ours }) };
  };
  return { ...jestConfig, __esModule: true, readConfigs };
}

/** `bail` waits for the end of a file. This skips the rest of it, and still lets its hooks clean up. */
function stoppingEarly(runFile: Call, { failed }: Fault): Call {
  return (...args) => {
    const environment = args[2] as { handleTestEvent?: Call };
    const handle = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      const { name, test } = event as CircusEvent;
      if (name === 'test_done' && test?.errors.length) fs.writeFileSync(failed, '');
      if (name === 'test_retry') fs.rmSync(failed, { force: true });
      if (name === 'test_start' && test && fs.existsSync(failed)) test.mode = 'skip';
      return handle?.(event, state);
    };
    return runFile(...args);
  };
}

const { fault } = orders;
const loader = Module as unknown as { _load: Call };
const load = loader._load;
loader._load = function (this: unknown, ...args) {
  const [request, exported] = [String(args[0]), load.apply(this, args)];
  if (request === 'jest-config') return withOurGlobalConfig(exported as Exports);
  if (!fault || !/jest-circus[\\/](build[\\/])?runner\.js$/.test(request)) return exported;
  return stoppingEarly(((exported as Exports).default ?? exported) as Call, fault);
};
if (fault) serve(fault);
