import type { ChangeStore, StoredDecision } from '../protocol/change-store.ts';
import { type Database, exclusiveOf, statementsOf } from './sqlite.ts';

const SESSION = 'session_id TEXT NOT NULL REFERENCES sessions(id) ON DELETE CASCADE';

export const CHANGE_TABLES = `
  CREATE TABLE change_files (
    ${SESSION}, path TEXT NOT NULL, pending INTEGER NOT NULL, data TEXT NOT NULL,
    PRIMARY KEY (session_id, path)
  );
  CREATE TABLE change_notices (seq INTEGER PRIMARY KEY AUTOINCREMENT, ${SESSION}, path TEXT NOT NULL);
  CREATE INDEX change_notices_by_session ON change_notices (session_id, seq);
  CREATE TABLE change_checkpoints (
    ${SESSION}, path TEXT NOT NULL, run TEXT NOT NULL, agent TEXT NOT NULL, data TEXT NOT NULL,
    PRIMARY KEY (session_id, path, run)
  );
  CREATE TABLE change_decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, ${SESSION}, action TEXT NOT NULL, data TEXT NOT NULL
  );
  CREATE INDEX change_decisions_by_session ON change_decisions (session_id, id);
  CREATE TABLE change_journals (${SESSION} PRIMARY KEY, data TEXT NOT NULL);
`;

/** How far undo reaches. Each decision holds its files' text, so the history has to end somewhere. */
const DECISIONS_KEPT = 200;

export function openChangeStore(db: Database, sessionId: string): ChangeStore {
  const sql = statementsOf(db);
  const run = (text: string, ...values: unknown[]): void => void sql(text).run(sessionId, ...values);
  const all = <Row>(text: string, ...values: unknown[]): Row[] =>
    sql(text).all(sessionId, ...values) as Row[];
  const data = (from: string, ...values: unknown[]): string | undefined =>
    all<{ data: string }>(`SELECT data FROM ${from}`, ...values)[0]?.data;
  const exclusive = exclusiveOf(db);

  return {
    transaction: (work) => (db.inTransaction ? work() : exclusive(work)),

    file: (path) => data('change_files WHERE session_id = ? AND path = ?', path),
    pendingFiles: () =>
      all('SELECT path, data FROM change_files WHERE session_id = ? AND pending ORDER BY path'),
    putFile: (path, text, pending) =>
      run(
        `INSERT INTO change_files VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET pending = excluded.pending, data = excluded.data`,
        path,
        Number(pending),
        text,
      ),
    addNotice: (path) => run('INSERT INTO change_notices (session_id, path) VALUES (?, ?)', path),
    notices: (after) =>
      all('SELECT seq, path FROM change_notices WHERE session_id = ? AND seq > ? ORDER BY seq', after),
    forgetSettled() {
      run('DELETE FROM change_notices WHERE session_id = ?');
      run('DELETE FROM change_files WHERE session_id = ? AND NOT pending');
    },

    addCheckpoint: (each) =>
      run(
        'INSERT OR IGNORE INTO change_checkpoints VALUES (?, ?, ?, ?, ?)',
        each.path,
        each.run,
        each.agent,
        each.data,
      ),
    checkpoints: (runs) =>
      all(
        `SELECT path, run, agent, data FROM change_checkpoints
         WHERE session_id = ? AND run IN (SELECT value FROM json_each(?)) ORDER BY rowid`,
        JSON.stringify(runs),
      ),
    forgetCheckpoints: (path) =>
      run('DELETE FROM change_checkpoints WHERE session_id = ? AND path = ?', path),

    addDecision(action, text) {
      run('INSERT INTO change_decisions (session_id, action, data) VALUES (?, ?, ?)', action, text);
      run(
        `DELETE FROM change_decisions WHERE id IN
         (SELECT id FROM change_decisions WHERE session_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`,
        DECISIONS_KEPT,
      );
    },
    lastDecision: (includeRejects) =>
      all<StoredDecision>(
        `SELECT id, action FROM change_decisions WHERE session_id = ? AND (? OR action = 'accept')
         ORDER BY id DESC LIMIT 1`,
        Number(includeRejects),
      )[0],
    decision: (id) => data('change_decisions WHERE session_id = ? AND id = ?', id)!,
    replaceDecision(id, text) {
      if (text === null) run('DELETE FROM change_decisions WHERE session_id = ? AND id = ?', id);
      else
        sql('UPDATE change_decisions SET data = ? WHERE session_id = ? AND id = ?').run(text, sessionId, id);
    },

    journal: () => data('change_journals WHERE session_id = ?'),
    setJournal(text) {
      if (text === null) run('DELETE FROM change_journals WHERE session_id = ?');
      else run('INSERT OR REPLACE INTO change_journals VALUES (?, ?)', text);
    },
  };
}

/** A rename counts as its two paths. */
export function countPendingFiles(db: Database, sessionId: string): number {
  const count = db.prepare('SELECT count(*) FROM change_files WHERE session_id = ? AND pending');
  return count.pluck().get(sessionId) as number;
}

/** The stores of the sessions in which an apply or an undo has begun and not ended. */
export function journalledStores(db: Database): ChangeStore[] {
  const sessions = db.prepare('SELECT session_id FROM change_journals').pluck().all() as string[];
  return sessions.map((id) => openChangeStore(db, id));
}
