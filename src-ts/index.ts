export { backstageModule as default } from './backstage.js';
export type { CallOptions } from './engine.js';
export { AutomationCoverageError } from './error.js';
export * from './generated/tools.js';
