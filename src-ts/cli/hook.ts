// An agent's stop hook. The client writes an event to standard input, and reads one object from standard output.
import { text } from 'node:stream/consumers';
import { AutomationCoverageError } from '../error.js';
import { EXIT, UNLIMITED, type Command, type Invocation } from './command.js';
import { textOf, usageError } from './flags.js';

interface Event {
  cwd?: string;
  /** Only Cursor has these two. */
  workspace_roots?: string[];
  status?: string;
}

/** `crates/engine/src/operations/commands/stop_hook.rs` explains each key. */
interface Decision {
  hold?: string;
  notice?: string;
}

const blocking = (hold?: string): object => (hold ? { decision: 'block', reason: hold } : {});
const usual = ({ hold, notice }: Decision): object => ({
  ...blocking(hold),
  systemMessage: notice,
});

const REPLIES = new Map<string, (decision: Decision) => object>([
  ['claude', usual],
  ['codex', usual],
  // Copilot's command line reads the top, and VS Code the part below it.
  [
    'copilot',
    (decision) => ({
      ...usual(decision),
      hookSpecificOutput: { hookEventName: 'Stop', ...blocking(decision.hold) },
    }),
  ],
  ['cursor', ({ hold }) => ({ followup_message: hold })],
]);

/** Our own trouble never keeps an agent from stopping. */
async function decide({ values, call }: Invocation): Promise<Decision> {
  try {
    const given = process.stdin.isTTY ? '' : await text(process.stdin);
    const event = Object(JSON.parse(given || '{}')) as Event;
    // The user has interrupted the agent, or it has failed.
    if (event.status !== undefined && event.status !== 'completed') return {};
    const cwd = values.cwd ?? event.cwd ?? event.workspace_roots?.[0];
    return (await call({ cwd }, UNLIMITED)).answer;
  } catch (error) {
    if (error instanceof SyntaxError)
      return { notice: `The hook's input is no JSON: ${error.message}` };
    if (!(error instanceof AutomationCoverageError)) throw error;
    return { notice: `The branch was not checked. ${error.message} ${error.hint}` };
  }
}

export const hook: Command = {
  name: 'hook',
  purpose: 'Hold an agent back while the branch is weak; `init --hook` sets it up',
  tool: 'stop_hook',
  flags: [{ name: 'client', value: [...REPLIES.keys()].join('|'), description: 'Who calls.' }],
  positional: 'client',
  examples: ['claude'],
  async run(invocation) {
    const reply = REPLIES.get(textOf(invocation.values.client) ?? '');
    if (!reply) throw usageError(`Name the client: ${[...REPLIES.keys()].join(', ')}.`);
    const { hold, notice: given } = await decide(invocation);
    const notice = given && `automation-coverage: ${given}`;
    // Cursor and Copilot's command line show nothing else to the user.
    if (notice) console.error(notice);
    console.log(JSON.stringify(reply({ hold, notice })));
    return EXIT.ok;
  },
};
