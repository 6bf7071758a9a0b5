import { useEffect, useState } from 'preact/hooks';
import { applyEvents } from '../../runtime/protocol/fold.ts';
import type { Transcript } from '../../runtime/protocol/transcript.ts';
import type { RunClient } from './host.ts';

export interface Followed {
  transcript?: Transcript;
  /** Why the session could not be loaded, or is no longer followed. */
  error?: unknown;
}

/**
 * Loads a session once and then folds in what happens to it, drawing at most once a frame.
 * When `epoch` changes it starts again, and the old transcript stays on show meanwhile.
 */
export function useTranscript(client: RunClient, session_id: string | null, epoch: number): Followed {
  const [state, setState] = useState<Followed & { session_id?: string }>({});
  useEffect(() => {
    if (session_id === null) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    let transcript = state.session_id === session_id ? state.transcript : undefined;
    let frame = 0;
    const show = (error?: unknown): void => {
      cancelAnimationFrame(frame);
      frame = 0;
      if (!signal.aborted) setState({ session_id, transcript, error });
    };
    const follow = async (): Promise<void> => {
      const loaded = await client('transcript', { session_id });
      transcript = loaded;
      show();
      await client(
        'stream',
        { session_id, after: loaded.seq },
        {
          signal,
          onItem(events) {
            transcript = applyEvents(transcript ?? loaded, events);
            frame ||= requestAnimationFrame(() => show());
          },
        },
      );
    };
    follow().catch(show);
    return () => controller.abort();
  }, [client, session_id, epoch]);
  return state.session_id === session_id ? state : {};
}

export function isRunning(transcript: Transcript | undefined): boolean {
  return transcript?.turns.at(-1)?.outcome === null;
}
