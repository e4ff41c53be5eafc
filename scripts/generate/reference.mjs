// The tool reference.
const cell = (text) => text.replaceAll('|', '\\|').replaceAll('*', '\\*').replaceAll('<', '\\<');
const code = (text) => `\`${text}\``;

function typeOf({ type, enum: choices, items }) {
  if (choices) return choices.map(code).join(', ');
  return type === 'array' ? `list of ${typeOf(items)}` : type;
}

function section({ name, description, inputSchema, outputSchema }) {
  const row = ([argument, schema]) =>
    `| ${code(argument)}${inputSchema.required?.includes(argument) ? ', required' : ''} | ${typeOf(schema)} | ${cell(schema.description)} |`;
  return `### ${code(name)}

${description}

| Argument | Type | Meaning |
| --- | --- | --- |
${Object.entries(inputSchema.properties).map(row).join('\n')}

Example: ${code(JSON.stringify(inputSchema.examples[0]))}

Answer: ${Object.keys(outputSchema.properties).map(code).join(', ')}.
`;
}

export function reference({ tools, prompts, toolsets, aliases }) {
  const set = ([name, members]) => [
    `## Toolset ${code(name)}\n`,
    ...tools.filter((tool) => members.includes(tool.name)).map(section),
  ];
  return `<!-- Written by \`npm run generate\` from the declarations in crates/engine. Do not edit. -->

# Tool reference

[Tools](tools.md) has what they share: paging, warnings and errors.

${toolsets.flatMap(set).join('\n')}
## Prompts

| Prompt | Arguments | Purpose |
| --- | --- | --- |
${prompts.map((it) => `| ${code(it.name)} | ${it.arguments.map(({ name }) => code(name)).join(', ')} | ${it.description} |`).join('\n')}

## Aliases

These names of simplecov-mcp's are accepted and not listed. None will be removed.

| Alias | Stands for |
| --- | --- |
${aliases.map(({ name, target, view }) => `| ${code(name)} | ${code(target)}${view ? ` with ${code(`view: ${view}`)}` : ''} |`).join('\n')}
`;
}
