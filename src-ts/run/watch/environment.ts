// Keeps the environment out of what is seen. While a pass is watched, the code gets a stand-in for each variable,
// so nothing that it works out can hold a secret. A value that a package has kept from before is known by its text.
import type { Environment } from '../starts.js';
import { unwatched, wasRead } from '../variables.js';

/** Node and the runners need these as they are. */
const NEEDED =
  /^(AUTOMATION_COVERAGE_.*|NODE_(ENV|OPTIONS|PATH|TEST_CONTEXT|V8_COVERAGE)|JEST_WORKER_ID|VITEST(_MODE|_POOL_ID|_WORKER_ID)?|MODE|BASE_URL|PATH|PWD|HOME|TMPDIR|TE?MP|TZ|LANG|LC_[A-Z]+)$/;
/** A package manager takes these from the project's own manifest. */
const PUBLIC = /^(npm_(package|lifecycle)_.*|NODE_ENV)$/;
const FLAG = /^(|0|1|true|false)$/;
/** A shorter value may be any word. */
const LEAST_KNOWN_CHARS = 8;
const FIRST_NUMBER = 4000;

let names = new Map<string, string>();
let pattern: RegExp | undefined;

/** `text`, with the name of each variable in place of its value. */
export const masked = (text: string): string =>
  pattern ? text.replace(pattern, (value) => `$${names.get(value) ?? ''}`) : text;

function learn(known: Map<string, string>): void {
  const values = [...known.keys()].sort((one, other) => other.length - one.length);
  const escaped = values.map((value) => value.replace(/[^\w]/g, (mark) => `\\${mark}`));
  [names, pattern] = [known, values.length > 0 ? new RegExp(escaped.join('|'), 'g') : undefined];
}

export class StandIns {
  private readonly env: Environment;
  private readonly real: [string, string][];

  /** What depends on a stand-in differs from one `round` to the next, and so is never shown. */
  constructor(env: Environment, round: number) {
    this.env = unwatched(env);
    const all = Object.entries(this.env).map(([name, value = '']): [string, string] => [
      name,
      value,
    ]);
    const secret = all.filter(([name, value]) => !PUBLIC.test(name) && !FLAG.test(value));
    const long = secret.filter(([, value]) => value.length >= LEAST_KNOWN_CHARS);
    const known = new Map(long.map(([name, value]) => [value, name]));
    this.real = secret.filter(([name]) => !NEEDED.test(name));
    for (const [name, value] of this.real) {
      const standIn = `x${round}_${name}_${'x'.repeat(round)}`;
      known.set(standIn, name);
      this.env[name] = /^\d+$/.test(value) ? String(FIRST_NUMBER + round) : standIn;
    }
    learn(known);
  }

  /** If so, the code may do something else in the user's own run. */
  areRead(): boolean {
    return this.real.some(([name]) => wasRead(name));
  }

  remove(): void {
    for (const [name, value] of this.real) this.env[name] = value;
  }
}
