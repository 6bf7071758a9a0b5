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
  end: () => Promise<unknown>;
}

export function startWorker(
  file: string,
  onProgress: (progress: Payload<'copy_progress'>) => void,
): CopyWorker {
  const worker = new Worker(file, { env: {} });
  const calls = new Map<number, { resolve: (result: never) => void; reject: (error: Error) => void }>();
  let lastId = 0;
  let failure: PlntError | undefined;

  function fail(cause: unknown): void {
    const message = `The thread that fills the private copy ended: ${messageOf(cause)}`;
    failure ??= new PlntError('internal', message, 'Send the message again.');
    for (const { reject } of calls.values()) reject(failure);
    calls.clear();
  }

  worker.on('error', fail).on('exit', (code) => fail(`exit code ${code}`));
  worker.on('message', (reply: Reply) => {
    if ('progress' in reply) return onProgress(reply.progress);
    const call = calls.get(reply.id);
    calls.delete(reply.id);
    if ('error' in reply)
      call?.reject(new PlntError(reply.error.code, reply.error.message, reply.error.hint));
    else call?.resolve(reply.result as never);
  });

  return {
    call: (name, ...args) =>
      new Promise((resolve, reject) => {
        if (failure) throw failure;
        calls.set(++lastId, { resolve, reject });
        worker.postMessage({ id: lastId, name, args } satisfies Call);
      }),
    end: () => worker.terminate(),
  };
}
