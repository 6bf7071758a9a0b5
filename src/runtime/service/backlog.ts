import type { AnyEvent } from '../protocol/events.ts';
import type { Memory } from '../protocol/memory.ts';
import type { EventHub } from './event-hub.ts';

/**
 * Puts a run's writes in order. Those that only record a step wait until the run itself is waiting, so that they
 * overlap the model's time and share one commit. Nothing is published before it is stored, either way.
 */
export interface Backlog {
  later: (write: () => void) => void;
  /** For what is shown and not stored. It keeps its place but never throws, since timers and workers send it. */
  inTurn: (show: () => void) => void;
  /** Does all that waits, and then `write`. Throws if any of it fails, and what waited then goes on waiting. */
  now: <T>(write: () => T) => T;
  /** Does all that waits. If that fails it is given up, since nothing may follow a run's end. */
  close: () => void;
}

const RECORDS: AnyEvent['kind'][] = ['model_call', 'model_result', 'files_changed', 'tool_result'];
const READS = ['read_file', 'list_files', 'search'];

/** A call that could change something is stored before it runs. */
export function canWait({ kind, payload }: Pick<AnyEvent, 'kind' | 'payload'>): boolean {
  if (kind === 'tool_call') return 'tool' in payload && READS.includes(payload.tool ?? '');
  return RECORDS.includes(kind);
}

/** `onFault` is told when what waited cannot be stored. */
export function createBacklog(together: EventHub['together'], onFault: (error: unknown) => void): Backlog {
  let waiting: (() => void)[] = [];

  function now<T>(write: () => T): T {
    if (!waiting.length) return write();
    const result = together(() => {
      for (const earlier of waiting) earlier();
      return write();
    });
    waiting = [];
    return result;
  }

  function later(write: () => void): void {
    if (waiting.push(write) > 1) return;
    setImmediate(() => {
      try {
        now(() => {});
      } catch (error) {
        onFault(error);
      }
    });
  }

  function inTurn(show: () => void): void {
    if (waiting.length) waiting.push(show);
    else show();
  }

  function close(): void {
    try {
      now(() => {});
    } finally {
      waiting = [];
    }
  }

  return { later, inTurn, now, close };
}

export function memoryBehind({ later, now }: Backlog, { load, replace, append }: Memory): Memory {
  return {
    load: () => now(load),
    replace: (fingerprint, messages) => now(() => replace(fingerprint, messages)),
    append: (message) => later(() => append(message)),
  };
}
