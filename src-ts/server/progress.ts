import type { ServerContext } from '@modelcontextprotocol/server';

/** A client may restart its time limit on each notification, so a long step repeats its own. */
const HEARTBEAT_MS = 5000;

export async function withProgress<T>(
  { _meta, notify }: ServerContext['mcpReq'],
  work: (onProgress?: (message: string) => void) => Promise<T>,
): Promise<T> {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return work();
  let progress = 0;
  let heartbeat: NodeJS.Timeout | undefined;
  const tell = (message: string): void => {
    clearTimeout(heartbeat);
    heartbeat = setTimeout(tell, HEARTBEAT_MS, message);
    const params = { progressToken, progress: ++progress, message };
    notify({ method: 'notifications/progress', params }).catch(() => undefined);
  };
  try {
    return await work(tell);
  } finally {
    clearTimeout(heartbeat);
  }
}
