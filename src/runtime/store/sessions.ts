import { PlntError } from '../protocol/errors.ts';
import type { Session } from '../protocol/transcript.ts';
import { now } from './ids.ts';
import type { Sql } from './sqlite.ts';

export type StoredSession = Session & { updated_at: number };

/** A run that has started and not finished, and the process that owns it. */
export interface ActiveRun {
  session_id: string;
  run_id: string;
  owner: string;
  kill_requested: number;
}

export interface Sessions {
  add: (session: Omit<Session, 'mode' | 'title' | 'created_at'>, chosenByTenant: boolean) => void;
  /** The session's folder, if a tenant's key named it. */
  folderChosenByTenant: (id: string) => string | undefined;
  count: () => number;
  /** Throws when there is no such session. */
  get: (id: string) => StoredSession;
  /** The most recently used first. */
  list: (limit: number, workspace?: string, query?: string) => StoredSession[];
  rename: (id: string, title: string) => void;
  remove: (id: string) => void;
  activeRun: (id: string) => ActiveRun | undefined;
  activeRuns: () => ActiveRun[];
  /** Throws when the session already has a run. Its first run gives a session its title. */
  beginRun: (run: Omit<ActiveRun, 'kill_requested'>, title: string) => void;
  requestKill: (id: string) => boolean;
  endRun: (id: string) => void;
}

type Row = Omit<StoredSession, 'mode' | 'scripted'> & { scripted: number };

const SELECT = `SELECT id AS session_id, bundle, user_id, title, workspace, folder, scripted, created_at, updated_at
  FROM sessions`;

const SAID = `SELECT payload ->> 'text' FROM events INDEXED BY events_said
  WHERE session_id = ? AND kind IN ('user_message', 'assistant_message')`;

function toSession(row: Row): StoredSession {
  return { ...row, mode: row.bundle === null ? 'parent' : 'agent', scripted: row.scripted === 1 };
}

export function busyError(): PlntError {
  return new PlntError('conflict', 'This session is still running.', 'Wait for the run to end, or stop it.');
}

export function openSessions(sql: Sql): Sessions {
  return {
    add({ session_id, bundle, user_id, workspace, folder, scripted }, chosenByTenant) {
      const insert = sql("INSERT INTO sessions VALUES (?, ?, ?, '', ?, ?, ?, ?, ?, ?)");
      insert.run(
        session_id,
        bundle,
        user_id,
        workspace,
        folder,
        Number(scripted),
        now(),
        now(),
        Number(chosenByTenant),
      );
    },
    folderChosenByTenant: (id) =>
      sql<string>('SELECT folder FROM sessions WHERE id = ? AND chosen_by_tenant').pluck().get(id),
    count: () => sql<number>('SELECT count(*) FROM sessions').pluck().get() ?? 0,
    get(id) {
      const row = sql<Row>(`${SELECT} WHERE id = ?`).get(id);
      if (!row)
        throw new PlntError(
          'not_found',
          `There is no session "${id}".`,
          'Check the id in the list of sessions.',
        );
      return toSession(row);
    },
    list(limit, workspace, query = '') {
      const words = query.toLowerCase().match(/\S+/g) ?? [];
      const rows = sql<Row>(`${SELECT} WHERE @workspace IS NULL OR workspace = @workspace
        ORDER BY updated_at DESC, rowid DESC LIMIT @limit`).all({
        limit: words.length ? -1 : limit,
        workspace: workspace ?? null,
      });
      const found: Row[] = [];
      for (const row of rows) {
        if (found.length === limit) break;
        const said = words.length ? sql<string>(SAID).pluck().all(row.session_id) : [];
        const text = [row.title, ...said].join('\n').toLowerCase();
        if (words.every((word) => text.includes(word))) found.push(row);
      }
      return found.map(toSession);
    },
    rename: (id, title) => void sql('UPDATE sessions SET title = ? WHERE id = ?').run(title, id),
    remove: (id) => void sql('DELETE FROM sessions WHERE id = ?').run(id),
    activeRun: (id) => sql<ActiveRun>('SELECT * FROM active_runs WHERE session_id = ?').get(id),
    activeRuns: () => sql<ActiveRun>('SELECT * FROM active_runs').all(),
    beginRun({ session_id, run_id, owner }, title) {
      const claim = sql(
        'INSERT INTO active_runs (session_id, run_id, owner) VALUES (?, ?, ?) ON CONFLICT DO NOTHING',
      );
      if (!claim.run(session_id, run_id, owner).changes) throw busyError();
      sql("UPDATE sessions SET updated_at = ?, title = iif(title = '', ?, title) WHERE id = ?").run(
        now(),
        title,
        session_id,
      );
    },
    requestKill: (id) =>
      sql('UPDATE active_runs SET kill_requested = 1 WHERE session_id = ?').run(id).changes > 0,
    endRun: (id) => void sql('DELETE FROM active_runs WHERE session_id = ?').run(id),
  };
}
