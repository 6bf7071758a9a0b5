import type { TargetedKeyboardEvent, VNode } from 'preact';
import { listNames, plural } from '../../runtime/protocol/format.ts';
import { withoutAgents } from '../../runtime/protocol/standing.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { useHost } from './host.ts';
import { describeSource } from './status.tsx';

interface Props {
  /** Under which the user's edits are remembered. */
  id: string;
  proposal: NonNullable<Turn['proposal']>;
}

/** A plan that waits for approval. Like an approval, it doesn't take the focus from the message box. */
export function Proposal({ id, proposal }: Props): VNode {
  const { answerPlan, stop } = useHost();
  const answering = useAction();
  const [dropped, setDropped] = useRemembered<string[]>(`${id}/dropped`, []);
  const [intents, setIntents] = useRemembered(
    `${id}/intents`,
    proposal.agents.map(({ intent }) => intent),
  );
  const edited = proposal.agents.map((agent, index) => ({ ...agent, intent: intents[index] ?? '' }));
  const kept = withoutAgents(edited, dropped);
  const blank = kept.find(({ intent }) => !intent.trim());
  const problem = kept.length
    ? blank && `Say what ${blank.id} should do, or drop it.`
    : 'Keep at least one agent.';

  const run = (): void => {
    if (!answerPlan || problem || answering.busy) return;
    void answering.run(() => answerPlan(kept.map(({ id, intent }) => ({ id, intent }))));
  };
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    // The editor would take the key for its own.
    event.stopPropagation();
    event.preventDefault();
    run();
  };
  return (
    <section class="proposal" aria-label="Proposed plan" onKeyDown={onKeyDown}>
      <p class="decision">
        <Icon name="checklist" />
        <span>
          <strong>Approve the plan.</strong> {proposal.reason}
        </span>
      </p>
      {edited.map((agent, index) => {
        const after = kept.find((other) => other.id === agent.id)?.depends_on;
        return (
          <div key={agent.id} class="proposed">
            <label>
              <input
                type="checkbox"
                class="checkbox"
                aria-label={`Keep ${agent.id}`}
                checked={!!after}
                disabled={!answerPlan}
                onChange={() =>
                  setDropped(after ? [...dropped, agent.id] : dropped.filter((other) => other !== agent.id))
                }
              />
              <span class="card-title">
                {after ? <strong>{agent.id}</strong> : <s>{agent.id}</s>}{' '}
                {agent.id !== agent.bundle && <span class="muted">{describeSource(agent)}</span>}
              </span>
            </label>
            {after && (
              <textarea
                class="text-field"
                aria-label={`Intent of ${agent.id}`}
                aria-invalid={!agent.intent.trim()}
                readOnly={!answerPlan}
                value={agent.intent}
                onInput={(event) => setIntents(intents.with(index, event.currentTarget.value))}
              />
            )}
            {!!after?.length && <p class="muted">Starts after {listNames(after)}</p>}
          </div>
        );
      })}
      {problem && (
        <p class="small status-failed" role="alert">
          {problem}
        </p>
      )}
      <Failure error={answering.error} />
      <div class="buttons">
        {answerPlan && (
          <Button look="primary" icon="play" busy={answering.busy || !!problem} onClick={run}>
            Run {plural(kept.length, 'agent')}
          </Button>
        )}
        {stop && (
          <Button busy={answering.busy} onClick={() => void answering.run(() => stop())}>
            Cancel
          </Button>
        )}
      </div>
    </section>
  );
}
