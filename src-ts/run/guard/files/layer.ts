// A set of private copies. A path that it has claimed is looked up in its folder, with all that is below it.
// A claimed path that is not there counts as deleted.
import { orders } from '../../orders.js';
import { basename, dirname, join, sep, upFrom } from '../../plain.js';

/** Each layer has a folder here, in which a copy has the whole path of its original. */
export const COPIES = orders.copies;

/** The path that a copy stands for. Any other path is given back. */
export function originalOf(file: string): string {
  if (!file.startsWith(COPIES + sep)) return file;
  const start = file.indexOf(sep, COPIES.length + 1);
  if (start < 0) return file;
  return sep === '/' ? file.slice(start) : file.slice(start + 1).replace(/^(\w)(\\|$)/, '$1:\\');
}

export class Layer {
  readonly folder: string;
  readonly claimed = new Set<string>();
  /** For each folder above a claimed path, the names in it that lead to one. */
  readonly leads = new Map<string, Set<string>>();

  constructor(name: string) {
    this.folder = join(COPIES, name);
  }

  claim(file: string): void {
    this.claimed.add(file);
    for (const each of upFrom(file)) {
      const names = this.leads.get(dirname(each)) ?? new Set<string>();
      if (dirname(each) !== each) this.leads.set(dirname(each), names.add(basename(each)));
    }
  }

  holds(file: string): boolean {
    if (this.claimed.size === 0) return false;
    for (const each of upFrom(file)) if (this.claimed.has(each)) return true;
    return false;
  }

  pathOf(file: string): string {
    return join(this.folder, sep === '/' ? file : file.replace(':', ''));
  }
}
