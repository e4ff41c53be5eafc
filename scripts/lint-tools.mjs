// Checks each tool against what clients and models need of it. It fails only with MCP_TOOL_LINT_MODE=strict.
// usage: lint-tools.mjs [FILE]      FILE holds a list of tools. Default: those of the built addon
import fs from 'node:fs';
import { declared } from './addon.mjs';

/** Every call of a model pays for the names, descriptions and input schemas. */
const MOST_CHARS = 28_000;
const VERBS =
  /^(analyze|check|diff|discover|dismiss|find|generate|get|inventory|list|recommend|run|scaffold|score|set|verify)(_[a-z]+)+$/;
/** Named by the tools whose users we took over. */
const INHERITED = ['coverage_gaps', 'help', 'scan_diagnostics', 'test_summary'];

function faultsOf({ name, description, inputSchema: input, outputSchema: output, annotations }) {
  const [properties, [example]] = [input.properties ?? {}, input.examples ?? []];
  const rules = {
    'is not named verb first': !VERBS.test(name) && !INHERITED.includes(name),
    'does not say what it does not do': !/\b(no|not|nothing|none|never|only|leaves out)\b/i.test(
      description,
    ),
    'does not say what to do when it fails': !/\bIf [^.]*, \w+/.test(description),
    'does not say that it needs approval':
      annotations?.readOnlyHint === false && !description.includes('WRITE:'),
    'has no readOnlyHint': typeof annotations?.readOnlyHint !== 'boolean',
    'accepts unknown arguments': input.additionalProperties !== false,
    'has an argument without one type and a description': Object.values(properties).some(
      (it) => typeof it.type !== 'string' || !it.description,
    ),
    'has no example that fits its arguments':
      !example ||
      Object.keys(example).some((key) => !properties[key]) ||
      input.required?.some((key) => !(key in example)),
    'has a reference, a union or a format': /"(\$ref|\$schema|oneOf|allOf|format)":/.test(
      JSON.stringify([input, output]),
    ),
    // Providers reject it in an input. An answer is only validated, and its rows may have two forms.
    'has a union in its input': JSON.stringify(input).includes('"anyOf":'),
    'does not answer with a summary first': Object.keys(output?.properties ?? {})[0] !== 'summary',
    'has only one of cursor and nextCursor': !properties.cursor !== !output?.properties?.nextCursor,
  };
  return Object.keys(rules)
    .filter((rule) => rules[rule])
    .map((rule) => `${name} ${rule}`);
}

const tools = process.argv[2]
  ? JSON.parse(fs.readFileSync(process.argv[2], 'utf8'))
  : declared.tools;
const faults = tools.flatMap(faultsOf);
const chars = JSON.stringify(
  tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
).length;
if (chars > MOST_CHARS) faults.push(`The tools take ${chars} characters, of at most ${MOST_CHARS}`);
if (new Set(tools.map(({ name }) => name)).size < tools.length)
  faults.push('Two tools share a name');
console.log(
  [...faults, `Tools: ${tools.length}. Characters: ${chars}. Faults: ${faults.length}.`].join('\n'),
);
if (faults.length > 0 && process.env.MCP_TOOL_LINT_MODE === 'strict') process.exitCode = 1;
