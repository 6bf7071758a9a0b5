import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import { createLineSplitter } from '../../protocol/split-lines.ts';
import type { Child } from '../../sandbox/command.ts';
import { type Call, MARK, type Reply, type Start } from './messages.ts';

const MAX_REPLY_MB = 16;
const KEPT_PRINTS = 200_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The bundle's own code could write anything here. */
const ReplyShape = z.object({
  tools: z
    .array(
      z.object({
        name: z.string(),
        description: z.string(),
        parameters: z.record(z.string(), z.unknown()),
        timeout: z.number().positive().nullish(),
      }),
    )
    .optional(),
  output: z.string().optional(),
  error: z.string().optional(),
});

export interface HostProcess {
  /** One at a time. When the time is up or the signal aborts, the process is ended, and the reply says so. */
  ask: (message: Start | Call, seconds: number, signal: AbortSignal) => Promise<Reply & { printed: string }>;
  isAlive: () => boolean;
  end: () => Promise<void>;
}

/** Talks to a tool host that has been started. */
export function hostProcess(child: Child): HostProcess {
  let alive = true;
  let printed = '';
  let lines = createLineSplitter();
  let settle: (reply: Reply) => void = () => {};
  let cause: string | undefined;
  const note = (text: string): void => void (printed = (printed + text).slice(-KEPT_PRINTS));

  function stop(why: string): void {
    cause ??= why;
    alive = false;
    child.kill();
  }

  function receive(line: string): void {
    if (!line.startsWith(MARK)) return note(line && `${line}\n`);
    try {
      settle(ReplyShape.parse(JSON.parse(line.slice(MARK.length))));
    } catch {
      stop("Its reply could not be read. Check each tool's name, description and timeout.");
    }
  }

  child.stderr.setEncoding('utf8').on('data', note);
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    lines.push(chunk).forEach(receive);
    if (lines.rest().length <= MAX_REPLY_MB * 2 ** 20) return;
    lines = createLineSplitter();
    stop(`It wrote more than ${MAX_REPLY_MB} MB at once, and was ended.`);
  });
  const ended = child.exited.then((code) => {
    alive = false;
    return { error: cause ?? `Its process ended with exit code ${code}.` };
  });

  return {
    isAlive: () => alive,
    async ask(message, seconds, signal) {
      printed = '';
      const onAbort = (): void => stop('Stopped.');
      const onTime = (): void => stop(`It gave no result in ${seconds} s, and was ended.`);
      const timer = setTimeout(onTime, Math.min(seconds * 1000, MAX_TIMER_MS));
      signal.addEventListener('abort', onAbort);
      if (signal.aborted) onAbort();
      const replied = new Promise<Reply>((resolve) => (settle = resolve));
      child.stdin?.write(`${JSON.stringify(message)}\n`);
      const reply = await Promise.race([replied, ended]);
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
      // What was printed comes through another pipe.
      if (reply.error !== undefined) await nextTurn();
      return { ...reply, printed };
    },
    async end() {
      stop('Stopped.');
      await ended;
    },
  };
}
