import fs from 'node:fs';
import { now } from './ids.ts';

export type AuditEntry = { ts: number; action: string } & Record<string, unknown>;

/** An append-only file with one JSON object a line. It never holds a message's text or a secret's value. */
export interface Audit {
  add: (action: string, details: Record<string, unknown>) => void;
  /** The last `limit` entries, oldest first. */
  read: (limit: number, action?: string) => AuditEntry[];
}

export function openAudit(file: string): Audit {
  return {
    add(action, details) {
      const fd = fs.openSync(file, 'a+', 0o600);
      try {
        // A full disk can leave half a line, which must not swallow this one.
        const last = Buffer.from('\n');
        fs.readSync(fd, last, 0, 1, Math.max(0, fs.fstatSync(fd).size - 1));
        fs.appendFileSync(
          fd,
          `${last.toString() === '\n' ? '' : '\n'}${JSON.stringify({ ts: now(), action, ...details })}\n`,
        );
      } finally {
        fs.closeSync(fd);
      }
    },
    read(limit, action) {
      const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : [];
      const entries: AuditEntry[] = [];
      while (lines.length && entries.length < limit) {
        const entry = parseLine(lines.pop() ?? '');
        if (entry && (action === undefined || entry.action === action)) entries.push(entry);
      }
      return entries.reverse();
    },
  };
}

function parseLine(line: string): AuditEntry | undefined {
  try {
    return JSON.parse(line) as AuditEntry;
  } catch {
    return undefined;
  }
}
