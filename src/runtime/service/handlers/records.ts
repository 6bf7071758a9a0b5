import { once } from 'node:events';
import type { TenantHandlers } from './handler.ts';

const DEFAULT_AUDIT_LIMIT = 100;

/** Each read of a session first closes a run whose owner has died. */
export const recordHandlers = {
  events({ store, runs }, { session_id, after = 0, limit }) {
    store.sessions.get(session_id);
    runs.isRunning(session_id);
    return { events: store.events.after(session_id, after, limit) };
  },

  transcript({ hub, runs }, { session_id }) {
    runs.isRunning(session_id);
    return hub.transcript(session_id);
  },

  async stream(
    { store, hub, runs, watch, closed },
    { session_id, after = 0, until_idle },
    { signal, onItem },
  ) {
    store.sessions.get(session_id);
    const ended = new AbortController();
    const endIfIdle = (): void => {
      if (until_idle && !store.sessions.activeRun(session_id)) ended.abort();
    };
    runs.isRunning(session_id);
    // The run's end must be seen here, even if the reader has asked only for what comes after it.
    const from = Math.min(after, store.events.lastSeq(session_id));
    const following = hub.follow(session_id, from, (events) => {
      const wanted = events.filter(({ seq }) => seq === undefined || seq > after);
      if (wanted.length) onItem?.(wanted);
      if (events.some((event) => event.kind === 'run_finished')) endIfIdle();
    });
    endIfIdle();
    watch();
    // A run whose end cannot be stored, as on a full disk, never becomes idle.
    const failed = until_idle ? following.failed : undefined;
    const over = AbortSignal.any([ended.signal, closed, signal ?? [], failed ?? []].flat());
    if (!over.aborted) await once(over, 'abort');
    following.stop();
    failed?.throwIfAborted();
    return {};
  },

  usage: ({ store }, { since = 0 }) => store.usage.report(since),

  usage_over_time: ({ store }, range) => store.usage.overTime(range),

  audit: ({ store }, { limit = DEFAULT_AUDIT_LIMIT, action }) => ({
    events: store.audit.read(limit, action),
  }),
} satisfies Partial<TenantHandlers>;
