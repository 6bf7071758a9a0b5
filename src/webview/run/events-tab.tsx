import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useEffect, useState } from 'preact/hooks';
import type { StoredEvent } from '../../runtime/protocol/events.ts';
import { subjectOf } from '../../runtime/protocol/format.ts';
import { IconButton } from '../ui/button.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Failure } from '../ui/notice.tsx';
import { Scroller } from '../ui/scroller.tsx';
import type { RunClient } from './host.ts';
import { CodeBlock } from './markdown/code-block.tsx';
import { dotted } from './status.tsx';

const PAGE = 100;

interface Props {
  client: RunClient;
  session_id: string;
  /** The number of the latest event. */
  seq: number;
}

/** The stored log, a page at a time. The last page follows the run. */
export function EventsTab({ client, session_id, seq }: Props): VNode {
  const [chosen, setChosen] = useRemembered(`${session_id}/events-page`, -1);
  const lastPage = Math.max(0, Math.ceil(seq / PAGE) - 1);
  const page = chosen < 0 ? lastPage : chosen;
  const first = page * PAGE;
  const last = Math.min(seq, first + PAGE);
  const [loaded, setLoaded] = useState<{ page?: number; events: StoredEvent[]; error?: unknown }>({
    events: [],
  });
  const [loading, setLoading] = useState(false);
  const events = loaded.page === page ? loaded.events : [];
  const error = loaded.page === page ? loaded.error : undefined;

  // Asks only for what the page still lacks, one request at a time.
  useEffect(() => {
    const after = first + events.length;
    if (loading || after >= last || error !== undefined) return;
    setLoading(true);
    void client('events', { session_id, after, limit: last - after })
      .then(
        (more) => setLoaded({ page, events: [...events, ...more.events] }),
        (cause: unknown) => setLoaded({ page, events, error: cause }),
      )
      .finally(() => setLoading(false));
  }, [page, last, loading, loaded]);

  const turnTo = (to: number): void => setChosen(to === lastPage ? -1 : to);
  return (
    <>
      <div class="pager column">
        <span class="muted">{seq ? `${first + 1}–${last} of ${seq}` : 'No events yet'}</span>
        <IconButton
          icon="chevron-left"
          label="Earlier events"
          disabled={page === 0}
          onClick={() => turnTo(page - 1)}
        />
        <IconButton
          icon="chevron-right"
          label="Later events"
          disabled={page === lastPage}
          onClick={() => turnTo(page + 1)}
        />
        <IconButton
          icon="fold-down"
          label="Latest events"
          disabled={page === lastPage}
          onClick={() => turnTo(lastPage)}
        />
      </div>
      <Failure error={error} />
      {events.length > 0 && (
        <Scroller key={page} id={`${session_id}/events/${page}`} follow={chosen < 0}>
          {/* Reading an event holds its page, which a busy run would otherwise turn. */}
          <ol class="events" aria-label="Events" onClick={() => setChosen(page)}>
            {events.map((event) => (
              <EventRow key={event.seq} event={event} />
            ))}
          </ol>
        </Scroller>
      )}
    </>
  );
}

const EventRow = memo(function EventRow({ event }: { event: StoredEvent }): VNode {
  const [open, setOpen] = useRemembered(`${event.session_id}#${event.seq}`, false);
  return (
    <li>
      <button type="button" class="event" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span class="event-seq">{event.seq}</span> <span class="event-kind">{event.kind}</span>{' '}
        <span class="event-about">{dotted(event.agent_id, gistOf(event).slice(0, 200))}</span>
      </button>
      {open && <CodeBlock code={JSON.stringify(event, null, 2)} language="json" />}
    </li>
  );
});

function gistOf(event: StoredEvent): string {
  if (event.kind === 'tool_call') return `${event.payload.tool} ${subjectOf(event.payload.args)}`;
  const { tool, outcome, decision, action, message, error, model, text, answer } = event.payload as Record<
    string,
    unknown
  >;
  return (
    [tool, outcome, decision, action, message, error, model, text, answer].find(
      (value) => typeof value === 'string',
    ) ?? ''
  );
}
