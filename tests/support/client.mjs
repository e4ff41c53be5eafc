// The built bin behind the official MCP client, which also checks each answer against its output schema.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { scratch } from './repository.mjs';

export const BIN = fileURLToPath(new URL('../../dist/bin.js', import.meta.url));

export async function connect({ cwd = scratch(), args = [], env = {} } = {}) {
  const client = new Client({ name: 'tests', version: '1.0.0' });
  const options = {
    command: process.execPath,
    args: [BIN, ...args],
    cwd,
    env: { HOME: scratch(), ...env },
  };
  const transport = new StdioClientTransport(options);
  await client.connect(transport);
  await client.listTools();

  const raw = (name, args = {}) => client.callTool({ name, arguments: args }, { timeout: 600_000 });

  async function call(name, args) {
    const result = await raw(name, args);
    assert.ok(!result.isError, result.content[0].text);
    return result.structuredContent;
  }

  async function error(name, args) {
    const result = await raw(name, args);
    assert.ok(result.isError, `expected an error, got ${result.content[0].text}`);
    assert.equal(result.structuredContent, undefined);
    const { error } = JSON.parse(result.content[0].text);
    assert.deepEqual(Object.keys(error), ['code', 'message', 'hint']);
    return error;
  }

  async function pages(name, args) {
    const all = [await call(name, args)];
    while (all.at(-1).nextCursor)
      all.push(await call(name, { ...args, cursor: all.at(-1).nextCursor }));
    return all;
  }

  const text = async (name, args) => (await raw(name, args)).content[0].text;
  return { client, pid: transport.pid, raw, call, error, pages, text, close: () => client.close() };
}

/** Runs `work` with a server of its own. */
export async function withServer(options, work) {
  const server = await connect(options);
  try {
    return await work(server);
  } finally {
    await server.close();
  }
}

export const warning = (answer, code) => answer.warnings.find((each) => each.code === code);

/** Runs the bin to its end. */
export const cli = (cwd, ...args) =>
  spawnSync(process.execPath, [BIN, ...args], { cwd, encoding: 'utf8', input: '' });
