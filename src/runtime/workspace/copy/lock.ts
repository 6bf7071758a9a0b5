import type { Writer } from '../private-copy.ts';

/** Stops waiting when the signal aborts. The work itself goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs `work` when all who came earlier are done. A writer that is stopped meanwhile gives up its turn. */
export type Lock = <T>(work: () => T | Promise<T>, writer?: Writer) => Promise<T>;

export function createLock(): Lock {
  let last: Promise<unknown> = Promise.resolve();
  let inLine = 0;
  return async (work, writer) => {
    const turn = last;
    let release!: () => void;
    last = Promise.all([turn, new Promise<void>((resolve) => (release = resolve))]).then(() => {});
    try {
      if (inLine++ > 0) await (writer ? writer.waiting(unlessAborted(turn, writer.signal)) : turn);
      writer?.signal.throwIfAborted();
      return await work();
    } finally {
      inLine--;
      release();
    }
  };
}
