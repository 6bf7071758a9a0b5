import { createHash } from 'node:crypto';

/** Which version of each file one agent has read, and how much of it. */
export interface Seen {
  /** Notes that all of a file was shown, or of its `total` lines those in `whole`, counted from 1. */
  saw: (path: string, bytes: Buffer, lines?: { whole: readonly number[]; total: number }) => void;
  /** `stale` when it read another version, `part` when some lines of this one were never shown. */
  status: (path: string, bytes: Buffer) => 'unread' | 'stale' | 'part' | 'whole';
}

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('base64');

export function createSeen(): Seen {
  const files = new Map<string, { digest: string; shown: Uint8Array }>();
  return {
    saw(path, bytes, { whole, total } = { whole: [], total: 0 }) {
      const digest = digestOf(bytes);
      const known = files.get(path);
      const shown = known?.digest === digest && total > 0 ? known.shown : new Uint8Array(total);
      for (const line of whole) shown[line - 1] = 1;
      files.set(path, { digest, shown });
    },
    status(path, bytes) {
      const known = files.get(path);
      if (!known) return 'unread';
      if (known.digest !== digestOf(bytes)) return 'stale';
      return known.shown.includes(0) ? 'part' : 'whole';
    },
  };
}
