import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelChoice } from './choose.ts';
import { Failure, failure, serverOf } from './failures.ts';
import type { CallHooks } from './model.ts';
import type { Attempt } from './provider.ts';

const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 60_000;

/** Runs `work` once. It ends at once on `signal`, or when the server has sent nothing for `idleMs`. */
export async function attemptOnce<T>(
  choice: ModelChoice,
  signal: AbortSignal,
  work: (attempt: Attempt) => Promise<T>,
  idleMs = choice.idleMs,
): Promise<T> {
  signal.throwIfAborted();
  const controller = new AbortController();
  let end: (reason: unknown) => void;
  const ended = new Promise<never>((_, reject) => (end = reject));
  const onAbort = (): void => end(signal.reason);
  const timer = setTimeout(() => {
    const hint = 'Try again. If the server is just slow, raise PLNT_MODEL_IDLE_SECONDS.';
    end(
      failure('stalled', `${serverOf(choice)} sent nothing for ${idleMs / 1000} s.`, hint, { attempts: 3 }),
    );
  }, idleMs);
  signal.addEventListener('abort', onAbort);
  try {
    return await Promise.race([
      ended,
      work({ signal: controller.signal, alive: () => void timer.refresh() }),
    ]);
  } catch (error) {
    controller.abort();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', onAbort);
  }
}

/** Tries `once` as often as its failure allows, waiting as long as the server asks or else longer each time. */
export async function withRetries<T>(
  once: () => Promise<T>,
  { signal, onRetry }: Pick<CallHooks, 'signal' | 'onRetry'>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await once();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure) || attempt >= error.attempts) throw error;
      // The jitter keeps parallel agents from coming back together.
      const backOff = FIRST_WAIT_MS * 3 ** (attempt - 1) * (1 - Math.random() / 4);
      const wait_ms = Math.round(Math.min(error.retryAfterMs ?? backOff, MAX_WAIT_MS));
      onRetry({ attempt, wait_ms, message: error.message });
      await sleep(wait_ms, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

/**
 * Sends a request, and sends it again for as long as `mend` finds something to change in answer to a refusal.
 * Servers differ in which optional fields they take, and tell only by refusing.
 */
export async function mending<T>(send: () => Promise<T>, mend: (refusal: string) => boolean): Promise<T> {
  for (;;) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof Failure && error.kind === 'bad_request' && mend(error.message))) throw error;
    }
  }
}
