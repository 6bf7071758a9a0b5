import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { titleOf } from '../../runtime/protocol/fold.ts';
import { plural } from '../../runtime/protocol/format.ts';
import type { AgentCard, Transcript, Turn } from '../../runtime/protocol/transcript.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { Tail } from '../ui/paged.tsx';
import { useNow } from '../ui/use-now.ts';
import { countCalls } from './agent-card.tsx';
import { Markdown } from './markdown/markdown.tsx';
import { Facts, Spec } from './spec.tsx';
import { describeSource, describeSpend, Elapsed, StatusIcon } from './status.tsx';

export function AgentsTab({ transcript }: { transcript: Transcript }): VNode {
  const turns = transcript.turns.filter((turn) => turn.agents.length);
  if (!turns.length) return <p class="empty">No agent has worked in this session yet.</p>;
  return (
    <Tail id={`${transcript.session_id}/crews`} items={turns} size={5} noun="turn">
      {(turn) => <Crew key={turn.run_id} turn={turn} />}
    </Tail>
  );
}

/** The agents of one turn, each with a bar that shows when in the run it worked. */
const Crew = memo(function Crew({ turn }: { turn: Turn }): VNode {
  const now = useNow(turn.outcome === null);
  const length = Math.max(turn.outcome === null ? now - turn.ts : turn.wall_seconds, 0.001);
  const share = (seconds: number): string => `${Math.min(100, Math.max(0, (100 * seconds) / length))}%`;
  return (
    <div class="crew">
      <h2 class="group-title">{titleOf(turn.user.text)}</h2>
      {turn.agents.map((card) => {
        const id = `${turn.run_id}/${card.id}:agents`;
        const start = card.started_at;
        return (
          <section key={card.id} class="agent" aria-label={`Agent ${card.id}`} data-status={card.status}>
            <div class="agent-title">
              <StatusIcon card={card} />
              <strong>{card.id}</strong>
              <Elapsed card={card} />
            </div>
            <div class="timeline" aria-hidden="true">
              {start !== null && (
                <span
                  style={{
                    left: share(start - turn.ts),
                    width: share(card.status === 'running' ? now - start : card.wall_seconds),
                  }}
                />
              )}
            </div>
            <Facts rows={factsOf(card)} />
            {card.spec && <Spec id={`${id}/spec`} spec={card.spec} />}
            {card.answer !== null && (
              <Disclosure id={`${id}/answer`} label="Answer">
                <Markdown text={card.answer} />
              </Disclosure>
            )}
          </section>
        );
      })}
    </div>
  );
});

function factsOf(card: AgentCard): Record<string, string | null | false> {
  const started = card.started_at !== null;
  const changed = card.files.filter(({ op }) => op !== 'read').length;
  return {
    [card.bundle === null ? 'Role' : 'Bundle']: describeSource(card),
    Intent: card.intent,
    After: card.depends_on.join(', '),
    Work: started && `${countCalls(card)} · ${plural(changed, 'file')} changed`,
    Usage: started && describeSpend(card),
    Error: card.error,
  };
}
