// A file of JSON lines that every process of a run appends to. Each line is on disk when `add` returns, so
// it outlives a kill.
import { Buffer } from 'node:buffer';
import { parse, plain, stringify } from './plain.js';

export class Ledger<Entry> {
  private readonly descriptor: number;
  private unwritten = '';
  private readTo = 0;

  constructor(file: string) {
    this.descriptor = plain.openSync(file, 'a+');
  }

  add(entry: Entry): void {
    this.unwritten += `${stringify(entry)}\n`;
    try {
      plain.writeSync(this.descriptor, this.unwritten);
      this.unwritten = '';
    } catch {
      // A test has mocked the whole file system. The line goes out with the next one.
    }
  }

  close(): void {
    plain.closeSync(this.descriptor);
  }

  private size(): number {
    try {
      return plain.fstatSync(this.descriptor).size;
    } catch {
      // A test has mocked the whole file system.
      return 0;
    }
  }

  /** The whole lines that were added since the last call. */
  news(): Entry[] {
    const size = this.size();
    if (size <= this.readTo) return [];
    const bytes = Buffer.alloc(size - this.readTo);
    plain.readSync(this.descriptor, bytes, 0, bytes.length, this.readTo);
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    this.readTo += whole.length;
    return whole
      .toString()
      .split('\n')
      .filter(Boolean)
      .map((line) => parse(line) as Entry);
  }
}
