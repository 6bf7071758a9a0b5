import fs from 'node:fs';
import path from 'node:path';
import type { Emit } from '../../protocol/events.ts';
import type { Content } from '../content.ts';
import { lookAhead, type MirrorOptions } from './mirror.ts';
import { claim, discard, evict, letGo, type Pool, release, stateOf, trashOf } from './pool.ts';
import type { Difference } from './survey.ts';
import { type CopyWorker, startWorker } from './worker-client.ts';
import { revive } from './worker-messages.ts';
import type { Ready } from './worker.ts';

/** The whole copy on disk, as the main thread drives it. A run that has no command never loads this. */
export interface DiskCopy {
  scratch: string;
  /** Starts the fill, or joins the one under way. After a failure it starts again, and gives a new object. */
  fill: (signal?: AbortSignal) => Promise<Ready>;
  put: (contents: Map<string, Content>) => Promise<void>;
  collect: () => Promise<{ differences: Difference[]; notes: string[] }>;
  /** Stops a fill that is under way. What it has copied is kept for the next. */
  cancel: () => void;
  /** Leaves the copy warm for a later run, and evicts the tenant's surplus. */
  close: () => Promise<void>;
}

export interface DiskCopyOptions extends Pool, Omit<MirrorOptions, 'state' | 'scratch'> {
  sessionId: string;
  workerFile: string;
  emit: Emit;
}

/** A copy takes twice the folder's size with its base pack, so this leaves room for one of the largest allowed. */
const IDLE_BYTES_PER_MB = 2.5 * 2 ** 20;

export function openDiskCopy({
  sessionId,
  workerFile,
  emit,
  workDir,
  owner,
  ...rest
}: DiskCopyOptions): DiskCopy {
  const pool = { workDir, owner };
  const state = stateOf(workDir, sessionId);
  const scratch = path.join(state, 'scratch');
  const options: MirrorOptions = { ...rest, state, scratch };
  let worker: CopyWorker | undefined;
  let held = false;
  let filling: Promise<Ready> | undefined;
  let stop = new AbortController();

  async function fillOnce(signal: AbortSignal): Promise<Ready> {
    const started = performance.now();
    const cancel = new Int32Array(new SharedArrayBuffer(4));
    signal.throwIfAborted();
    signal.addEventListener('abort', () => Atomics.store(cancel, 0, 1));
    worker ??= startWorker(workerFile, (progress) => stop.signal.aborted || emit('copy_progress', progress));
    if (!held) await claim(pool, sessionId, options.root, signal);
    held = true;
    fs.mkdirSync(scratch, { recursive: true });
    const unchanged = await lookAhead(options, worker.isStarting);
    const ready = await worker
      .call('fill', options, cancel, unchanged)
      .finally(() => signal.throwIfAborted());
    const wall_seconds = Math.round(performance.now() - started) / 1000;
    emit('copy_ready', { files: ready.files, left_out: ready.leftOut, wall_seconds });
    return ready;
  }

  function startOver(error: unknown): never {
    filling = undefined;
    throw error;
  }

  return {
    scratch,
    fill(signal) {
      if (!filling) {
        const own = (stop = new AbortController());
        if (signal?.aborted) own.abort(signal.reason);
        signal?.addEventListener('abort', () => own.abort(signal.reason), { signal: own.signal });
        filling = fillOnce(own.signal).catch(startOver);
      }
      return filling;
    },
    put: (contents) => worker!.call('put', contents).catch(startOver),
    async collect() {
      const { differences, notes } = await worker!.call('collect').catch(startOver);
      return {
        differences: differences.map(({ path, before, after }) => ({
          path,
          before: revive(before),
          after: revive(after),
        })),
        notes,
      };
    },
    cancel: () => stop.abort(),
    async close() {
      await filling?.catch(() => {});
      try {
        if (!held) return;
        const bytes = await worker!.call('park').catch(() => null);
        // The folder is gone if the tenant was removed meanwhile.
        if (!fs.existsSync(options.state)) return;
        try {
          if (bytes === null) discard(pool, sessionId);
          else release(pool, sessionId, options.root, bytes);
        } finally {
          // Even on a full disk, the next message must not find the copy held.
          letGo(pool, sessionId);
        }
        evict(pool, options.maxMb * IDLE_BYTES_PER_MB);
        // Whatever is left in the trash is removed after a later run.
        await worker!.call('empty', trashOf(workDir)).catch(() => {});
      } finally {
        await worker?.end();
      }
    },
  };
}
