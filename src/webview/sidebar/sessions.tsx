import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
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

export function Sessions(props: ScreenProps): VNode {
  const { client, state, act } = props;
  const [limit, setLimit] = useState(PAGE);
  const [query, setQuery] = useState('');
  const [round, setRound] = useState(0);
  const refresh = (): void => setRound((count) => count + 1);
  const changing = useAction();
  const { value: sessions, error } = useLoaded(
    () => client('history', { limit, query }),
    [limit, query, round, state.folders.length, state.epoch],
  );
  useEffect(() => {
    const timer = setTimeout(refresh, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [sessions, error]);
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => search.current?.focus(), [state.focus]);
  const back = (): void => act('show_session', { session_id: state.session_id });

  /** The arrows move between the search box and the rows, and Escape leaves. */
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape' && !query) return back();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [search.current, ...document.querySelectorAll<HTMLElement>('button.session')];
    const at = stops.indexOf(event.target as HTMLElement);
    if (!step || at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  }

  return (
    <div class="history" onKeyDown={onKeyDown}>
      <div class="column list-head">
        <IconButton icon="arrow-left" label="Back to the chat" onClick={back} />
        <h1 class="offscreen">Sessions</h1>
        <input
          ref={search}
          type="search"
          class="text-field"
          aria-label="Search sessions"
          placeholder="Search sessions"
          maxLength={500}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </div>
      <Scroller id="sessions/scroll" follow={false}>
        <Failure error={error ?? changing.error} />
        <p class={sessions?.length === 0 ? 'empty' : 'offscreen'} aria-live="polite">
          {sessions?.length === 0
            ? query.trim()
              ? 'No session has these words.'
              : 'No sessions yet. Each chat that you start is kept here.'
            : sessions && query && `${plural(sessions.length, 'session')} found`}
        </p>
        <ul class="sessions" aria-label="Sessions">
          {sessions?.map((session) => (
            <Row
              key={session.session_id}
              {...props}
              session={session}
              change={(work) => void changing.run(work).then(refresh)}
            />
          ))}
        </ul>
        {sessions?.length === limit && (
          <Button look="link" onClick={() => setLimit(limit + PAGE)}>
            Show older sessions
          </Button>
        )}
      </Scroller>
    </div>
  );
}

interface RowProps extends ScreenProps {
  session: SessionSummary;
  /** Does something to the session, and then loads the list again. */
  change: (work: () => Promise<unknown>) => void;
}

function Row({ client, state, act, session, change }: RowProps): VNode {
  const { session_id } = session;
  const title = session.title || 'Untitled';
  const [renaming, setRenaming] = useState(false);
  const row = useRef<HTMLButtonElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.value = title;
    field.current.focus();
    field.current.select();
  }, [renaming]);

  function finish(): void {
    const typed = field.current?.value.trim();
    setRenaming(false);
    if (typed && typed !== title) change(() => client('rename_session', { session_id, title: typed }));
  }
  function onFieldKey(event: KeyboardEvent): void {
    if (event.isComposing || !['Enter', 'Escape'].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === 'Escape' && field.current) field.current.value = title;
    row.current?.focus();
  }

  return (
    <li>
      <button
        ref={row}
        type="button"
        class="session"
        aria-current={session_id === state.session_id}
        onClick={() => act('show_session', { session_id })}
        onKeyDown={({ key }) => key === 'F2' && setRenaming(true)}
      >
        <SessionIcon session={session} />
        <span class="session-title" title={title}>
          {title}
        </span>
        <span class="session-about">{describe(session, state.folders.length !== 1)}</span>
      </button>
      {renaming && (
        <input
          ref={field}
          class="text-field"
          aria-label="Title"
          maxLength={80}
          onBlur={finish}
          onKeyDown={onFieldKey}
        />
      )}
      <div class="session-actions">
        <IconButton icon="edit" label={`Rename “${title}”`} onClick={() => setRenaming(true)} />
        <IconButton
          icon="link-external"
          label={`Open “${title}” in an editor tab`}
          onClick={() => act('open_tab', { session_id })}
        />
        <IconButton
          icon="markdown"
          label={`Export “${title}” as Markdown`}
          onClick={() => act('export_session', { session_id })}
        />
        <IconButton
          icon="trash"
          label={`Delete “${title}”`}
          onClick={() => change(() => client('remove_session', { session_id }))}
        />
      </div>
    </li>
  );
}

function SessionIcon({ session }: { session: SessionSummary }): VNode {
  if (session.running) return <Icon name="loading" class="status-running" />;
  if (session.pending) return <Icon name="diff-multiple" class="status-running" />;
  return <Icon name={session.scripted ? 'play-circle' : 'comment'} />;
}

function describe(
  { scripted, running, pending, updated_at, workspace }: SessionSummary,
  withFolder: boolean,
): string {
  return dotted(
    scripted ? 'Scripted demo' : withFolder && workspace?.split(/[\\/]/).at(-1),
    pending > 0 && `${plural(pending, 'file')} to review`,
    running ? 'running' : ago(updated_at),
  );
}

function ago(ts: number): string {
  const seconds = Date.now() / 1000 - ts;
  const [unit, length] = UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit && length ? `${plural(Math.floor(seconds / length), unit)} ago` : 'just now';
}
