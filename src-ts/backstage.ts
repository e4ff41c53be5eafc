// The module that `backstage-cli` finds. It is loaded for every command, so it loads nothing itself.
// A plain object, because @backstage/cli-node would bring 86 packages to make the same one.
import type * as Cli from './cli/main.js';
import { loadBeside } from './home.js';

const COMMANDS = {
  check: 'Run the tests against faults, and list what this branch still needs',
  plan: 'Print the tests that this branch needs',
  gaps: 'Print the changed lines that no test runs',
  verify: 'Prove that the tests catch faults in the changed code',
  report: 'Write the gaps and the plan as one HTML page',
  doctor: 'Show what is found, and what to mend',
};

const commands = Object.entries(COMMANDS).map(([name, description]) => ({
  path: ['coverage', name],
  description,
  async execute({ args }: { args: string[] }): Promise<void> {
    const { main } = loadBeside('./cli.cjs') as typeof Cli;
    await main([name, ...args], 'backstage-cli coverage');
    // The CLI exits as soon as this returns, which would cut off what a pipe has not taken yet.
    await new Promise((resolve) => process.stdout.write('', resolve));
  },
}));

export const backstageModule: object = {
  $$type: '@backstage/CliModule',
  version: 'v1',
  packageName: 'automation-coverage-mcp',
  commands: Promise.resolve(commands),
};
