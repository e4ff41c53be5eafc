// The file system as a guarded run sees it: the user's files, with private copies laid over them. Every path
// here is one that the run would name. Only `locate` gives a path on the disk.
import type { Stats } from 'node:fs';
import { parse } from 'node:path';
import { threadId } from 'node:worker_threads';
import { discard } from '../../discard.js';
import { dirname, isAbsolute, join, plain, sep, statOf } from '../../plain.js';
import { currentArming, type Arming } from '../../warm/arming.js';
import { isOwnFile, made, noteMade } from '../made.js';
import { Layer, originalOf } from './layer.js';

const MOST_LINKS = 40;
/** All processes of a run share this one. */
const ofRun = new Layer('run');
let claimsRead = 0;
/** Each pass of a loaded file has one more on top. That of its last reload stays, for the handles opened then. */
const ofPasses = new WeakMap<Arming, { pass: object; layer: Layer; ofReload?: Layer }>();
let passes = 0;
/** Between the two lie the databases as the first run left them, since its handles go on writing to the run's. */
const ofFirstRun = new Layer(`${process.pid}-${threadId}-first`);
/** The user's folders that are known to be no links. */
const plainFolders = new Set<string>();

function layerOfPass(arming: Arming, pass: { reloads: boolean }): Layer {
  const last = ofPasses.get(arming);
  if (last?.pass === pass) return last.layer;
  const layer = new Layer(`${process.pid}-${threadId}-${passes++}`);
  const ofReload = pass.reloads ? layer : last?.ofReload;
  for (const old of [last?.layer, last?.ofReload])
    if (old && old !== ofReload && old.claimed.size > 0) discard(old.folder);
  ofPasses.set(arming, { pass, layer, ofReload });
  return layer;
}

/** Later passes find `file` as it is now, whatever is written to it through a handle that is open. */
export function keepForPasses(file: string): void {
  if (isOwnFile(file)) return;
  const [from, to] = [ofRun.pathOf(file), ofFirstRun.pathOf(file)];
  plain.mkdirSync(dirname(to), { recursive: true });
  if (statOf(from)?.isFile()) plain.copyFileSync(from, to);
  else discard(to);
  ofFirstRun.claim(file);
}

/** The view as it is now. It serves one call, since another process may claim a path at any time. */
export class View {
  /** The one that takes changes comes first. */
  readonly layers: [Layer, ...Layer[]] = [ofRun];

  constructor() {
    const [{ claims }, arming] = [made(), currentArming()];
    for (; claimsRead < claims.length; claimsRead++) ofRun.claim(claims[claimsRead] ?? '');
    if (arming?.pass) this.layers.unshift(layerOfPass(arming, arming.pass), ofFirstRun);
  }

  get hasCopies(): boolean {
    return this.layers.some((layer) => layer.claimed.size > 0);
  }

  claim(file: string): void {
    const [top] = this.layers;
    top.claim(file);
    if (top === ofRun) noteMade({ claimed: file });
  }

  locate(file: string): string {
    const layer = this.layers.find((each) => each.holds(file));
    return layer && !isOwnFile(file) ? layer.pathOf(file) : file;
  }

  /** It follows no link. */
  stat(file: string): Stats | undefined {
    return statOf(this.locate(file));
  }

  /** Whether a copy stands for it, or for something in it. */
  differsAt(file: string): boolean {
    return this.layers.some((layer) => layer.leads.has(file) || layer.holds(file));
  }

  namesIn(folder: string): string[] {
    const names = new Set(plain.readdirSync(this.locate(folder)));
    for (const name of this.layers.flatMap((layer) => [...(layer.leads.get(folder) ?? [])]))
      if (this.stat(join(folder, name))) names.add(name);
      else names.delete(name);
    return [...names].sort();
  }

  /** Makes a path absolute and takes its links out. Its last part need not exist, and is followed only if asked. */
  resolve(given: string, follows = true, from = originalOf(plain.cwd())): string {
    let linksLeft = MOST_LINKS;
    const walk = (start: string, path: string, followsLast: boolean): string => {
      const { root } = parse(path);
      const names = path.slice(root.length).split(sep === '/' ? sep : /[\\/]/);
      let at = isAbsolute(path) ? join(root) : start;
      for (const [place, name] of names.entries()) {
        // No path leads back out of a folder that is not there.
        at = join(at, name === '..' && !this.stat(at)?.isDirectory() ? 'absent' : name);
        const mayBeLink =
          !['', '.', '..'].includes(name) && (followsLast || place + 1 < names.length);
        if (mayBeLink && this.isLink(at) && linksLeft-- > 0)
          at = walk(dirname(at), originalOf(plain.readlinkSync(this.locate(at))), true);
      }
      return at;
    };
    return walk(from, originalOf(given), follows);
  }

  private isLink(file: string): boolean {
    const located = this.locate(file);
    if (plainFolders.has(located)) return false;
    const stats = statOf(located);
    if (located === file && stats?.isDirectory() && !isOwnFile(file)) plainFolders.add(file);
    return stats?.isSymbolicLink() ?? false;
  }
}
