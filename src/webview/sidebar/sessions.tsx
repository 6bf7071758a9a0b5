import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { plural } from '../../runtime/protocol/format.ts';
import type { SessionSummary } from '../../runtime/protocol/transcript.ts';
import { dotted } from '../run/status.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { useAction } from '../ui/use-action.ts';
import { useLoaded } from '../ui/use-loaded.ts';
import type { ScreenProps } from './screen.ts';

const PAGE = 50;
/** Other windows and the CLI change sessions too, and nothing announces it. */
const REFRESH_MS = 3000;
const UNITS = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function Sessions({ client, state, act }: ScreenProps): VNode {
  const [limit, setLimit] = useState(PAGE);
  const [round, setRound] = useState(0);
  const refresh = (): void => setRound((count) => count + 1);
  const removing = useAction();
  const { value, error } = useLoaded(
    () => client('list_sessions', { limit, workspace: state.workspace ?? undefined }),
    [limit, round, state.workspace, state.epoch],
  );
  useEffect(() => {
    const timer = setTimeout(refresh, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [value, error]);

  return (
    <>
      <div class="column list-head">
        <IconButton
          icon="arrow-left"
          label="Back to the chat"
          onClick={() => act('show_session', { session_id: state.session_id })}
        />
        <h1>Sessions</h1>
      </div>
      <Scroller id="sessions/scroll" follow={false}>
        <Failure error={error ?? removing.error} />
        {value?.sessions.length === 0 && (
          <p class="empty">No sessions yet. Each chat that you start is kept here.</p>
        )}
        <ul class="sessions" aria-label="Sessions">
          {value?.sessions.map((session) => {
            const { session_id } = session;
            const title = session.title || 'Untitled';
            return (
              <li key={session_id}>
                <button
                  type="button"
                  class="session"
                  aria-current={session_id === state.session_id}
                  onClick={() => act('show_session', { session_id })}
                >
                  <SessionIcon session={session} />
                  <span class="session-title" title={title}>
                    {title}
                  </span>
                  <span class="session-about">{describe(session, state.workspace)}</span>
                </button>
                <IconButton
                  icon="trash"
                  label={`Delete “${title}”`}
                  onClick={() =>
                    void removing.run(() => client('remove_session', { session_id })).then(refresh)
                  }
                />
              </li>
            );
          })}
        </ul>
        {value?.sessions.length === limit && (
          <Button look="link" onClick={() => setLimit(limit + PAGE)}>
            Show older sessions
          </Button>
        )}
      </Scroller>
    </>
  );
}

function SessionIcon({ session }: { session: SessionSummary }): VNode {
  if (session.running) return <Icon name="loading" class="status-running" />;
  if (session.pending) return <Icon name="diff-multiple" class="status-running" />;
  return <Icon name={session.scripted ? 'play-circle' : 'comment'} />;
}

function describe(
  { scripted, running, pending, updated_at, workspace }: SessionSummary,
  open: string | null,
): string {
  return dotted(
    scripted ? 'Scripted demo' : workspace !== open && workspace?.split(/[\\/]/).at(-1),
    pending > 0 && `${plural(pending, 'file')} to review`,
    running ? 'running' : ago(updated_at),
  );
}

function ago(ts: number): string {
  const seconds = Date.now() / 1000 - ts;
  const [unit, length] = UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit && length ? `${plural(Math.floor(seconds / length), unit)} ago` : 'just now';
}
