import type { AgentResult } from '../agent/run-agent.ts';
import { PlntError } from '../protocol/errors.ts';
import type { PlannedAgent } from '../protocol/plan.ts';
import { dependentsOf } from '../protocol/standing.ts';
import type { AgentCard, Turn } from '../protocol/transcript.ts';

/** An earlier plan, the agents of it that run again, and the results of those that don't. */
export interface Retry {
  plan: readonly PlannedAgent[];
  /** What the user took out of it. */
  dropped: readonly PlannedAgent[];
  again: string[];
  results: Map<string, AgentResult | undefined>;
}

/** Plans to run one agent of the last request again, with all that depend on it. */
export function planRetry(attempts: readonly Turn[], agent: string): Retry {
  const { plan = [], dropped = [] } = attempts[0]?.parent ?? {};
  if (!plan.some(({ id }) => id === agent)) {
    throw new PlntError(
      'not_found',
      `The last plan has no agent "${agent}".`,
      'Only the last turn can be retried.',
    );
  }
  const again = [agent, ...dependentsOf(plan, agent)];
  const cards = attempts.flatMap((turn) => turn.agents).filter(({ id }) => !again.includes(id));
  return { plan, dropped, again, results: new Map(cards.map((card) => [card.id, resultOf(card)])) };
}

function resultOf({ answer, error, files }: AgentCard): AgentResult | undefined {
  const changed = files.filter(({ op }) => op !== 'read').map(({ path }) => path);
  if (answer !== null) return { answer: { text: answer, output: null }, changed };
  return error === null ? undefined : { failure: { stopped: 'error', error, hint: null }, changed };
}
