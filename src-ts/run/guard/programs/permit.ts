// Decides whether a program other than Node may start, and what it may be fed.
import { orders } from '../../orders.js';
import { noteUnseenReads } from '../../reads.js';
import { noteUnseenVariables } from '../../variables.js';
import { attempt, isFirstOfItsTest, pretends } from '../acts.js';
import type { View } from '../files/view.js';
import { adoptIfNew, isOwnFile } from '../made.js';
import { precedents } from '../precedents.js';
import { scopeNow } from '../scope.js';
import type { Step } from '../step.js';
import { noteEffect, shown, stop, withoutSecrets } from '../stop.js';
import { digestOf, withoutOwnValues } from '../values.js';
import { adoptTemporaries, unseenChange, writtenInput } from './files.js';
import { watchChanges } from './changes.js';
import { lineOf, type Command } from './command.js';
import {
  esbuildOutputs,
  isEsbuildService,
  isGit,
  isRunnersOwnWork,
  readsOnlyWhatItNames,
} from './kinds.js';

/** These tell a runner's processes apart, or are ours. */
const RUNNERS_VARIABLES =
  /^(AUTOMATION_COVERAGE_|JEST_|VITEST|TINYPOOL_|MOCHA_|NODE_(OPTIONS$|TEST_|CHANNEL_)|FORCE_(COLOR|TTY)$)|DISABLE_.*CACHE$/;

/** A program that has been let start. */
export interface Program {
  /** It may act on what a Node that it starts prints. This is what an answer calls it. */
  takesOrders?: string;
  /** Throws unless the real code went on with this input. `undefined` is its end. */
  feed(input: string | undefined): void;
  hear(output: string): void;
  end(): void;
}

const nothing = (): void => undefined;

function esbuild(command: Command, view: View): Program {
  const feed = (request = ''): void => {
    const outputs = esbuildOutputs(request).map((each) => view.resolve(each, true, command.cwd));
    outputs.forEach(adoptIfNew);
    const file = outputs.find((each) => !isOwnFile(each));
    if (file === undefined || isRunnersOwnWork()) return;
    if (orders.isGuarded) stop(`have esbuild write ${shown(file)}`);
    noteEffect('file', shown(file));
  };
  return { feed, hear: nothing, end: nothing };
}

function variablesOf({ env }: Command): string {
  const own = Object.entries(env).filter(([name]) => !RUNNERS_VARIABLES.test(name));
  return own
    .map(([name, value = '']) => `${name}=${value}`)
    .sort()
    .join('\n');
}

/** The commands of this process that have been seen to change nothing. */
const harmless = new Set<string>();

/** A fault could end the run between a program's change and the step that takes it back, so none may start it. */
function watch(command: Command, view: View, name: string, step: Step): () => void {
  if (orders.isGuarded || harmless.has(name)) return nothing;
  const changed = watchChanges(command, view);
  return () => {
    const file = changed();
    if (file === undefined) harmless.add(name);
    else step.bar(`which changes ${shown(file)}`);
  };
}

/** Words that go on from a command which the real code ran too. */
function differenceOf({ words }: Command): string {
  const own = `\n${withoutOwnValues(words.join('\n'))}\0`;
  const isKnown = precedents()
    .acts.get(scopeNow())
    ?.some(({ text }) => text.includes(own));
  return isKnown ? ' in another folder or order, or with other variables or input' : '';
}

/** `input` is what it reads at once. The result is `undefined` where the start is only pretended. */
export function permitProgram(command: Command, view: View, input: string): Program | undefined {
  if (isEsbuildService(command)) {
    const service = esbuild(command, view);
    service.feed(input);
    return service;
  }
  if (isRunnersOwnWork()) return { feed: nothing, hear: nothing, end: nothing };
  const adopt = adoptTemporaries(command, view);
  const act = `run ${withoutSecrets(lineOf(command) ?? command.words.join(' '))}`;
  const name = withoutOwnValues([command.cwd, ...command.words].join('\n'));
  const circumstances = digestOf(
    withoutOwnValues(variablesOf(command)) + writtenInput(command, view),
  );
  const isReader = readsOnlyWhatItNames(command, view);
  const standsAlone =
    isReader ||
    (isGit(command) && isOwnFile(command.cwd) && !command.words.join().includes('push'));
  const started = attempt({
    on: 'program',
    channel: circumstances,
    text: `${name}\0${input}`,
    standsAlone,
  });
  if (!started && pretends()) return undefined;
  if (!started) stop(act + differenceOf(command), { canPretend: isFirstOfItsTest() });
  const unseen = orders.isGuarded ? unseenChange(command, view) : undefined;
  const blindness = unseen && `which would not see the private copy of ${shown(unseen)}`;
  // A fault that skips that change would let the program loose on the user's own file.
  if (blindness && orders.fault === null) started.bar(blindness);
  const obstacle = orders.isGuarded ? (blindness ?? started.whyBarred()) : undefined;
  if (obstacle !== undefined) stop(`${act}, ${obstacle}`);
  noteUnseenReads(command.cwd);
  noteUnseenVariables(command.env);
  // It may have left something in a server, which the real code would clear up.
  if (!isReader && !isGit(command)) noteEffect('program', act);
  const noteChanges = watch(command, view, name, started);
  let last: Step = started;
  return {
    takesOrders: isReader ? undefined : act,
    feed(text) {
      last =
        attempt({ on: 'program', channel: circumstances, text: text ?? '', follows: last }) ??
        stop(`${act} with other input`);
    },
    hear(output) {
      adopt(output);
      started.hear(output);
    },
    end() {
      started.hear('');
      noteChanges();
    },
  };
}
