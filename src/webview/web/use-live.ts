import { useEffect, useMemo, useReducer } from 'preact/hooks';
import { PlntError } from '../../runtime/protocol/errors.ts';
import type { RunClient } from '../run/host.ts';
import { type Followed, useTranscript } from '../run/use-transcript.ts';

const RETRY_MS = 2000;
const FINAL = ['not_found', 'unauthorized', 'forbidden', 'invalid'];

/** A browser opens only six connections to a server, so a tab that is out of sight gives its stream up. */
function whileVisible(client: RunClient): RunClient {
  return async (name, input, options) => {
    if (name !== 'stream') return client(name, input, options);
    const hidden = new AbortController();
    const signal = AbortSignal.any([hidden.signal, ...(options?.signal ? [options.signal] : [])]);
    document.addEventListener('visibilitychange', () => hidden.abort(), { signal });
    if (document.hidden) hidden.abort();
    const output = await client(name, input, { ...options, signal });
    if (!signal.aborted) throw new PlntError('unavailable', 'The server closed the connection.');
    return output;
  };
}

/** `useTranscript` over a network: it takes the session up again by itself after a break. */
export function useLive(client: RunClient, session_id: string | null): Followed {
  const [epoch, again] = useReducer<number, void>((count) => count + 1, 0);
  const followed = useTranscript(
    useMemo(() => whileVisible(client), [client]),
    session_id,
    epoch,
  );
  const { transcript, error } = followed;
  const passing = error instanceof PlntError && !FINAL.includes(error.code);
  useEffect(() => {
    const timer = passing ? setTimeout(again, RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [error]);
  useEffect(() => {
    const shown = (): void => void (document.hidden || again());
    document.addEventListener('visibilitychange', shown);
    return () => document.removeEventListener('visibilitychange', shown);
  }, []);
  return passing
    ? { transcript, error: new PlntError(error.code, error.message, 'Trying again…') }
    : followed;
}
