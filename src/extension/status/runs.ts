import * as vscode from 'vscode';
import { explain } from '../../runtime/protocol/errors.ts';
import type { AnyEvent } from '../../runtime/protocol/events.ts';
import { applyEvent, emptyTranscript } from '../../runtime/protocol/fold.ts';
import type { Runtime } from '../runtime.ts';
import type { WatchedRun } from './describe.ts';
import { logEvent } from './log.ts';

/** The latest run of each session that this window has started one in, on show or not. */
export interface Runs extends vscode.Disposable {
  /** Oldest first. One that has ended stays until it is forgotten. */
  all: () => WatchedRun[];
  /** Fires no event. */
  forget: (session_id: string) => void;
  onDidChange: vscode.Event<void>;
}

/** Calls the runtime only about a run that has started, so it never starts the process. */
export function createRuns(runtime: Runtime, log: vscode.LogOutputChannel): Runs {
  const changed = new vscode.EventEmitter<void>();
  const runs = new Map<string, WatchedRun>();

  function drop(session_id: string): void {
    if (runs.delete(session_id)) changed.fire();
  }

  async function follow(session_id: string, seq: number): Promise<void> {
    const session = await runtime.call('get_session', { session_id });
    const following = new AbortController();
    let transcript = emptyTranscript(session);
    const onItem = (events: AnyEvent[]): void => {
      const before = transcript;
      for (const event of events) {
        if (following.signal.aborted || event.seq === undefined) continue;
        transcript = applyEvent(transcript, event);
        logEvent(log, event);
        if (event.kind === 'run_finished') following.abort();
      }
      const [turn] = transcript.turns;
      if (!turn || transcript === before) return;
      // The session's next run may have been heard of before the end of this one.
      if ((runs.get(session_id)?.turn.ts ?? 0) > turn.ts) return;
      runs.set(session_id, { session_id, title: session.title, turn });
      changed.fire();
    };
    // Only a stream that waits for the end is told when that cannot be stored.
    const input = { session_id, after: seq - 1, until_idle: true };
    await runtime.call('stream', input, { signal: following.signal, onItem });
    if (!following.signal.aborted) drop(session_id);
  }

  const starts = runtime.onDidStartRun(({ session_id, seq }) => {
    const pid = runtime.pid();
    follow(session_id, seq).catch((error: unknown) => {
      log.error(`Lost sight of session ${session_id}: ${explain(error)}`);
      const run = runs.get(session_id);
      if (run?.turn.outcome !== null) return;
      const turn = { ...run.turn, outcome: 'crash', error: explain(error) } as const;
      runs.set(session_id, { ...run, turn, unstored: runtime.pid() === pid });
      changed.fire();
    });
  });
  const deletions = runtime.onDidDeleteSession(drop);
  return {
    all: () => [...runs.values()].sort((a, b) => a.turn.ts - b.turn.ts),
    forget: (session_id) => void runs.delete(session_id),
    onDidChange: changed.event,
    dispose: () => void vscode.Disposable.from(starts, deletions, changed).dispose(),
  };
}
