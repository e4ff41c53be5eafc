// Gives one worker of Vitest another text of a module. Vite compiles for all workers, so the worker asks for
// that text under an id of its own.
import { orders } from '../orders.js';
import { basename, join } from '../plain.js';
import { textOf } from '../serving.js';
import { wrap } from '../wrap.js';

interface Fetched {
  code?: string;
  /** The file that holds the code. */
  tmp?: string;
}

interface ModuleNode {
  meta?: Fetched;
}

export interface Loader {
  /** Vitest 4 and later. */
  evaluatedModules?: { getModulesByFile(file: string): Set<ModuleNode> | undefined };
  environment: { name: string; viteEnvironment?: string };
  rpc: {
    fetch(id: string, importer: undefined, environment: string, options: object): Promise<Fetched>;
  };
  config: { root: string };
}

const QUERY = '?automation-coverage-text=';

const withSlashes = (file: string): string => file.replaceAll('\\', '/');
const idOf = (file: string, copy: string): string => `${file}${QUERY}${basename(copy)}`;

/** In Vitest's main process. */
export function variantText(id: string): string | undefined {
  const [, name] = id.split(QUERY);
  return name && orders.warm ? textOf(join(orders.warm.folder, basename(name))) : undefined;
}

export class Variants {
  private served: [file: string, copy: string][] = [];
  private readonly usual = new Map<ModuleNode, Fetched | undefined>();
  /** The served files that the worker had not loaded. */
  private absent: string[] = [];

  constructor(private readonly loader: Loader) {}

  /** Before Vitest 4, each reload fetches the modules again. */
  attach(options: object): void {
    wrap(options, 'fetchModule', (proceed, [id]) => {
      const path = String(id).replace(/^\/@fs(\/(?=\w:))?/, '');
      const found = this.served.find(([file]) =>
        [path, this.loader.config.root + path].includes(file),
      );
      return proceed(found ? idOf(String(id), found[1]) : id);
    });
  }

  /** For the next reload. */
  async serve(served: Record<string, string>): Promise<void> {
    const { evaluatedModules, environment, rpc } = this.loader;
    this.served = Object.entries(served).map(([file, copy]) => [withSlashes(file), copy]);
    this.usual.forEach((meta, node) => (node.meta = meta));
    this.usual.clear();
    this.absent = this.served.map(([file]) => file).filter((file) => !this.isLoaded(file));
    for (const [file, copy] of this.served) {
      const nodes = [...(evaluatedModules?.getModulesByFile(file) ?? [])];
      if (nodes.length === 0) continue;
      const name = environment.viteEnvironment ?? environment.name;
      const fetched = await rpc.fetch(idOf(file, copy), undefined, name, { cached: false });
      const code = fetched.code ?? textOf(fetched.tmp ?? '');
      for (const node of nodes.filter(({ meta }) => meta?.code)) {
        this.usual.set(node, node.meta);
        node.meta = { ...node.meta, code };
      }
    }
  }

  /** Whether the fault's text has loaded another of its files, which then had the usual text. */
  isServedInPart(): boolean {
    return this.absent.some((file) => this.isLoaded(file));
  }

  private isLoaded(file: string): boolean {
    return this.loader.evaluatedModules?.getModulesByFile(file) !== undefined;
  }
}
