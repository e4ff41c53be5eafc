// The Rust engine, behind typed functions. The addon is loaded on first use.
import { createRequire } from 'node:module';
import { AutomationCoverageError, type ErrorBody } from './error.js';

interface Addon {
  describe(): string;
  prompt(name: string, args: string): string;
  resource(uri: string, settings: string): string;
  Call: new () => {
    run(name: string, args: string, settings: string): Promise<string>;
    cancel(): void;
  };
}

export interface Settings {
  /** The default `cwd`, and the folder that no path argument may leave. */
  root?: string;
  /** An answer stays under this many characters. Default 24,000. */
  maxAnswerChars?: number;
  /** The inventory's default `framework`. */
  framework?: string;
  /** The inventory's default `patterns`. */
  patterns?: string[];
}

export interface CallOptions extends Settings {
  signal?: AbortSignal;
}

// A type and not an interface, which the SDK's index signature would refuse.
type Property = { type: string; description: string; enum?: string[] };

export interface Tool {
  name: string;
  description: string;
  inputSchema: { type: 'object'; properties: Record<string, Property> };
}

export interface Description {
  version: string;
  instructions: string;
  tools: Tool[];
  /** Operations that only the command line has. */
  commands: Tool[];
  prompts: { name: string }[];
  resources: { uri: string; name: string; mimeType: string }[];
}

export interface Reply {
  answer: object;
  /** Set where the answer's text is not its JSON. */
  text?: string;
}

let loaded: Addon | undefined;

function addon(): Addon {
  try {
    return (loaded ??= createRequire(import.meta.url)('./automation-coverage.node') as Addon);
  } catch (cause) {
    throw new AutomationCoverageError({
      code: 'INTERNAL_ERROR',
      message: `The native addon cannot be loaded: ${String(cause)}`,
      hint: 'Run `npm run build` in the automation-coverage-mcp folder on this machine.',
    });
  }
}

function unwrap(outcome: string): unknown {
  const { ok, error } = JSON.parse(outcome) as { ok?: unknown; error?: ErrorBody };
  if (error) throw new AutomationCoverageError(error);
  return ok;
}

function settingsJson(
  { root, maxAnswerChars, framework, patterns }: Settings,
  isCommandLine = false,
): string {
  // A command means the shell's folder, whichever project an agent above it has open.
  const projectDir = isCommandLine ? undefined : process.env.CLAUDE_PROJECT_DIR;
  return JSON.stringify({ root, maxAnswerChars, framework, patterns, projectDir, isCommandLine });
}

export function describe(): Description {
  return unwrap(addon().describe()) as Description;
}

export async function callTool(
  name: string,
  args: unknown,
  options: CallOptions = {},
  isCommandLine = false,
): Promise<Reply> {
  const { signal } = options;
  signal?.throwIfAborted();
  const call = new (addon().Call)();
  const cancel = (): void => {
    call.cancel();
  };
  signal?.addEventListener('abort', cancel);
  try {
    const outcome = await call.run(
      name,
      JSON.stringify(args ?? {}),
      settingsJson(options, isCommandLine),
    );
    signal?.throwIfAborted();
    return unwrap(outcome) as Reply;
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}

export function promptText(name: string, args: unknown): string {
  return unwrap(addon().prompt(name, JSON.stringify(args ?? {}))) as string;
}

export function resourceText(uri: string, settings: Settings): string {
  return unwrap(addon().resource(uri, settingsJson(settings))) as string;
}
