import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../runtime/protocol/format.ts';
import { dotted } from '../../run/status.tsx';
import { Button } from '../../ui/button.tsx';
import { Icon } from '../../ui/icon.tsx';
import type { PageProps } from '../account.ts';
import { Blank, Loaded, Page, Pill, Time, useData } from '../parts.tsx';
import { goTo, linkTo } from '../route.ts';

const PAGE = 50;

export function Sessions({ client, tenant }: PageProps): VNode {
  const [query, setQuery] = useState('');
  const [limit, setLimit] = useState(PAGE);
  const data = useData(() => client('list_sessions', { limit, query }), [limit, query], 3000);
  return (
    <Page
      title="Sessions"
      about="Agents work in a private copy. No file changes until the admin applies their work."
      tools={
        <>
          <input
            type="search"
            class="text-field"
            aria-label="Search sessions"
            placeholder="Search"
            maxLength={500}
            onInput={(event) => setQuery(event.currentTarget.value)}
          />
          <Button look="primary" icon="add" onClick={() => goTo(tenant, 'sessions', 'new')}>
            New session
          </Button>
        </>
      }
    >
      <Loaded data={data}>
        {({ sessions }) =>
          sessions.length ? (
            <ul class="panel rows linked" aria-label="Sessions">
              {sessions.map(({ session_id, title, workspace, bundle, running, pending, updated_at }) => (
                <li key={session_id}>
                  <div class="row-text">
                    <a class="row-title" href={linkTo(tenant, 'sessions', session_id)}>
                      {title || 'No message yet'}
                    </a>
                    <p class="muted small">{dotted(workspace ?? 'No workspace', bundle)}</p>
                  </div>
                  <div class="buttons">
                    {running && (
                      <Pill tone="good">
                        <Icon name="loading" /> Running
                      </Pill>
                    )}
                    {pending > 0 && <Pill tone="warning">{plural(pending, 'file')} to review</Pill>}
                    <Time ts={updated_at} />
                  </div>
                </li>
              ))}
            </ul>
          ) : query ? (
            <Blank icon="search" title="No session has those words" />
          ) : (
            <Blank icon="comment-discussion" title="No sessions yet">
              <p>Ask a question or describe a change, and watch the agents work.</p>
            </Blank>
          )
        }
      </Loaded>
      {data.value?.sessions.length === limit && (
        <div class="buttons">
          <Button onClick={() => setLimit(limit + PAGE)}>Show older sessions</Button>
        </div>
      )}
    </Page>
  );
}
