// What the engine wants of one start of the user's command. It lies in a folder, since a task runner may keep our
// variables from its tasks. crates/verify/src/launch/process.rs is the other end.
import fs from 'node:fs';
import path from 'node:path';
import { Ledger } from '../run/ledger.js';

/** The part of a script that follows its last runner. */
export interface Cut {
  script: string;
  text: string;
  kept: string;
  /** The commands that are left out, as words with a space between them. */
  commands: string[];
}

interface Given {
  cuts: Cut[];
  /** The script that starts the tests of a package. */
  task: string;
  /** The names of the packages whose tests nothing needs. */
  idlePackages: string[];
  /** A process that starts with one of these files is a run of node:test. */
  tests: string[];
  /** The tests are Playwright specs, so no other runner is needed. */
  wantsSpecs: boolean;
  /** The files that get faults. */
  sources: string[];
  enginePid: number;
}

export type Note =
  /** A script of the command has begun. */
  | { note: 'began' }
  | { note: 'skipped'; command: string }
  /** Something before the runner ran a source, with no way to switch a fault on. `variables` are the names set by then. */
  | { note: 'ran'; path: string; program: string; variables: string[] };

export class Orders {
  readonly given: Given;
  /** The option that loads the hook. */
  readonly option: string;
  /** The folder of our `node`, which puts that option back where a script has overwritten it. */
  readonly shims: string;

  constructor(readonly folder: string) {
    this.given = JSON.parse(fs.readFileSync(this.file('orders.json'), 'utf8')) as Given;
    this.option = `--require ${JSON.stringify(this.file('hook.cjs'))}`;
    this.shims = this.file('bin');
  }

  file(name: string): string {
    return path.join(this.folder, name);
  }

  note(note: Note): void {
    new Ledger<Note>(this.file('notes')).add(note);
  }
}
