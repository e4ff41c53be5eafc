// All that one test could see: what its calls gave, and the mocks, the responses and the page around it.
import { differ, show, steady } from './difference.js';
import { partsOfPage, showStretch } from './page.js';
import { look } from './look.js';
import { isLiteral, partsOf, printAll, UNKNOWN, type Shape } from './shape.js';

/** `crates/runners/src/watch.rs` explains each key. */
export interface Witness {
  at: string;
  real: string;
  faulty: string;
  call?: string;
}

/** A witness is taken from the first of these that differs, since that is the easiest to assert. */
const CHANNELS = ['result', 'argument', 'response', 'text', 'element', 'mock', 'value'] as const;
type Channel = (typeof CHANNELS)[number];

interface Sighting {
  channel: Channel;
  label: string;
  shape: Shape;
  isThrown?: boolean;
}

/** A loop in a test shows nothing new after this many turns. */
const MOST_TURNS = 30;
const MOST_OWN_VALUES = 1000;
const PARTS_OF_AN_OWN_VALUE = 60;

export const withPath = (label: string, path: string): string =>
  path && label.startsWith('await ') ? `(${label})${path}` : label + path;

function witnessOf(real: Sighting, faulty: Sighting): Witness {
  const { channel, label } = real;
  if (channel === 'text' || channel === 'element') {
    const [own, theirs] = showStretch(partsOf(real.shape), partsOf(faulty.shape));
    return { at: label, real: own, faulty: theirs };
  }
  const { path, ...shown } = show(real.shape, faulty.shape);
  if (real.isThrown && faulty.isThrown)
    return {
      at: `the error of ${label}${path && `, at ${path}`}`,
      real: shown.real,
      faulty: shown.faulty,
    };
  const worded = ({ isThrown }: Sighting, text: string): string =>
    isThrown ? `throws ${text}` : text;
  const isCode = channel === 'result' || channel === 'value';
  const at = isCode ? withPath(label, path) : label + (path && `, at ${path}`);
  return { at, real: worded(real, shown.real), faulty: worded(faulty, shown.faulty) };
}

export class Scene {
  private readonly sightings = new Map<string, Sighting>();
  private readonly turns = new Map<string, number>();
  /** The markup at each assertion. It is taken apart only once the test is over. */
  private readonly pages = new Map<number, string>();
  /** For each fault, the values of the code that it lies in. */
  private readonly ownValues = new Map<number, Shape[]>();

  /** A key for the next time that the test comes to `site`, unless it has been there often enough. */
  turnOf(site: string): string | undefined {
    const turn = (this.turns.get(site) ?? 0) + 1;
    this.turns.set(site, turn);
    return turn > MOST_TURNS ? undefined : `${site} ${turn}`;
  }

  note(key: string, channel: Channel, label: string, value: unknown, isThrown = false): void {
    this.sightings.set(`${channel} ${key}`, { channel, label, shape: look(value), isThrown });
  }

  notePage(site: number, html: string): void {
    this.pages.set(site, html);
  }

  noteOwnValue(point: number, value: unknown): void {
    const values = this.ownValues.get(point) ?? [];
    if (values.length < MOST_OWN_VALUES) values.push(look(value, PARTS_OF_AN_OWN_VALUE));
    this.ownValues.set(point, values);
  }

  close(): void {
    const read = new Map(
      [...new Set(this.pages.values())].map((html) => [html, partsOfPage(html)]),
    );
    for (const [site, html] of this.pages) {
      this.note(String(site), 'text', 'the text of the page', read.get(html)?.texts);
      this.note(String(site), 'element', 'the elements of the page', read.get(html)?.elements);
    }
    this.pages.clear();
  }

  /** Forgets what another run of the same test on the real code has not seen too. */
  keepWhatRepeats(again: Scene | undefined): void {
    for (const [key, sighting] of this.sightings) {
      const other = again?.sightings.get(key);
      sighting.shape = other ? steady(sighting.shape, other.shape) : UNKNOWN;
    }
  }

  /** The first thing that the test would have seen differently. */
  differenceTo(faulty: Scene): Witness | undefined {
    const rank = ([, { channel }]: [string, Sighting]): number => CHANNELS.indexOf(channel);
    for (const [key, real] of [...this.sightings].sort((one, other) => rank(one) - rank(other))) {
      const other = faulty.sightings.get(key);
      if (other && differ(real.shape, other.shape)) return witnessOf(real, other);
    }
    return undefined;
  }

  /** A statement differs wherever it runs. Of values that cannot be written down, such as functions, nobody knows. */
  differsAtTheFault(faulty: Scene, point: number): boolean | undefined {
    const [own, theirs] = [this, faulty].map((scene) => scene.ownValues.get(point));
    if (!own || printAll(own) !== printAll(theirs ?? [])) return true;
    return own.every((value) => isLiteral(value) && value.sort !== 'function') ? false : undefined;
  }
}
