// Finds and ends everything that a run started, also what left its process group or lost its parent.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

export interface Process {
  pid: number;
  parent: number;
  group: number;
  bytes: number;
  environment: () => string;
  /** The program and its arguments, where the system tells them apart. */
  words: () => string[];
}

const PAGE_BYTES = 4096;

function readProc(pid: string, name: string): string {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    // It has ended, or is another user's.
    return '';
  }
}

function fromProc(pid: string): Process[] {
  const stat = readProc(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (stat === '' || fields[0] === 'Z') return [];
  const [parent, group, pages] = [Number(fields[1]), Number(fields[2]), Number(fields[21])];
  const environment = (): string => readProc(pid, 'environ');
  const words = (): string[] => readProc(pid, 'cmdline').split('\0');
  return [{ pid: Number(pid), parent, group, bytes: pages * PAGE_BYTES, environment, words }];
}

function processes(): Process[] {
  if (process.platform === 'win32') return [];
  if (process.platform === 'linux')
    return fs
      .readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap(fromProc);
  const listing = spawnSync('ps', ['-AEww', '-o', 'pid=,ppid=,pgid=,rss=,command='], {
    encoding: 'latin1',
    maxBuffer: 1 << 28,
  });
  const rows = (listing.error ? '' : listing.stdout).matchAll(
    /^ *(\d+) +(\d+) +(\d+) +(\d+) (.*)$/gm,
  );
  return [...rows].map(([, pid, parent, group, kilobytes, environment = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    bytes: Number(kilobytes) * 1024,
    environment: () => environment,
    words: () => [],
  }));
}

function withDescendants(isWanted: (each: Process) => boolean): Process[] {
  const all = processes();
  const found = new Set(all.filter(isWanted));
  for (const { pid } of found)
    all.filter((each) => each.parent === pid).forEach((each) => found.add(each));
  return [...found];
}

/** What a process group and its descendants hold in memory together. */
export function memoryOf(leader: number): number {
  return withDescendants((each) => each.group === leader).reduce(
    (sum, each) => sum + each.bytes,
    0,
  );
}

/** The processes whose environment has `mark`, and their descendants. */
export const family = (mark: string): Process[] =>
  withDescendants((each) => each.environment().includes(mark));

export const marked = (mark: string): number[] => family(mark).map((each) => each.pid);

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** A parent goes first, so that no shell sees its command end and goes on to the next. */
export function killDescendants(top = NaN): void {
  const pids = withDescendants((each) => each.pid === top).map((each) => each.pid);
  for (const pid of new Set([top, ...pids])) send(pid, 'SIGKILL');
}

export function killTree(leader: number, mark: string): void {
  if (process.platform === 'win32') {
    spawnSync('taskkill', ['/pid', String(leader), '/T', '/F'], { windowsHide: true });
    return;
  }
  // Again, because one may have started another meanwhile.
  for (let round = 0, pids = [-leader, ...marked(mark)]; pids.length > 0 && round < 100; round++) {
    pids.forEach((pid) => send(pid, 'SIGKILL'));
    pids = marked(mark);
  }
}
