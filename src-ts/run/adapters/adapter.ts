import type { Place } from '../events.js';

/** What the preload needs of one runner. Its other half is the runner's file in crates/runners/src/each. */
export interface Adapter {
  /** Called in each process of the runner, before any of its code. */
  install?(): void;
  /** Called with the global object of each `vm` context that the runner makes. */
  enterRealm?(global: object): void;
  /** Where the run is. The same object is given for as long as the same test runs. */
  place(): Place;
  /** Answers a point in a process that has its own way to, and says whether its fault is on. */
  reach?(point: number): boolean | undefined;
  /** Matches the frame in which the runner's own loader reads a module. */
  loader?: RegExp;
  /** Whether a loaded file can repeat what runs now, although no test file is under way. */
  isRepeatable?(): boolean;
  /** Called with each switch that is reached at such a time. */
  noteUnowned?(point: number): void;
  /** Matches the nearest frames, one on each line, of the code that starts a test's time limit. */
  timer?: RegExp;
  /** The titles of the tests of this file that have failed so far, even if their hooks are still running. */
  failed?(): string[];
  /** Whether a hook is running that comes after a test, or after all. */
  isCleaningUp?(): boolean;
  /** Whether a path is one that the runner keeps for itself, and that must be on the disk. */
  isRunnersFile?(file: string): boolean;
}
