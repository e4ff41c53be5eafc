import {
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import {
  callTool,
  describe,
  endLingering,
  promptText,
  resourceText,
  type CallOptions,
  type Description,
  type Settings,
} from '../engine.js';
import { AutomationCoverageError } from '../error.js';
import { createLog, type Log } from './log.js';
import { withProgress } from './progress.js';

async function toolResult(
  tool: string,
  args: unknown,
  options: CallOptions,
  log: Log,
): Promise<CallToolResult> {
  const started = performance.now();
  const facts = (): object => ({ tool, ms: Math.round(performance.now() - started) });
  log('debug', 'tools', { tool, arguments: args });
  try {
    const {
      answer,
      text = JSON.stringify(answer),
      aliasOf,
    } = await callTool(tool, args, options, 'server');
    if (aliasOf) log('warn', 'tools.aliases', { alias: tool, target: aliasOf });
    log('info', 'tools', facts());
    return { content: [{ type: 'text', text }], structuredContent: answer };
  } catch (error) {
    if (!(error instanceof AutomationCoverageError)) throw error;
    log(error.code === 'INTERNAL_ERROR' ? 'error' : 'info', 'tools', { ...facts(), error });
    // Text only: some clients reject structured content that does not match the output schema.
    return { content: [{ type: 'text', text: JSON.stringify({ error }) }], isError: true };
  }
}

/** Prompts and resources have no error result, so their errors are the protocol's. */
function orProtocolError(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof AutomationCoverageError)) throw error;
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `${error.message} ${error.hint}`,
      error.toJSON(),
    );
  }
}

function createServer(description: Description, settings: Settings, log: Log): McpServer {
  const { version, instructions, tools, prompts, resources } = description;
  const mcp = new McpServer({ name: 'automation-coverage', version }, { instructions });

  // Low-level handlers, because the engine validates arguments and accepts names that are not listed.
  const { server } = mcp;
  server.registerCapabilities({ tools: {}, prompts: {}, resources: {} });
  server.setRequestHandler('tools/list', () => ({ tools }));
  server.setRequestHandler('tools/call', ({ params }, { mcpReq }) =>
    withProgress(mcpReq, (onProgress) =>
      toolResult(
        params.name,
        params.arguments,
        { ...settings, signal: mcpReq.signal, onProgress },
        log,
      ),
    ),
  );
  server.setRequestHandler('prompts/list', () => ({ prompts }));
  server.setRequestHandler('prompts/get', ({ params }) => {
    const text = orProtocolError(() => promptText(params.name, params.arguments));
    return { messages: [{ role: 'user', content: { type: 'text', text } }] };
  });
  server.setRequestHandler('resources/list', () => ({ resources }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', ({ params: { uri } }) => {
    const text = orProtocolError(() => resourceText(uri, settings));
    return {
      contents: [{ uri, mimeType: resources.find((each) => each.uri === uri)?.mimeType, text }],
    };
  });
  return mcp;
}

export function serve(settings: Settings, logLevel?: string, logFile?: string): void {
  const [description, log] = [describe(settings), createLog(logLevel, logFile, settings.root)];
  process.stdin.once('close', () => void endLingering());
  serveStdio(() => createServer(description, settings, log));
}
