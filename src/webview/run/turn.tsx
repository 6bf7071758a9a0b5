import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import { formatSeconds, listNames, plural } from '../../runtime/protocol/format.ts';
import { activityOf, type Attempt } from '../../runtime/protocol/standing.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { Button, IconButton } from '../ui/button.tsx';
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
import { Proposal } from './proposal.tsx';
import { Reviews } from './reviews.tsx';
import { describeSpend, dotted } from './status.tsx';
import { Note } from './step.tsx';
import { Task } from './task.tsx';

interface Props {
  turn: Turn;
  /** Counts from 1. */
  number: number;
  last: boolean;
  /** An earlier turn has listed the same paths as left out. */
  leftOutKnown: boolean;
  /** Those of the session's agents that are worth running again. */
  retries?: readonly Attempt[];
  /** Present while the session can be rewound: what rewinding to before a turn would do. */
  explainRewind?: (run_id: string) => string[];
}

export const TurnView = memo(function TurnView(props: Props): VNode {
  const { turn, number, last, leftOutKnown, retries, explainRewind } = props;
  const { run_id, agents, reply } = turn;
  const [reveal, setReveal] = useState<{ id: string }>();
  const ended = turn.outcome !== null;
  const activity = activityOf(turn);
  const text = reply?.text ?? turn.draft;
  const { retry } = useHost();
  const retrying = useAction();
  const again =
    retry && last && ended ? () => void (retrying.busy || retrying.run(() => retry())) : undefined;
  return (
    <article class="turn" aria-label={`Turn ${number}`} tabIndex={-1}>
      <Task turn={turn} number={number} explainRewind={explainRewind} />
      {turn.proposal && <Proposal id={`${run_id}:proposal`} proposal={turn.proposal} />}
      {turn.parent && !turn.user.retry_of && <Decision decision={turn.parent} />}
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
              alone={agents.length === 1}
              retryWith={retries?.find((attempt) => attempt.card === card)?.dependents}
            />
          ))}
        </div>
      )}
      {turn.copying && <CopyProgress {...turn.copying} />}
      {!leftOutKnown && !!turn.left_out?.length && (
        <LeftOutList id={`${run_id}:left-out`} items={turn.left_out} />
      )}
      {turn.retry && <Note kind="retry" text={turn.retry} />}
      {activity && <Progress>{`${activity}…`}</Progress>}
      {text && (
        <section class="reply" aria-label={reply ? 'Reply' : undefined}>
          <Markdown text={text} />
        </section>
      )}
      {turn.error !== undefined && <RunError turn={turn} last={last} again={again} />}
      {ended && (reply || turn.tokens > 0) && (
        <div class="turn-footer">
          <span title={turn.model ?? undefined}>
            {reply && <span>{sourceOf(turn)}</span>}{' '}
            <span>{dotted(describeSpend(turn), formatSeconds(turn.wall_seconds))}</span>
          </span>
          {reply && (
            <div class="turn-actions">
              {again && <IconButton icon="refresh" label="Try again" onClick={again} />}
              <CopyButton text={reply.text} label="Copy reply" />
            </div>
          )}
        </div>
      )}
      {last && <Failure error={retrying.error} />}
      {turn.reviews && <Reviews reviews={turn.reviews} />}
    </article>
  );
});

function Decision({
  decision: { kind, reason, plan, dropped },
}: {
  decision: NonNullable<Turn['parent']>;
}): VNode {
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
        {dropped && ` You dropped ${listNames(dropped.map(({ id }) => id))}.`}
      </span>
    </p>
  );
}

function RunError({ turn, last, again }: { turn: Turn; last: boolean; again?: () => void }): VNode {
  const stopped = turn.outcome === 'killed';
  return (
    <Notice
      kind={stopped ? 'info' : 'error'}
      icon={stopped ? 'stop-circle' : 'error'}
      message={turn.error ?? ''}
      hint={turn.hint}
      alert={last}
    >
      {again && (
        <Button icon="refresh" onClick={again}>
          Try again
        </Button>
      )}
    </Notice>
  );
}

function sourceOf({ user, reply, agents }: Turn): string {
  const answered = agents.filter((card) => card.answer !== null);
  if (reply?.source === 'synth')
    return user.retry_of
      ? 'Merged with the earlier answers'
      : `Merged from ${plural(answered.length, 'answer')}`;
  if (reply?.source === 'agent') return `From ${answered.map((card) => card.id).join(' and ')}`;
  return reply?.source === 'clarify' ? 'Asked by the parent' : 'From the parent';
}
