// What the engine wants of one verify run.
import fs from 'node:fs';

export interface Fault {
  file: string;
  text: string;
  /** Made when the runner loads the text. */
  loaded: string;
  /** Made when a test fails. */
  failed: string;
}

interface Orders {
  fault: Fault | null;
  /** Globs of the files to measure. */
  measured: string[] | null;
  coverage: string;
  results: string;
}

export const orders = JSON.parse(
  fs.readFileSync(process.env.AUTOMATION_COVERAGE_ORDERS ?? '', 'utf8'),
) as Orders;
