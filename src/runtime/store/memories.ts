import type { Memory } from '../protocol/memory.ts';
import type { Exclusive, Sql } from './sqlite.ts';

/** One row for each message, so that a step costs the same however long the conversation is. */
export function openMemory(sql: Sql, exclusive: Exclusive, session_id: string, name: string): Memory {
  let current = '';
  const append = (message: unknown): void => {
    sql('INSERT INTO memories VALUES (NULL, ?, ?, ?, ?)').run(
      session_id,
      name,
      current,
      JSON.stringify(message),
    );
  };
  return {
    load() {
      const rows = sql<{ fingerprint: string; message: string }>(
        'SELECT fingerprint, message FROM memories WHERE session_id = ? AND name = ? ORDER BY id',
      ).all(session_id, name);
      current = rows[0]?.fingerprint ?? '';
      return (
        rows[0] && {
          fingerprint: rows[0].fingerprint,
          messages: rows.map((row): unknown => JSON.parse(row.message)),
        }
      );
    },
    replace(fingerprint, messages) {
      current = fingerprint;
      exclusive(() => {
        sql('DELETE FROM memories WHERE session_id = ? AND name = ?').run(session_id, name);
        messages.forEach(append);
      });
    },
    append,
  };
}

export function forgetMemories(sql: Sql, session_id: string, glob: string): void {
  sql('DELETE FROM memories WHERE session_id = ? AND name GLOB ?').run(session_id, glob);
}
