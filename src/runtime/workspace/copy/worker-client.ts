import { Worker } from 'node:worker_threads';
import { messageOf, PlntError } from '../../protocol/errors.ts';
import type { Payload } from '../../protocol/events.ts';
import type { Call, Reply } from './worker-messages.ts';
import type { Operations } from './worker.ts';

export interface CopyWorker {
  /** Calls run in the order in which they are made. */
  call: <Name extends keyof Operations>(
    name: Name,
    ...args: Parameters<Operations[Name]>
  ) => Promise<ReturnType<Operations[Name]>>;
  isStarting: () => boolean;
  end: () => Promise<unknown>;
}

type Progress = (progress: Payload<'copy_progress'>) => void;

interface Thread {
  worker: Worker;
  calls: Map<
    number,
    { resolve: (result: never) => void; reject: (error: Error) => void; onProgress: Progress }
  >;
  copies: number;
  online?: boolean;
  failure?: PlntError;
}

/** A thread takes over 10 MB, and a server has hundreds of runs. Past this many, copies share them. */
const MAX_THREADS = 6;

/** Starting a thread and warming up its code takes longer than refreshing 10,000 files, so one is kept this long. */
const SPARE_MS = 10 * 60_000;

const threads = new Set<Thread>();
let spare: { file: string; thread: Thread; timer: NodeJS.Timeout } | undefined;
let lastId = 0;

function startThread(file: string): Thread {
  const thread: Thread = { worker: new Worker(file, { env: {} }), calls: new Map(), copies: 0 };
  const { worker, calls } = thread;
  threads.add(thread);

  function fail(cause: unknown): void {
    const message = `The thread that fills the private copy ended: ${messageOf(cause)}`;
    thread.failure ??= new PlntError('internal', message, 'Send the message again.');
    threads.delete(thread);
    for (const { reject } of calls.values()) reject(thread.failure);
    calls.clear();
  }

  worker.on('online', () => (thread.online = true));
  worker.on('error', fail).on('exit', (code) => fail(`exit code ${code}`));
  worker.on('message', (reply: Reply) => {
    const call = calls.get(reply.id);
    if ('progress' in reply) return call?.onProgress(reply.progress);
    calls.delete(reply.id);
    if ('error' in reply)
      call?.reject(new PlntError(reply.error.code, reply.error.message, reply.error.hint));
    else call?.resolve(reply.result as never);
  });
  return thread;
}

function takeSpare(file: string): Thread | undefined {
  if (spare?.file !== file) return undefined;
  const { thread, timer } = spare;
  clearTimeout(timer);
  spare = undefined;
  if (thread.failure) return undefined;
  thread.worker.ref();
  threads.add(thread);
  return thread;
}

async function retire(file: string, thread: Thread): Promise<void> {
  threads.delete(thread);
  if (spare) return void (await thread.worker.terminate());
  thread.worker.unref();
  const timer = setTimeout(() => {
    spare = undefined;
    void thread.worker.terminate();
  }, SPARE_MS).unref();
  spare = { file, thread, timer };
}

/** One copy's use of a thread. */
export function startWorker(file: string, onProgress: Progress): CopyWorker {
  const load = ({ calls, copies }: Thread): number => calls.size + copies;
  const thread =
    threads.size < MAX_THREADS
      ? (takeSpare(file) ?? startThread(file))
      : [...threads].reduce((a, b) => (load(b) < load(a) ? b : a));
  const copy = ++lastId;
  thread.copies++;
  return {
    call: (name, ...args) =>
      new Promise((resolve, reject) => {
        if (thread.failure) throw thread.failure;
        thread.calls.set(++lastId, { resolve, reject, onProgress });
        thread.worker.postMessage({ id: lastId, copy, name, args } satisfies Call);
      }),
    isStarting: () => !thread.online && !thread.failure,
    async end() {
      if (--thread.copies === 0) await retire(file, thread);
    },
  };
}
