// What a statement of SQL does, as far as its text makes that certain.
import type { Kind } from '../precedents.js';

const KNOWN_CALLS =
  /^(select|from|join|where|and|or|not|in|on|as|any|all|exists|values|over|using|by|count|sum|min|max|avg|coalesce|lower|upper|cast|now|version|varchar|numeric|current_\w+)$/i;
const SESSION =
  /^(set|reset|discard|prepare|listen|create\s+(local\s+|global\s+)?temp)|set_config/i;

export const isRollback = (sql: string): boolean => /^\s*rollback\s*;?\s*$/i.test(sql);

export function kindOf(sql: string): Kind {
  const text = sql
    .replace(/'[^'\\]*'/g, "''")
    .trim()
    .replace(/;$/, '');
  if (text.split(';').some((each) => SESSION.test(each.trim()))) return 'session';
  if (/^(begin|start\s+transaction)\b[\w\s,]*$/i.test(text)) return 'begin';
  if (/^(commit|rollback|end)$/i.test(text)) return 'end';
  if (/;|--|\/\*|\\|\$\w*\$/.test(text))
    return /\b(begin|start)\b/i.test(text) ? 'session' : 'other';
  // Any other function may write.
  const callsOnlyKnown = [...text.matchAll(/([\w"]+)\s*\(/g)].every(([, name = '']) =>
    KNOWN_CALLS.test(name),
  );
  if (/^(select|show)\b/i.test(text))
    return callsOnlyKnown && !/\binto\b/i.test(text) ? 'read' : 'other';
  // To copy rows may be to save them, before something else deletes them.
  return /^(insert|update|delete)\b/i.test(text) && !/\bselect\b/i.test(text) ? 'row' : 'other';
}
