import fs from 'node:fs';
import path from 'node:path';
import { Stop } from '../agent/stop.ts';
import { PlntError } from '../protocol/errors.ts';
import { newId } from '../store/ids.ts';
import type { OpenSqlite } from '../store/sqlite.ts';
import { noTenantError, PLAYGROUND } from '../store/tenant-records.ts';
import { openTenantStore } from '../store/tenant-store.ts';
import { removeTree } from '../workspace/copy/disk.ts';
import type { Host } from './host.ts';
import { openTenant, type Tenant } from './tenant.ts';

/** Beyond this many, idle tenants are closed, since each holds files open. */
const MAX_OPEN = 64;

/** The tenants that this process has open. */
export interface Tenants {
  /** Keeps the tenant open for as long as `work` takes. */
  use: <T>(id: string, work: (tenant: Tenant) => T | Promise<T>) => Promise<T>;
  /** How many runs they have between them. */
  runCount: () => number;
  remove: (id: string) => Promise<void>;
  closeAll: (reason: Stop) => Promise<void>;
}

interface Open {
  tenant: Tenant;
  /** Tells it from a later tenant of the same name. */
  created_at: number;
  calls: Set<Promise<unknown>>;
}

export function createTenants(getHost: () => Host, sqlite: OpenSqlite): Tenants {
  const open = new Map<string, Open>();
  const closing = new Set<Promise<void>>();
  const deleted = new Stop('killed', 'The tenant was deleted.');

  function close(id: string, reason: Stop): Promise<void> {
    const entry = open.get(id);
    open.delete(id);
    const closed = (async () => {
      await entry?.tenant.end(reason);
      await Promise.allSettled([...(entry?.calls ?? [])]);
      entry?.tenant.store.db.close();
    })()
      .catch(getHost().log)
      .finally(() => closing.delete(closed));
    closing.add(closed);
    return closed;
  }

  function get(id: string): Open {
    const host = getHost();
    const { records } = host;
    const info =
      records.find(id) ?? (id === host.ownTenant ? (records.add(id, {}) ?? records.find(id)) : undefined);
    const known = open.get(id);
    if (known && known.created_at === info?.created_at) return known;
    if (known) void close(id, deleted);
    if (!info) throw noTenantError(id);
    for (const [other, { tenant, calls }] of open) {
      if (open.size >= MAX_OPEN && !calls.size && !tenant.runs.count()) void close(other, deleted);
    }
    const store = openTenantStore(id, records.dirOf(id), sqlite);
    const entry = {
      tenant: openTenant(id === PLAYGROUND ? forVisitors(host) : host, store),
      created_at: info.created_at,
      calls: new Set<Promise<unknown>>(),
    };
    open.set(id, entry);
    return entry;
  }

  const use: Tenants['use'] = async (id, work) => {
    const { tenant, calls } = get(id);
    const call = Promise.resolve(work(tenant));
    calls.add(call);
    return call.finally(() => calls.delete(call));
  };

  async function remove(id: string): Promise<void> {
    const { store, runs, host } = get(id).tenant;
    const elsewhere = store.sessions
      .activeRuns()
      .some((run) => run.owner !== host.owner.id() && runs.isRunning(run.session_id));
    if (elsewhere) throw new PlntError('conflict', `"${id}" has a run in another process.`, 'Stop it first.');
    // Without its record it takes no more calls, while its runs end.
    fs.rmSync(path.join(store.dir, 'tenant.json'));
    await close(id, deleted);
    const aside = path.join(path.dirname(store.dir), `.deleted-${newId()}`);
    fs.renameSync(store.dir, aside);
    removeTree(aside);
  }

  return {
    use,
    runCount: () => [...open.values()].reduce((sum, { tenant }) => sum + tenant.runs.count(), 0),
    remove,
    async closeAll(reason) {
      for (const id of open.keys()) void close(id, reason);
      await Promise.all(closing);
    },
  };
}

/** Whatever the server's settings and whoever calls, the playground's tenant changes and runs nothing. */
function forVisitors(host: Host): Host {
  return {
    ...host,
    settings: async () => ({ ...(await host.settings()), readOnly: true, dynamicRoles: true }),
  };
}
