import { createHash } from 'node:crypto';

/** Which version of each file one agent has read, and how much of it. */
export interface Seen {
  /** Notes that lines `first` to `last`, counted from 1, were shown of a file with `total` lines. */
  saw: (path: string, bytes: Buffer, lines?: { first: number; last: number; total: number }) => void;
  /** `stale` when it read another version, `part` when some lines of this one were never shown. */
  status: (path: string, bytes: Buffer) => 'unread' | 'stale' | 'part' | 'whole';
}

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('base64');

export function createSeen(): Seen {
  const files = new Map<string, { digest: string; shown: Uint8Array }>();
  return {
    saw(path, bytes, { first, last, total } = { first: 1, last: 0, total: 0 }) {
      const digest = digestOf(bytes);
      const known = files.get(path);
      const shown = known?.digest === digest && total > 0 ? known.shown : new Uint8Array(total);
      files.set(path, { digest, shown: shown.fill(1, first - 1, last) });
    },
    status(path, bytes) {
      const known = files.get(path);
      if (!known) return 'unread';
      if (known.digest !== digestOf(bytes)) return 'stale';
      return known.shown.includes(0) ? 'part' : 'whole';
    },
  };
}
