import fs from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import vm from 'node:vm';
import { DIST, loadBeside } from '../home.js';

/** Loads a bundle with the code that the build compiled for it, where that build ran on the same Node. */
export function loadPrecompiled(name: string): unknown {
  const filename = path.join(DIST, name);
  const compiled = `${filename}.${process.version}-${process.platform}-${process.arch}.v8`;
  const cachedData = fs.existsSync(compiled) ? fs.readFileSync(compiled) : undefined;
  const script = new vm.Script(Module.wrap(fs.readFileSync(filename, 'utf8')), {
    filename,
    cachedData,
  });
  const module = { exports: {} };
  (script.runInThisContext() as (...scope: unknown[]) => void)(
    module.exports,
    loadBeside,
    module,
    filename,
    DIST,
  );
  return module.exports;
}
