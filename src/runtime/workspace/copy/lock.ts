import { unlessAborted } from '../../protocol/abort.ts';
import type { Writer } from '../private-copy.ts';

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
