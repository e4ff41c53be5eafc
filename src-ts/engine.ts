// The Rust engine, behind typed functions.
import { addon } from './addon.js';
import { AutomationCoverageError, type ErrorBody } from './error.js';
import { DIST } from './home.js';
import { Lingering } from './lingering.js';
import { execute, type Run } from './run/run.js';

export interface Settings {
  /** The default `cwd`, and the folder that no path argument may leave. */
  root?: string;
  /** An answer stays under this many characters. Default 24,000. */
  maxAnswerChars?: number;
  /** The inventory's default `framework`. */
  framework?: string;
  /** The inventory's default `patterns`. */
  patterns?: string[];
  /** Default: all of `plan`, `inventory`, `verify` and `playwright`. */
  toolsets?: string[];
  /** Refuses every tool that writes or runs code. */
  readOnly?: boolean;
}

export interface CallOptions extends Settings {
  /** Stops the work, and every process that it started. */
  signal?: AbortSignal;
  /** Told of each step of a tool that runs programs. */
  onProgress?: (message: string) => void;
}

/** What only the command line asks for. */
interface OwnOptions extends CallOptions {
  /** Stops the work as `signal` does, and a check still answers with what it has. */
  interruption?: AbortSignal;
}

// A type and not an interface, which the SDK's index signature would refuse.
type Property = { type: string; description: string; enum?: string[] };

export interface Tool {
  name: string;
  description: string;
  title: string;
  inputSchema: {
    type: 'object';
    required?: string[];
    properties: Record<string, Property>;
    examples: Record<string, string | number | boolean | string[]>[];
  };
}

export interface Description {
  version: string;
  instructions: string;
  tools: Tool[];
  prompts: { name: string }[];
  resources: { uri: string; name: string; mimeType: string }[];
}

export interface Reply {
  answer: object;
  /** Set where the answer's text is not its JSON. */
  text?: string;
  /** The tool that answered, where it was called by an alias. */
  aliasOf?: string;
}

interface Event {
  progress?: string;
  run?: Run;
  /** Tells runs that overlap apart. */
  serial?: number;
  /** An answer for now, from an operation that waits to go on. */
  paused?: Reply;
  ok?: unknown;
  error?: ErrorBody;
}

function unwrap(outcome: string | Event): unknown {
  const { ok, error } = typeof outcome === 'string' ? (JSON.parse(outcome) as Event) : outcome;
  if (error) throw new AutomationCoverageError(error);
  return ok;
}

type Door = 'library' | 'command line' | 'server';

function settingsJson(settings: Settings, door: Door = 'library'): string {
  const { root, maxAnswerChars, framework, patterns, toolsets, readOnly } = settings;
  const isCommandLine = door === 'command line';
  return JSON.stringify({
    ...{ root, maxAnswerChars, framework, patterns, toolsets, readOnly, isCommandLine },
    // A command means the shell's folder, whichever project an agent above it has open.
    projectDir: isCommandLine ? undefined : process.env.CLAUDE_PROJECT_DIR,
    refusesAliases: /^(true|1)$/i.test(process.env.MCP_DISABLE_TOOL_ALIASES ?? ''),
    helpers: DIST,
    mayLinger: door === 'server',
  });
}

export function describe(settings: Settings = {}): Description {
  return unwrap(addon().describe(settingsJson(settings))) as Description;
}

/** A tool, or an operation that only the command line has. */
export function describeOne(name: string): Tool {
  return unwrap(addon().describeOne(name, settingsJson({}, 'command line'))) as Tool;
}

/** The one loop that drives every operation: it runs what the engine asks for, until there is an outcome. */
class Operation {
  private readonly call: InstanceType<ReturnType<typeof addon>['Call']>;
  private readonly stopping = new AbortController();
  private caller?: { onProgress?: CallOptions['onProgress']; resolve: (event: Event) => void };

  constructor(name: string, args: object, settings: string) {
    this.call = new (addon().Call)(name, JSON.stringify(args), settings, (json) => {
      const event = JSON.parse(json) as Event;
      if (event.progress !== undefined) this.caller?.onProgress?.(event.progress);
      else if (event.run) void this.run(event.run, event.serial ?? 0);
      else this.caller?.resolve(event);
    });
  }

  private async run(run: Run, serial: number): Promise<void> {
    const ended = await execute(run, this.stopping.signal);
    this.call.resume(serial, JSON.stringify(ended));
  }

  /** Waits for its outcome, or for an answer for now. */
  async attend({ signal, interruption, onProgress }: OwnOptions): Promise<Event> {
    const cancel = (): void => this.cancel();
    signal?.addEventListener('abort', cancel);
    interruption?.addEventListener('abort', () => {
      this.call.interrupt();
      this.stopping.abort();
    });
    const event = await new Promise<Event>((resolve) => (this.caller = { onProgress, resolve }));
    signal?.removeEventListener('abort', cancel);
    this.caller = undefined;
    return event;
  }

  goOn({ timeoutMs }: { timeoutMs?: unknown }): void {
    // Some clients send a number as text. JSON writes anything that is no number as null.
    this.call.goOn(JSON.stringify(Math.max(0, Math.round(Number(timeoutMs ?? NaN)))));
  }

  private cancel(): void {
    this.call.cancel();
    this.stopping.abort();
  }

  end(): Promise<unknown> {
    const outcome = this.attend({});
    this.cancel();
    return outcome;
  }
}

const MAY_PAUSE = ['verify_tests', 'check_changes'];
const lingering = new Lingering<Operation>();

/** For a server that is closing. */
export const endLingering = (): Promise<unknown> => lingering.end();

export async function callTool(
  name: string,
  args: unknown,
  options: OwnOptions = {},
  door: Door = 'library',
): Promise<Reply> {
  const given: object = args ?? {};
  options.signal?.throwIfAborted();
  const paused = MAY_PAUSE.includes(name) ? await lingering.take({ name, ...given }) : undefined;
  if (!paused) options.signal?.throwIfAborted();
  const operation = paused ?? new Operation(name, given, settingsJson(options, door));
  const attended = operation.attend(options);
  paused?.goOn(given);
  const outcome = await attended;
  if (outcome.paused) {
    const { nextCursor: cursor } = outcome.paused.answer as { nextCursor: string };
    lingering.keep({ name, ...given, cursor }, operation);
  }
  if (options.signal?.aborted && outcome.paused) await lingering.end();
  options.signal?.throwIfAborted();
  return outcome.paused ?? (unwrap(outcome) as Reply);
}

export function promptText(name: string, args: unknown): string {
  return unwrap(addon().prompt(name, JSON.stringify(args ?? {}))) as string;
}

export function resourceText(uri: string, settings: Settings): string {
  return unwrap(addon().resource(uri, settingsJson(settings))) as string;
}
