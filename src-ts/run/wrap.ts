// The few ways in which the preload steps between a program and what it calls.
import Module from 'node:module';

export type Call<Result = unknown> = (...args: unknown[]) => Result;
export type Exports = Record<string, unknown>;

/** Puts `around` in place of a method, which keeps its name and properties. An absent one is left alone. */
export function wrap(
  owner: object,
  name: string,
  around: (proceed: Call, args: unknown[], self: unknown) => unknown,
): void {
  const methods = owner as Record<string, Call | undefined>;
  const method = methods[name];
  if (!method) return;
  methods[name] = new Proxy(method, {
    apply: (target, self: unknown, args: unknown[]) =>
      around((...given) => Reflect.apply(target, self, given), args, self),
  });
}

/** `prepare` gives the arguments that a class is then constructed with. */
export function wrapClass(
  owner: object,
  name: string,
  prepare: (args: unknown[]) => unknown[],
): void {
  const classes = owner as Record<string, (new (...args: unknown[]) => object) | undefined>;
  const original = classes[name];
  if (typeof original !== 'function') return;
  classes[name] = new Proxy(original, {
    construct: (target, args: unknown[], made) =>
      Reflect.construct(target, prepare(args), made) as object,
  });
}

/** `replace` sees what each `require` gives, and may give something else. */
export function onRequire(
  replace: (request: string, exported: Exports, parent: string) => unknown,
): void {
  wrap(Module, '_load', (proceed, args) => {
    const parent = (args[1] as { filename?: string } | null | undefined)?.filename ?? '';
    const exported = proceed(...args) as Exports;
    return replace(String(args[0]), exported, parent) ?? exported;
  });
}

/** That a feature is experimental is for the project's own code to be told. */
export function quietly<Result>(work: () => Result): Result {
  const emitWarning = Object.getOwnPropertyDescriptor(process, 'emitWarning') ?? {};
  process.emitWarning = (): void => undefined;
  try {
    return work();
  } finally {
    Object.defineProperty(process, 'emitWarning', emitWarning);
  }
}

const RealError = Error;

/** The nearest frames of the stack that are not ours, as `function file`. */
export function callers(most: number): string[] {
  const saved = Object.getOwnPropertyDescriptors(RealError);
  // A source map hook would be slow here, and would read files.
  RealError.prepareStackTrace = (_, frames) =>
    frames.map((frame) => `${frame.getFunctionName() ?? ''} ${frame.getFileName() ?? ''}`);
  RealError.stackTraceLimit = most + 12;
  // While one stack is being written, as by a source map hook, another is only text.
  const stack = new RealError().stack as string | string[];
  const frames = Array.isArray(stack) ? stack : [];
  Reflect.deleteProperty(RealError, 'prepareStackTrace');
  Object.defineProperties(RealError, saved);
  return frames.filter((frame) => !frame.endsWith(__filename)).slice(0, most);
}
