// Finds and ends everything that a run started, also what left its process group or lost its parent.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

interface Process {
  pid: number;
  parent: number;
  environment: string;
}

function fromProc(pid: string): Process[] {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, parent] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (state === 'Z') return [];
    const environment = fs.readFileSync(`/proc/${pid}/environ`, 'latin1');
    return [{ pid: Number(pid), parent: Number(parent), environment }];
  } catch {
    // It has ended, or is another user's.
    return [];
  }
}

function processes(): Process[] {
  if (process.platform === 'linux')
    return fs
      .readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap(fromProc);
  const listing = spawnSync('ps', ['-AEww', '-o', 'pid=,ppid=,command='], {
    encoding: 'latin1',
    maxBuffer: 1 << 28,
  });
  return [...(listing.error ? '' : listing.stdout).matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(
    ([, pid, parent, environment = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      environment,
    }),
  );
}

/** The processes whose environment has `mark`, and their descendants. */
function marked(mark: string): number[] {
  if (process.platform === 'win32') return [];
  const all = processes();
  const found = new Set(
    all.filter((each) => each.environment.includes(mark)).map((each) => each.pid),
  );
  for (const pid of found)
    all.filter((each) => each.parent === pid).forEach((each) => found.add(each.pid));
  return [...found];
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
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
