import path from 'node:path';
import type { Stop } from '../agent/stop.ts';
import { type Installs, openInstalls } from '../bundles/installs.ts';
import { journalledStores } from '../store/change-store.ts';
import type { TenantStore } from '../store/tenant-store.ts';
import { recoverApply } from '../workspace/changes/journal.ts';
import { type Approvals, createApprovals } from './approvals.ts';
import { createEventHub, type EventHub } from './event-hub.ts';
import type { Host } from './host.ts';
import { createRuns, type Runs } from './runs.ts';

/** How often to look for what other processes have done, while that matters. */
const WATCH_MS = 100;

/** One tenant, at work in this process. */
export interface Tenant {
  host: Host;
  store: TenantStore;
  hub: EventHub;
  runs: Runs;
  approvals: Approvals;
  installs: Installs;
  /** Watches for other processes' events, kills and deaths, for as long as a run or a follower is here. */
  watch: () => void;
  /** Aborts once the tenant has ended. */
  closed: AbortSignal;
  /** Ends its runs, and then its streams. */
  end: (reason: Stop) => Promise<void>;
}

export function openTenant(host: Host, store: TenantStore): Tenant {
  journalledStores(store.db).forEach((changes) => recoverApply(changes, host.owner));
  const hub = createEventHub(store);
  const runs = createRuns(store, hub, host.owner, host.log);
  const closing = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let seenWrites = -1;

  function look(): void {
    timer = undefined;
    try {
      const writes = store.foreignWrites();
      if (writes !== seenWrites) {
        runs.heedKills();
        hub.catchUp();
      }
      seenWrites = writes;
    } catch (error) {
      host.log(error);
    }
    for (const session_id of hub.followed()) {
      try {
        runs.isRunning(session_id);
      } catch (error) {
        hub.fail(session_id, error);
      }
    }
    if (runs.count() || hub.followed().length) watch();
  }

  function watch(): void {
    if (!closing.signal.aborted) timer ??= setTimeout(look, WATCH_MS);
  }

  return {
    host,
    store,
    hub,
    runs,
    approvals: createApprovals(store, host.canAsk),
    installs: openInstalls(path.join(store.dir, 'bundles'), store.exclusive),
    watch,
    closed: closing.signal,
    async end(reason) {
      await runs.stopAll(reason);
      closing.abort();
      clearTimeout(timer);
    },
  };
}
