import type { Inbox } from '../agent/run-agent.ts';
import { Stop } from '../agent/stop.ts';
import { PlntError } from '../protocol/errors.ts';
import type { PlannedAgent } from '../protocol/plan.ts';
import { withoutAgents } from '../protocol/standing.ts';

export type PlanAnswer = readonly Pick<PlannedAgent, 'id' | 'intent'>[];

/** One agent's end of the controls. */
export interface Reins {
  /** Aborts when the run or this one agent is stopped. */
  signal: AbortSignal;
  inbox: Inbox;
  /** The agent has ended, and can no longer be stopped. */
  release: () => void;
}

/** How the user reaches into a run. The first three are for the user, the rest for the run. */
export interface Controls {
  answerPlan: (answer: PlanAnswer) => void;
  steer: (agent: string, text: string) => void;
  /** False if the agent is neither waiting nor running. */
  stopAgent: (agent: string) => boolean;
  /** Resolves with the agents that the user keeps. */
  proposePlan: (agents: readonly PlannedAgent[]) => Promise<PlannedAgent[]>;
  reinsOf: (agent: string) => Reins;
}

export function createControls(signal: AbortSignal): Controls {
  const agents = new Map<string, { stop: AbortController; inbox: Inbox }>();
  let onAnswer: ((answer: PlanAnswer) => void) | undefined;

  return {
    answerPlan(answer) {
      if (!onAnswer) throw new PlntError('conflict', 'No plan is waiting for approval.');
      onAnswer(answer);
    },

    steer(agent, text) {
      const inbox = agents.get(agent)?.inbox;
      if (!inbox?.receive) {
        throw new PlntError(
          'conflict',
          `The agent "${agent}" is not running.`,
          'Send this as a follow-up instead.',
        );
      }
      inbox.receive(text);
    },

    stopAgent(agent) {
      const stop = agents.get(agent)?.stop;
      stop?.abort(new Stop('killed', 'The user stopped this agent.'));
      return stop !== undefined;
    },

    proposePlan: (proposed) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        signal.addEventListener('abort', () => reject(signal.reason as Error));
        onAnswer = (answer) => {
          resolve(revise(proposed, answer));
          onAnswer = undefined;
        };
      }),

    reinsOf(agent) {
      const own = { stop: new AbortController(), inbox: {} };
      agents.set(agent, own);
      return {
        signal: AbortSignal.any([signal, own.stop.signal]),
        inbox: own.inbox,
        release: () => agents.delete(agent),
      };
    },
  };
}

function revise(proposed: readonly PlannedAgent[], answer: PlanAnswer): PlannedAgent[] {
  const intents = new Map(answer.map(({ id, intent }) => [id, intent]));
  const ids = proposed.map(({ id }) => id);
  const unknown = answer.find(({ id }) => !ids.includes(id));
  if (unknown) throw new PlntError('invalid', `The plan has no agent "${unknown.id}".`);
  const dropped = ids.filter((id) => !intents.has(id));
  return withoutAgents(proposed, dropped).map((agent) => ({
    ...agent,
    intent: intents.get(agent.id) ?? agent.intent,
  }));
}
