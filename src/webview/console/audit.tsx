import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { formatCost, formatSeconds, formatTokens } from '../../runtime/protocol/format.ts';
import { Button } from '../ui/button.tsx';
import type { PageProps } from './account.ts';
import { Blank, Loaded, Page, Pill, Time, useData } from './parts.tsx';
import { linkTo } from './route.ts';

const PAGE = 100;

function describe(name: string, value: unknown): [name: string, text: string] {
  if (name === 'cost_usd') return ['cost', value === null ? 'unknown' : formatCost(Number(value))];
  if (name === 'wall_seconds') return ['time', formatSeconds(Number(value))];
  if (name === 'tokens') return [name, formatTokens(Number(value))];
  if (name === 'digest') return [name, String(value).slice(0, 12)];
  const text = Array.isArray(value) ? value.join(', ') || 'none' : value;
  return [name.replaceAll('_', ' '), typeof text === 'string' ? text : JSON.stringify(text)];
}

export function Audit({ client, tenant }: PageProps): VNode {
  const [action, setAction] = useState('');
  const [limit, setLimit] = useState(PAGE);
  const log = useData(() => client('audit', { limit, action: action || undefined }), [limit, action], 10_000);
  const actions = useRef(new Set(['run', 'accept', 'reject', 'install', 'secret_set', 'model_set'])).current;
  for (const entry of log.value?.events ?? []) actions.add(entry.action);
  return (
    <Page
      title="Audit log"
      about="Runs, review decisions and changes of settings. It holds no message text and no secret."
      tools={
        <select
          class="text-field"
          aria-label="Action"
          onChange={(event) => setAction(event.currentTarget.value)}
        >
          <option value="">All actions</option>
          {[...actions].sort().map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      }
    >
      <Loaded data={log}>
        {({ events }) =>
          events.length ? (
            <ol class="panel rows audit" aria-label="Entries">
              {events.toReversed().map(({ ts, action: name, session_id, ...details }) => (
                <li key={`${ts}/${name}`}>
                  <Time ts={ts} exact />
                  <div>
                    <Pill>{name}</Pill>
                  </div>
                  <p>
                    {Object.entries(details)
                      .filter(([key]) => key !== 'run_id')
                      .map(([key, value]) => describe(key, value))
                      .map(([key, text]) => (
                        <span key={key}>
                          <span class="muted">{key}</span> {text}
                        </span>
                      ))}
                    {typeof session_id === 'string' && (
                      <a href={linkTo(tenant, 'sessions', session_id)}>{session_id}</a>
                    )}
                  </p>
                </li>
              ))}
            </ol>
          ) : (
            <Blank icon="history" title={action ? 'No entry has this action' : 'Nothing has happened yet'} />
          )
        }
      </Loaded>
      {log.value?.events.length === limit && (
        <div class="buttons">
          <Button onClick={() => setLimit(limit + PAGE)}>Show older entries</Button>
        </div>
      )}
    </Page>
  );
}
