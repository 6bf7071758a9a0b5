import { CHANGE_TABLES } from './change-store.ts';

/**
 * Each entry takes `data.db` from one format to the next, and the format's number is their count.
 * Once an entry is released it never changes: add another.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    bundle TEXT,
    user_id TEXT,
    title TEXT NOT NULL,
    workspace TEXT,
    folder TEXT,
    scripted INTEGER NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    chosen_by_tenant INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX sessions_by_time ON sessions (updated_at);

  CREATE TABLE active_runs (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    run_id TEXT NOT NULL,
    owner TEXT NOT NULL,
    kill_requested INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  CREATE TABLE events (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    ts REAL NOT NULL,
    run_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    payload TEXT NOT NULL,
    UNIQUE (session_id, seq)
  ) STRICT;
  CREATE INDEX events_said ON events (session_id) WHERE kind IN ('user_message', 'assistant_message');

  CREATE TABLE memories (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    message TEXT NOT NULL
  ) STRICT;
  CREATE INDEX memories_by_name ON memories (session_id, name);

  -- Usage outlives its session, so that deleting one does not undo the books.
  CREATE TABLE usage (
    ts REAL NOT NULL,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    bundle TEXT NOT NULL,
    model TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    cost_usd REAL
  ) STRICT;
  CREATE INDEX usage_by_time ON usage (ts);

  CREATE TABLE standing_approvals (
    workspace TEXT NOT NULL,
    request TEXT NOT NULL,
    PRIMARY KEY (workspace, request)
  ) STRICT, WITHOUT ROWID;
  ${CHANGE_TABLES}`,
];
