import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import { formatSeconds, plural } from '../../runtime/protocol/format.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useAction } from '../ui/use-action.ts';
import { Card } from './agent-card.tsx';
import { CopyButton } from './copy-button.tsx';
import { CopyProgress, LeftOutList } from './copy-status.tsx';
import { useHost } from './host.ts';
import { Markdown } from './markdown/markdown.tsx';
import { Plan } from './plan.tsx';
import { Reviews } from './reviews.tsx';
import { describeSpend, dotted } from './status.tsx';
import { Note } from './step.tsx';

interface Props {
  turn: Turn;
  /** Counts from 1. */
  number: number;
  last: boolean;
}

export const TurnView = memo(function TurnView({ turn, number, last }: Props): VNode {
  const { run_id, agents, reply } = turn;
  const [reveal, setReveal] = useState<{ id: string }>();
  const ended = turn.outcome !== null;
  const activity = activityOf(turn);
  const text = reply?.text ?? turn.draft;
  return (
    <article class="turn" aria-label={`Turn ${number}`}>
      <div class="task" tabIndex={0}>
        {turn.user.text}
      </div>
      {turn.parent && <Decision decision={turn.parent} />}
      {agents.length > 1 && <Plan agents={agents} onSelect={(id) => setReveal({ id })} />}
      {agents.length > 0 && (
        <div class="cards">
          {agents.map((card) => (
            <Card
              key={card.id}
              id={`${run_id}/${card.id}`}
              card={card}
              reply={reply?.text}
              error={turn.error}
              unanswered={ended && !reply}
              reveal={reveal?.id === card.id ? reveal : undefined}
            />
          ))}
        </div>
      )}
      {turn.copying && <CopyProgress {...turn.copying} />}
      {!!turn.left_out?.length && <LeftOutList id={`${run_id}:left-out`} items={turn.left_out} />}
      {turn.retry && <Note kind="retry" text={turn.retry} />}
      {activity && <Progress>{activity}</Progress>}
      {text && (
        <section class="reply" aria-label={reply ? 'Reply' : undefined}>
          <Markdown text={text} />
        </section>
      )}
      {turn.error !== undefined && <RunError turn={turn} last={last} />}
      {ended && (reply || turn.tokens > 0) && (
        <div class="turn-footer">
          <span title={turn.model ?? undefined}>
            {reply && <span>{sourceOf(turn)}</span>}{' '}
            <span>{dotted(describeSpend(turn), formatSeconds(turn.wall_seconds))}</span>
          </span>
          {reply && <CopyButton text={reply.text} label="Copy reply" />}
        </div>
      )}
      {turn.reviews && <Reviews reviews={turn.reviews} />}
    </article>
  );
});

function Decision({ decision: { kind, reason, plan } }: { decision: NonNullable<Turn['parent']> }): VNode {
  const [icon, label] = {
    chat: ['comment', 'No agent needed'],
    clarify: ['question', 'A question first'],
    agents: ['type-hierarchy-sub', `Planned ${plural(plan.length, 'agent')}`],
  }[kind] as [string, string];
  return (
    <p class="decision">
      <Icon name={icon} />
      <span>
        <strong>{label}.</strong> {reason}
      </span>
    </p>
  );
}

function RunError({ turn, last }: { turn: Turn; last: boolean }): VNode {
  const { resend } = useHost();
  const sending = useAction();
  const stopped = turn.outcome === 'killed';
  return (
    <>
      <Notice
        kind={stopped ? 'info' : 'error'}
        icon={stopped ? 'stop-circle' : 'error'}
        message={turn.error ?? ''}
        hint={turn.hint}
        alert={last}
      >
        {last && resend && turn.outcome !== null && (
          <Button
            icon="refresh"
            disabled={sending.busy}
            onClick={() => void sending.run(() => resend(turn.user.text))}
          >
            Send again
          </Button>
        )}
      </Notice>
      {last && <Failure error={sending.error} />}
    </>
  );
}

/** What the parent is busy with, while nothing else shows that the run is alive. */
export function activityOf({ outcome, phase, agents, draft, reply, error }: Turn): string | null {
  if (outcome !== null || draft || reply || error !== undefined) return null;
  if (phase === 'synthesize') return 'Merging the answers…';
  if (phase === 'decide') return 'Planning…';
  return agents.length ? null : 'Starting…';
}

function sourceOf({ reply, agents }: Turn): string {
  const answered = agents.filter((card) => card.answer !== null);
  if (reply?.source === 'synth') return `Merged from ${plural(answered.length, 'answer')}`;
  if (reply?.source === 'agent') return `From ${answered.map((card) => card.id).join(' and ')}`;
  return reply?.source === 'clarify' ? 'Asked by the parent' : 'From the parent';
}
