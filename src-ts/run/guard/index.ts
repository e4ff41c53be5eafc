// The guard. What a run did not make is a private copy, is exactly what the real code did, or is stopped.
// docs/guard.md explains the rule.
import { orders } from '../orders.js';
import { guardAddons } from './addons.js';
import { guardDatabases } from './databases.js';
import { keepGuardedCalls } from './files/copy.js';
import { findPrivateModules } from './files/modules.js';
import { guardFiles } from './files/routes.js';
import { guardSignals } from './programs/signals.js';
import { guardStarts } from './programs/starts.js';
import { guardConnections } from './servers/connecting.js';
import { guardDatagrams } from './servers/datagrams.js';
import { watchServers } from './servers/listening.js';
import { guardWrites } from './servers/writing.js';
import { watchRandomValues } from './values.js';

export function putUpGuard(): void {
  guardFiles();
  keepGuardedCalls();
  if (orders.isGuarded) findPrivateModules();
  guardDatabases();
  guardAddons();
  watchServers();
  guardConnections();
  guardWrites();
  guardDatagrams();
  guardStarts();
  guardSignals();
  watchRandomValues();
}
