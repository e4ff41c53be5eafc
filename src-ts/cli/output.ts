// The file of --output.
import fs from 'node:fs';
import path from 'node:path';
import { AutomationCoverageError } from '../error.js';
import { UNLIMITED, type Invocation } from './command.js';
import { textOf } from './flags.js';

export interface Output {
  /** As the user knows it. */
  name: string;
  save(text: string): void;
}

/** Through a rename, so that a failed write leaves an earlier file whole. */
function save(file: string, text: string): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    // A link or a device, such as /dev/stdout, must stay what it is.
    if (fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) {
      fs.writeFileSync(file, text);
      return;
    }
    fs.writeFileSync(draft, text, { flag: 'wx' });
    fs.renameSync(draft, file);
  } catch (cause) {
    if (fs.existsSync(draft)) fs.rmSync(draft);
    throw new AutomationCoverageError({
      code: 'INVALID_PATH',
      message: `${file} cannot be written: ${String(cause)}`,
      hint: 'Pass a writable file as --output.',
    });
  }
}

/** Call it before the work, so that a path which is refused costs no run. Nothing means standard output. */
export async function outputOf(
  { values, call }: Invocation,
  usual?: string,
): Promise<Output | undefined> {
  const name = textOf(values.output) ?? usual;
  if (name === undefined) return undefined;
  const request = { output: name, isDefault: values.output === undefined };
  const { file } = (await call(request, UNLIMITED, 'output_file')).answer as { file: string };
  return {
    name: file === path.resolve(name) ? name : file,
    save: (text) => save(file, `${text}\n`),
  };
}
