import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useEffect, useRef } from 'preact/hooks';
import { listNames, plural } from '../../runtime/protocol/format.ts';
import { awaitsApproval, hasEnded } from '../../runtime/protocol/standing.ts';
import type { AgentCard } from '../../runtime/protocol/transcript.ts';
import { Button } from '../ui/button.tsx';
import { Chevron } from '../ui/disclosure.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Failure } from '../ui/notice.tsx';
import { Head, Tail } from '../ui/paged.tsx';
import { useAction } from '../ui/use-action.ts';
import { FileRow } from './file-row.tsx';
import { useHost } from './host.ts';
import { Markdown } from './markdown/markdown.tsx';
import { Spec } from './spec.tsx';
import { describeSource, describeSpend, dotted, Elapsed, StatusIcon } from './status.tsx';
import { Step, Thinking } from './step.tsx';

const STEPS_SHOWN = 10;

interface Props {
  /** Unique in the session. */
  id: string;
  card: AgentCard;
  /** What the turn shows by itself, and the card therefore leaves out. */
  reply?: string;
  error?: string;
  /** The run ended with no reply, so this agent's answer is all there is. */
  unanswered: boolean;
  /** Each new value unfolds the card and brings it into view. */
  reveal?: object;
  /** Stopping it would be stopping the run. */
  alone: boolean;
  /** Present if it is worth running again: the agents that would run after it. */
  retryWith?: readonly string[];
}

export const Card = memo(function Card(props: Props): VNode {
  const { id, card, reply, error, unanswered, reveal, alone, retryWith } = props;
  const { stop, retry } = useHost();
  const action = useAction();
  const [open, setOpen] = useRemembered(
    id,
    card.status === 'running' || (unanswered && card.answer !== null),
  );
  const header = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!reveal) return;
    if (!open) header.current?.click();
    header.current?.focus();
  }, [reveal]);

  const changed = card.files.filter(({ op }) => op !== 'read');
  const answer = card.draft ?? (card.answer === reply ? null : card.answer);
  const ownError = card.error !== null && !error?.includes(card.error);
  return (
    <section class="card" aria-label={`Agent ${card.id}`} data-status={card.status} tabIndex={-1}>
      <button
        type="button"
        class="card-header"
        ref={header}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <StatusIcon card={card} />
        <span class="card-title">
          <strong>{card.id}</strong>{' '}
          <span class="muted">
            {card.id === card.bundle ? card.version && `v${card.version}` : describeSource(card)}
          </span>
        </span>
        <Elapsed card={card} />
        <Chevron open={open} />
        <span class="card-summary">{summarise(card)}</span>
      </button>
      {stop && !alone && !hasEnded(card) && (
        <div class="card-stop">
          <Button look="link" busy={action.busy} onClick={() => void action.run(() => stop(card.id))}>
            {card.status === 'running' ? 'Stop' : 'Skip'}
            <span class="offscreen"> {card.id}</span>
          </Button>
        </div>
      )}
      {open && (
        <div class="card-body">
          <p class="intent" tabIndex={0}>
            {card.intent}
          </p>
          {card.spec && <Spec id={`${id}/spec`} spec={card.spec} />}
          <Tail id={`${id}/steps`} items={card.steps} size={STEPS_SHOWN} noun="step">
            {(step, index) => <Step key={index} id={`${id}/${index}`} step={step} />}
          </Tail>
          {card.thinking && <Thinking id={`${id}/${card.steps.length}`} text={card.thinking} live />}
          {answer && <Markdown text={answer} />}
        </div>
      )}
      {!open && changed.length > 0 && (
        <div class="card-files">
          <Head id={`${id}/files`} items={changed} size={3} noun="file">
            {(use) => <FileRow key={use.path} {...use} />}
          </Head>
        </div>
      )}
      {ownError && <p class="card-error">{card.error}</p>}
      {retry && retryWith && (
        <div class="card-retry">
          <Button
            look="link"
            icon="refresh"
            busy={action.busy}
            onClick={() => void action.run(() => retry(card.id))}
          >
            Retry {card.id}
            {retryWith.length > 0 && `, then ${listNames(retryWith)}`}
          </Button>
        </div>
      )}
      <Failure error={action.error} />
    </section>
  );
});

export function countCalls(card: AgentCard): string {
  return plural(card.steps.filter((step) => step.kind === 'tool').length, 'tool call');
}

function summarise(card: AgentCard): string {
  if (card.steps.some(awaitsApproval)) return 'Waits for your approval';
  if (card.started_at !== null) return dotted(countCalls(card), describeSpend(card));
  if (card.status !== 'waiting') return 'Never started';
  if (card.steps.length) return 'Starting';
  return card.depends_on.length ? `Starts after ${listNames(card.depends_on)}` : 'Queued';
}
