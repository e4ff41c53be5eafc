// Tells the engine what a run does beyond itself, and what the guard has stopped.
import { adapter } from '../adapters/index.js';
import { STOP_MARK, tell, type Effect } from '../events.js';
import { orders } from '../orders.js';
import { plain, sep } from '../plain.js';
import { unwatched } from '../variables.js';
import { isArmed } from '../warm/arming.js';

/** A fault that tries again and again is told of only this often in each test. */
const MOST_TOLD = 20;
const SHOWN_CHARS = 200;
/** A shorter value is no secret, and may be any word. */
const SECRET_CHARS = 8;
const told = new Map<string, number>();

function isNews(key: string, most: number): boolean {
  told.set(key, (told.get(key) ?? 0) + 1);
  return (told.get(key) ?? 0) <= most || isArmed();
}

export const shown = (file: string): string =>
  file.startsWith(orders.root + sep) ? file.slice(orders.root.length + 1) : file;

/** An answer is read by a model, and may be posted on a pull request. */
export function withoutSecrets(text: string): string {
  let safe = text;
  for (const [name, value = ''] of Object.entries(unwatched(process.env)))
    if (value.length >= SECRET_CHARS && !/^([\\/]|[A-Z]:\\)/.test(value))
      safe = safe.replaceAll(value, () => `$${name}`);
  return safe.replace(/(:\/\/[^\s/:@]*):[^\s/@]+@/g, '$1:…@').slice(0, SHOWN_CHARS);
}

export function noteEffect(on: Effect, subject = ''): void {
  const { file } = adapter.place();
  if (isNews(`${on} ${file ?? ''} ${String(!subject)}`, subject ? MOST_TOLD : 1))
    tell({ event: 'effect', on, subject, file });
}

export interface Circumstances {
  /** What `disposable` would have to list. */
  server?: string;
  /** The real code did no such thing in this test, so a run may pretend that it was done. */
  canPretend?: boolean;
}

/** `act` goes on from "It would". */
export function tellOfStop(act: string, circumstances: Circumstances = {}): void {
  const place = adapter.place();
  // A loaded file has the failures of earlier passes too.
  const failed = isArmed() ? [] : (adapter.failed?.() ?? []);
  if (isNews(`stop ${place.file ?? ''} ${place.title ?? ''}`, MOST_TOLD))
    tell({ event: 'stopped', act, ...circumstances, ...place, failed });
  if (!isArmed()) plain.closeSync(plain.openSync(STOP_MARK, 'w'));
}

export function stop(act: string, circumstances?: Circumstances): never {
  tellOfStop(act, circumstances);
  const message = `The guard of automation-coverage-mcp stopped an attempt to ${act}`;
  throw Object.assign(new Error(message), { code: 'EACCES' });
}
