// Finds and loads the native addon, on first use.
import fs from 'node:fs';
import path from 'node:path';
import { AutomationCoverageError } from './error.js';
import { DIST, loadBeside } from './home.js';

export interface Addon {
  describe(settings: string): string;
  describeOne(name: string, settings: string): string;
  prompt(name: string, args: string): string;
  resource(uri: string, settings: string): string;
  Call: new (
    name: string,
    args: string,
    settings: string,
    listener: (event: string) => void,
  ) => {
    resume(serial: number, ended: string): void;
    goOn(timeoutMs: string): void;
    interrupt(): void;
    cancel(): void;
  };
}

const NAME = 'automation-coverage-mcp';
// npm 12 refuses a git URL without the flag, and npm 10 and 11 accept it.
const BUILD = `build it from source: with Rust and a C compiler, run \`npm install -D --allow-git=root git+<URL of ${NAME}>\`, or \`npm run build\` in a clone`;

let loaded: Addon | undefined;

/** As napi-rs names it. */
function platform(): string {
  const base = `${process.platform}-${process.arch}`;
  if (process.platform !== 'linux') return process.platform === 'win32' ? `${base}-msvc` : base;
  const isMusl = fs.readFileSync('/proc/self/maps', 'latin1').includes('ld-musl-');
  return `${base}-${isMusl ? 'musl' : 'gnu'}`;
}

function remedy(cause: string, prebuilt: string): string {
  if (/GLIBC_[\d.]+'? not found/.test(cause))
    return `It needs a newer glibc than this system has. Use a newer system or image, or ${BUILD}.`;
  if (/ELF|mach-o|architecture|Win32 application|Exec format|file too short/i.test(cause))
    return `It is damaged, or was built for another platform than ${platform()}. Install again on this machine, or ${BUILD}.`;
  return `Install again without --omit=optional, so that ${prebuilt} comes with it, or ${BUILD}.`;
}

function load(): Addon {
  const local = path.join(DIST, 'automation-coverage.node');
  const causes: string[] = [];
  const attempt = (id: string): Addon | undefined => {
    try {
      return loadBeside(id) as Addon;
    } catch (cause) {
      causes.push((cause instanceof Error ? cause.message : String(cause)).split('\n')[0] ?? '');
      return undefined;
    }
  };
  const found = (fs.existsSync(local) && attempt(local)) || attempt(`${NAME}-${platform()}`);
  if (found) return found;
  const cause = causes.join('; ');
  throw new AutomationCoverageError({
    code: 'INTERNAL_ERROR',
    message: `The native addon cannot be loaded: ${cause}.`,
    hint: remedy(cause, `${NAME}-${platform()}`),
  });
}

export const addon = (): Addon => (loaded ??= load());
