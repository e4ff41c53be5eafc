// Removes what a run has made for itself.
import { join, plain, statOf } from './plain.js';

/** It follows no link, and gets into a folder that a test has locked. */
export function discard(file: string): void {
  try {
    if (statOf(file)?.isDirectory()) {
      plain.chmodSync(file, 0o700);
      plain.readdirSync(file).forEach((name) => discard(join(file, name)));
      plain.rmdirSync(file);
    } else {
      plain.unlinkSync(file);
    }
  } catch {
    // It is gone already, or is left to the system's own clean-up.
  }
}
