// The values that differ from run to run because each run makes its own: names, ports, times and random ids.
import { Buffer } from 'node:buffer';
import crypto from 'node:crypto';
import { atOrigin } from '../orders.js';
import { basename } from '../plain.js';
import { wrap } from '../wrap.js';
import { made, STARTED } from './made.js';

const MOST_KEPT = 1000;
const MOST_BYTES = 4096;
/** This many random bytes are no coincidence. A UUID has them before its version. */
const TELLING_BYTES = 4;
const ISO_TIME = /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)/g;
const RANDOM_TEXT =
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\w+/]{22,}={1,2}|[\w+/]{24}(?![\w+/])/gi;
const [now, parseTime] = [Date.now, Date.parse];
const random: Buffer[] = [];

function keep<Value>(value: Value): Value {
  if (typeof value === 'string') random.push(Buffer.from(value.replaceAll('-', ''), 'hex'));
  else if (ArrayBuffer.isView(value) && value.byteLength <= MOST_BYTES)
    random.push(Buffer.from(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)));
  if (random.length > MOST_KEPT) random.shift();
  return value;
}

export function watchRandomValues(): void {
  for (const name of ['randomUUID', 'randomBytes', 'randomFillSync'])
    wrap(crypto, name, (proceed, args) => keep(proceed(...args)));
  for (const name of ['randomUUID', 'getRandomValues'])
    wrap(Object.getPrototypeOf(crypto.webcrypto) as object, name, (proceed, args) =>
      keep(proceed(...args)),
    );
}

function isRandom(text: string, encoding: 'hex' | 'base64'): boolean {
  const start = Buffer.from(text, encoding).subarray(0, TELLING_BYTES);
  // A pool that is filled in parts has zeros, and so has the id of many a seeded row.
  const isTelling = start.length === TELLING_BYTES && start.some(Boolean);
  return isTelling && random.some((bytes) => bytes.includes(start));
}

const isDuringTheRun = (time: number): boolean => time >= STARTED - 1000 && time <= now();

/** `text` with a placeholder for each value that this run has made. Any other value stays as it is. */
export function withoutOwnValues(text: string): string {
  const { temporaries, addresses } = made();
  let general = atOrigin(text);
  for (const file of temporaries) general = general.replaceAll(basename(file), '<own-folder>');
  return general
    .replace(ISO_TIME, (time) => (isDuringTheRun(parseTime(time)) ? '<own-time>' : time))
    .replace(/(?<!\d)\d{10}(\d{3})?(?!\d)/g, (time) =>
      isDuringTheRun(Number(time.padEnd(13, '0'))) ? '<own-time>' : time,
    )
    .replace(RANDOM_TEXT, (id) =>
      isRandom(id, id.includes('-') ? 'hex' : 'base64') ? '<own-id>' : id,
    )
    .replace(/[\da-f]{8,}/gi, (id) => (isRandom(id, 'hex') ? '<own-id>' : id))
    .replace(/(?<=:|port[= ])\d{4,5}\b/g, (port) =>
      addresses.has(`tcp ${port}`) || addresses.has(`udp ${port}`) ? '<own-port>' : port,
    );
}

export const digestOf = (text: string): string =>
  crypto.createHash('sha256').update(text).digest('hex');
