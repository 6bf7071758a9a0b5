import type { VNode } from 'preact';
import { useCallback, useMemo, useRef } from 'preact/hooks';
import type { ChangedFile } from '../../runtime/protocol/changes.ts';
import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import {
  activityOf,
  type Attempt,
  describeRewind,
  requestsOf,
  retryable,
} from '../../runtime/protocol/standing.ts';
import type { Transcript, Turn } from '../../runtime/protocol/transcript.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Notice } from '../ui/notice.tsx';
import { Tail } from '../ui/paged.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { AgentsTab } from './agents-tab.tsx';
import { Approvals } from './approvals.tsx';
import { EventsTab } from './events-tab.tsx';
import { filesOf, FilesTab } from './files-tab.tsx';
import { type HostActions, HostContext, type RunClient } from './host.ts';
import { resolvePath } from './markdown/file-refs.ts';
import { TurnView } from './turn.tsx';
import './styles/index.css';

const TABS = ['Run', 'Agents', 'Files', 'Events'] as const;
const TURNS_SHOWN = 8;

interface Props {
  client: RunClient;
  /** As `useTranscript` keeps it. */
  transcript: Transcript;
  /** Keep its identity between renders: a new object draws everything again. */
  host: HostActions;
  /** What waits for review, if the host knows. */
  changes?: readonly ChangedFile[];
}

/** One session. Give it a `key` of the session's id, and a flex column to fill. */
export function RunView({ client, transcript, host, changes }: Props): VNode {
  const { session_id, turns } = transcript;
  const [tab, setTab] = useRemembered<(typeof TABS)[number]>(`${session_id}/tab`, 'Run');
  const turn = turns.at(-1);

  const latest = useRef({ transcript, changes });
  latest.current = { transcript, changes };
  const actions = useMemo((): HostActions => {
    const { openFile } = host;
    const known = (): string[] => filesOf(latest.current.transcript).map(({ path }) => path);
    return {
      ...host,
      openFile: openFile && ((path, line) => openFile(resolvePath(path, known()), line)),
      ...(transcript.scripted && { retry: undefined, rewind: undefined }),
    };
  }, [host]);
  const idle = turn?.outcome !== null;
  const retries = useMemo(() => (idle ? worthRetrying(turns) : undefined), [idle && turns]);
  const explainRewind = useCallback(
    (run_id: string) => describeRewind(latest.current.transcript.turns, run_id, latest.current.changes),
    [changes],
  );

  const counts = {
    Agents: turn?.agents.filter(({ status }) => status === 'running').length,
    Files: changes?.length,
  };
  return (
    <HostContext.Provider value={actions}>
      {transcript.scripted && (
        <p class="scripted" role="note" aria-label="Scripted demo">
          <Icon name="play-circle" />
          <span>
            <strong>Scripted demo.</strong> No model is called.
          </span>
        </p>
      )}
      <Tabs label="Session" names={TABS} counts={counts} selected={tab} onSelect={setTab}>
        {tab === 'Events' ? (
          <EventsTab client={client} session_id={session_id} seq={transcript.seq} />
        ) : (
          <Scroller key={tab} id={`${session_id}/${tab}/scroll`} follow={tab === 'Run'} reset={turns.length}>
            {tab === 'Run' && (
              <Tail id={`${session_id}/turns`} items={turns} size={TURNS_SHOWN} noun="turn">
                {(shown, index) => (
                  <TurnView
                    key={shown.run_id}
                    turn={shown}
                    number={index + 1}
                    last={shown === turn}
                    leftOutKnown={repeatsLeftOut(turns, index)}
                    retries={retries}
                    explainRewind={idle ? explainRewind : undefined}
                  />
                )}
              </Tail>
            )}
            {tab === 'Agents' && <AgentsTab transcript={transcript} />}
            {tab === 'Files' && <FilesTab transcript={transcript} changes={changes ?? []} />}
          </Scroller>
        )}
      </Tabs>
      <div class="column dock" tabIndex={-1}>
        {turn?.proposal && tab !== 'Run' && (
          <Notice kind="warning" icon="checklist" message="A plan waits for your approval.">
            <Button onClick={() => setTab('Run')}>Show the plan</Button>
          </Notice>
        )}
        <Approvals turn={turn} />
      </div>
      <div class="offscreen" role="status">
        {turn && announce(turn)}
      </div>
    </HostContext.Provider>
  );
}

function repeatsLeftOut(turns: Turn[], index: number): boolean {
  const earlier = turns.findLast(({ left_out }, at) => at < index && left_out);
  return !!earlier && JSON.stringify(earlier.left_out) === JSON.stringify(turns[index]?.left_out);
}

/** An agent that was skipped behind another of these runs again with that one, so it is left out. */
function worthRetrying(turns: Turn[]): Attempt[] {
  const unfinished = retryable(turns).filter(({ card }) => card.status !== 'done');
  return unfinished.filter(
    ({ card }) =>
      card.status !== 'skipped' || !unfinished.some(({ dependents }) => dependents.includes(card.id)),
  );
}

/** What a screen reader says as the run moves on. Streamed text would drown it. */
function announce(turn: Turn): string {
  if (turn.outcome !== null) return turn.reply ? 'The reply is ready.' : '';
  const [request] = requestsOf(turn);
  if (request)
    return `${request.agent} ${describeApproval(request.approval).wants}, and needs your approval.`;
  if (turn.proposal) return 'A plan waits for your approval.';
  const running = turn.agents.filter(({ status }) => status === 'running').map(({ id }) => id);
  return running.length ? `Working: ${running.join(', ')}.` : (activityOf(turn) ?? '');
}
