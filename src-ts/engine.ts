// The Rust engine, behind typed functions.
import { addon } from './addon.js';
import { AutomationCoverageError, type ErrorBody } from './error.js';
import { DIST } from './home.js';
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
  ok?: unknown;
  error?: ErrorBody;
}

function unwrap(outcome: string | Event): unknown {
  const { ok, error } = typeof outcome === 'string' ? (JSON.parse(outcome) as Event) : outcome;
  if (error) throw new AutomationCoverageError(error);
  return ok;
}

function settingsJson(settings: Settings, isCommandLine = false): string {
  const { root, maxAnswerChars, framework, patterns, toolsets, readOnly } = settings;
  return JSON.stringify({
    ...{ root, maxAnswerChars, framework, patterns, toolsets, readOnly, isCommandLine },
    // A command means the shell's folder, whichever project an agent above it has open.
    projectDir: isCommandLine ? undefined : process.env.CLAUDE_PROJECT_DIR,
    refusesAliases: /^(true|1)$/i.test(process.env.MCP_DISABLE_TOOL_ALIASES ?? ''),
    helpers: DIST,
  });
}

export function describe(settings: Settings = {}): Description {
  return unwrap(addon().describe(settingsJson(settings))) as Description;
}

/** A tool, or an operation that only the command line has. */
export function describeOne(name: string): Tool {
  return unwrap(addon().describeOne(name, settingsJson({}, true))) as Tool;
}

/** The one loop that drives every operation: it runs what the engine asks for, until there is an outcome. */
export async function callTool(
  name: string,
  args: unknown,
  options: CallOptions = {},
  isCommandLine = false,
): Promise<Reply> {
  const { signal, onProgress } = options;
  signal?.throwIfAborted();
  const outcome = await new Promise<Event>((resolve) => {
    const settings = settingsJson(options, isCommandLine);
    const call = new (addon().Call)(name, JSON.stringify(args ?? {}), settings, (json) => {
      const event = JSON.parse(json) as Event;
      if (event.progress !== undefined) {
        onProgress?.(event.progress);
      } else if (event.run) {
        void execute(event.run, signal).then((ended) => call.resume(JSON.stringify(ended)));
      } else {
        signal?.removeEventListener('abort', cancel);
        resolve(event);
      }
    });
    const cancel = (): void => call.cancel();
    signal?.addEventListener('abort', cancel);
  });
  signal?.throwIfAborted();
  return unwrap(outcome) as Reply;
}

export function promptText(name: string, args: unknown): string {
  return unwrap(addon().prompt(name, JSON.stringify(args ?? {}))) as string;
}

export function resourceText(uri: string, settings: Settings): string {
  return unwrap(addon().resource(uri, settingsJson(settings))) as string;
}
