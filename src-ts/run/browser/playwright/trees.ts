// The witness of a fault that a spec misses: the part of the page's accessible tree that differs. A worker notes
// the tree whenever a test has looked at the page, so that no further run is needed.
import type { Locator } from '@playwright/test';
import type { Event } from '../../events.js';
import { unwatched, wasRead } from '../../variables.js';
import { cutToDifference } from '../../watch/difference.js';
import type { Witness } from '../../watch/scene.js';
import { wrap } from '../../wrap.js';
import { replies, type Reply } from './roles.js';

/** Each web-first assertion goes through the first of these. */
const LOOKS = `_expect waitFor textContent innerText allTextContents allInnerTexts inputValue count
isVisible`.split(/\s+/);
const MOST_TREES_OF_A_TEST = 12;
const LONGEST_LOOK_MS = 1000;
/** A shorter value may be any word, unless the specs have read it. */
const SECRET_CHARS = 8;

function masked(text: string): string {
  const isSecret = ([name, value = '']: [string, string?]): boolean =>
    value.length >= SECRET_CHARS || (value.length > 1 && wasRead(name));
  const secrets = Object.entries(unwatched(process.env)).filter(isSecret);
  secrets.sort(([, one = ''], [, other = '']) => other.length - one.length);
  return secrets.reduce(
    (rest, [name, value = '']) => rest.replaceAll(value, () => `$${name}`),
    text,
  );
}

/** In a worker. `locators` is their prototype, and `titleNow` gives the test that is running. */
export function noteTrees(locators: object, titleNow: () => string | undefined): void {
  const [ledger, counts] = [replies(), new Map<string, number>()];
  for (const name of LOOKS)
    wrap(locators, name, async (proceed, args, self) => {
      const [result, title = ''] = [await proceed(...args), titleNow()];
      const count = counts.get(title) ?? 0;
      if (count >= MOST_TREES_OF_A_TEST) return result;
      counts.set(title, count + 1);
      const body = (self as Locator).page().locator('body');
      const tree = await body.ariaSnapshot({ timeout: LONGEST_LOOK_MS }).catch(() => '');
      ledger.add({ title, tree: masked(tree) });
      return result;
    });
}

/** The trees of one run, by the title of their test. */
type Run = Map<string, string[]>;

const linesOf = (tree: string): string[] =>
  tree.split('\n').map((line) => line.replace(/^ *- /, ''));
const without = (lines: string[], others: string[]): string[] =>
  lines.filter((line) => !others.includes(line));

/** Only what two runs on the real code agree on is shown. */
function differenceOf(one: string, again: string, faulty: string): Witness | undefined {
  if (!one || !again || !faulty) return undefined;
  const [own, other, theirs] = [linesOf(one), linesOf(again), linesOf(faulty)];
  const lost = without(without(own, without(own, other)), theirs);
  const gained = without(theirs, [...own, ...other]);
  if (lost.length === 0 && (gained.length === 0 || one !== again)) return undefined;
  const [real, shown] = cutToDifference(
    lost.join(', ') || '(nothing)',
    gained.join(', ') || '(nothing)',
  );
  return { at: 'the accessible tree of the page', real, faulty: shown };
}

/** In the host. */
export class Trees {
  private readonly real = new Map<string, string[][]>();
  private readonly faulty = new Map<number, Run>();

  /** `titles` are those of the file's tests, in order. */
  constructor(private readonly titles: string[]) {}

  note(fault: number | null, news: Reply[]): void {
    const run: Run = new Map();
    for (const { title, tree } of news.filter((reply) => 'tree' in reply))
      run.set(title, [...(run.get(title) ?? []), tree]);
    if (fault !== null) this.faulty.set(fault, run);
    else
      for (const [title, trees] of run) {
        const [first] = this.real.get(title) ?? [];
        this.real.set(title, first ? [first, trees] : [trees]);
      }
  }

  isSteady(): boolean {
    return [...this.real.values()].every((runs) => runs.length > 1);
  }

  compare(fault: number | null): Event[] {
    const run = fault === null ? undefined : this.faulty.get(fault);
    return this.titles.flatMap((title, place): Event[] => {
      const [[one = [], again = []] = [], trees = []] = [this.real.get(title), run?.get(title)];
      const differences = trees.map((tree, at) =>
        differenceOf(one[at] ?? '', again[at] ?? '', tree),
      );
      const witness = differences.find(Boolean);
      return witness ? [{ event: 'compared', place, witness }] : [];
    });
  }
}
