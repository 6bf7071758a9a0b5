import type { StoredEvent } from '../protocol/events.ts';
import type { Sql } from './sqlite.ts';

export interface EventLog {
  /** Numbers the event in the statement that stores it, so that `seq` has no gaps whoever else writes. */
  append: (event: Omit<StoredEvent, 'seq'>) => StoredEvent;
  after: (session_id: string, seq: number, limit?: number) => StoredEvent[];
  lastSeq: (session_id: string) => number;
  /** When a run's last event was stored. */
  lastTime: (session_id: string, run_id: string) => number;
}

export function openEventLog(sql: Sql): EventLog {
  return {
    append(event) {
      const { session_id, ts, run_id, agent_id, kind, payload } = event;
      // `all` and not `get`: only a statement that is run to its end reports a failure to commit.
      const [row] = sql<{ seq: number }>(
        `INSERT INTO events
          VALUES (?, (SELECT coalesce(max(seq), 0) + 1 FROM events WHERE session_id = ?), ?, ?, ?, ?, ?)
          RETURNING seq`,
      ).all(session_id, session_id, ts, run_id, agent_id, kind, JSON.stringify(payload));
      return { ...row, ...event } as StoredEvent;
    },
    after(session_id, seq, limit = -1) {
      const rows = sql<{ payload: unknown }>(
        `SELECT seq, ts, session_id, run_id, agent_id, kind, payload FROM events
          WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT ?`,
      ).all(session_id, seq, limit);
      for (const row of rows) row.payload = JSON.parse(row.payload as string);
      return rows as StoredEvent[];
    },
    lastSeq: (session_id) =>
      sql<{ seq: number | null }>('SELECT max(seq) AS seq FROM events WHERE session_id = ?').get(session_id)
        ?.seq ?? 0,
    lastTime: (session_id, run_id) =>
      sql<{ ts: number }>('SELECT ts FROM events WHERE session_id = ? AND run_id = ? ORDER BY seq DESC').get(
        session_id,
        run_id,
      )?.ts ?? 0,
  };
}
