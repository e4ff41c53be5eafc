// Where in the tests an act happens.
import { adapter } from '../adapters/index.js';
import { atOrigin } from '../orders.js';

export const fileNow = (): string => atOrigin(adapter.place().file ?? '');
export const scopeNow = (): string => `${fileNow()}\n${adapter.place().title ?? ''}`;
export const isCleaningUp = (): boolean => adapter.isCleaningUp?.() ?? false;

/** A hook that runs after all tests cleans up after all of them. */
export const cleanedScope = (): string => (adapter.place().title ? scopeNow() : fileNow());
