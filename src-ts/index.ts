export type { CallOptions } from './engine.js';
export { AutomationCoverageError } from './error.js';
export * from './generated/tools.js';
