import { Fragment, type VNode } from 'preact';
import { listNames } from '../../runtime/protocol/format.ts';
import { hasEnded } from '../../runtime/protocol/standing.ts';
import type { AgentCard } from '../../runtime/protocol/transcript.ts';
import { layOut, type Slot } from './plan-layout.ts';
import { StatusIcon, statusLabel } from './status.tsx';

interface Props {
  agents: AgentCard[];
  onSelect: (id: string) => void;
}

/** The agents in dependency layers, top to bottom. A line is dashed until the agent that it comes from has ended. */
export function Plan({ agents, onSelect }: Props): VNode {
  const cardOf = (slot: Slot): AgentCard => agents.find((card) => card.id === slot.id) as AgentCard;
  const lineClass = (slot: Slot): string => (hasEnded(cardOf(slot)) ? 'line' : 'line pending');
  return (
    <figure class="plan" aria-label="Plan">
      {layOut(agents).map((row, depth) => (
        <Fragment key={depth}>
          {depth > 0 && (
            <svg class="plan-lines" viewBox="0 0 100 20" preserveAspectRatio="none" aria-hidden="true">
              {row.flatMap((slot) =>
                slot.from.map((upper) => (
                  <path
                    class={lineClass(upper)}
                    d={`M${upper.x} 0 C${upper.x} 12 ${slot.x} 3 ${slot.x} 15 V20`}
                  />
                )),
              )}
            </svg>
          )}
          <div class="plan-layer" role="group" aria-label={`Layer ${depth + 1}`}>
            {row.map((slot) => (
              <div
                key={slot.id}
                class={slot.lane ? 'plan-lane' : 'plan-slot'}
                style={{ width: `${slot.width}%` }}
              >
                {slot.lane ? (
                  <span class={lineClass(slot)} />
                ) : (
                  <Node card={cardOf(slot)} onSelect={onSelect} />
                )}
              </div>
            ))}
          </div>
        </Fragment>
      ))}
    </figure>
  );
}

function Node({ card, onSelect }: { card: AgentCard; onSelect: Props['onSelect'] }): VNode {
  const after = card.depends_on.length ? `, after ${listNames(card.depends_on)}` : '';
  const label = `${card.id}: ${statusLabel(card).toLowerCase()}${after}`;
  return (
    <button
      type="button"
      class={after ? 'plan-node dependent' : 'plan-node'}
      data-status={card.status}
      aria-label={label}
      title={`${label}\n${card.intent}`}
      onClick={() => onSelect(card.id)}
    >
      <StatusIcon card={card} />
      <span class="plan-name">{card.id}</span>
    </button>
  );
}
