import type { Child } from './command.ts';

export interface Limits {
  signal?: AbortSignal;
  timeoutMs: number;
  /** How many characters to keep from each end of the output. */
  keep: number;
  onOutput?: (text: string) => void;
}

export interface Outcome {
  /** Null when the command was stopped, or ran out of time. */
  code: number | null;
  timedOut: boolean;
  head: string;
  /** How many characters between head and tail were dropped. */
  dropped: number;
  tail: string;
}

/** Runs a child to its end, in bounded time and memory. */
export async function collect(child: Child, { signal, timeoutMs, keep, onOutput }: Limits): Promise<Outcome> {
  let head = '';
  let tail = '';
  let length = 0;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      const room = keep - head.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-keep);
      length += text.length;
      onOutput?.(text);
    });
  }
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    child.kill();
  }, timeoutMs);
  if (signal?.aborted) child.kill();
  signal?.addEventListener('abort', child.kill);
  const code = await child.exited;
  clearTimeout(timer);
  signal?.removeEventListener('abort', child.kill);
  return { code, timedOut: late && code === null, head, dropped: length - head.length - tail.length, tail };
}
