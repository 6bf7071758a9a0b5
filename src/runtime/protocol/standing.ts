/** Where a session stands, and what the user can do about it: read off the transcript, alike for every view. */
import type { ChangedFile } from './changes.ts';
import { listNames, plural } from './format.ts';
import { layersOf } from './layers.ts';
import type { PlannedAgent } from './plan.ts';
import type { AgentCard, ToolStep, Turn } from './transcript.ts';

const FILES_NAMED = 3;

export interface OpenRequest {
  agent: string;
  approval: NonNullable<ToolStep['approval']>;
}

export function awaitsApproval(
  step: AgentCard['steps'][number],
): step is ToolStep & Required<Pick<ToolStep, 'approval'>> {
  return step.kind === 'tool' && step.ok === null && step.approval?.answer === null;
}

export function requestsOf(turn: Turn | undefined): OpenRequest[] {
  if (turn?.outcome !== null) return [];
  return turn.agents.flatMap((card) =>
    card.steps.filter(awaitsApproval).map(({ approval }) => ({ agent: card.id, approval })),
  );
}

export function hasEnded({ status }: AgentCard): boolean {
  return status !== 'waiting' && status !== 'running';
}

/** What the parent is busy with, while nothing else shows that the run is alive. */
export function activityOf({ outcome, phase, proposal, agents, draft, reply, error }: Turn): string | null {
  if (outcome !== null || proposal || draft || reply || error !== undefined) return null;
  if (phase === 'synthesize') return 'Merging the answers';
  if (phase === 'decide') return 'Planning';
  return agents.length ? null : 'Starting';
}

/** The plan without some of its agents. Whoever waited for one of those now waits for what it waited for. */
export function withoutAgents(plan: readonly PlannedAgent[], dropped: readonly string[]): PlannedAgent[] {
  const kept = (id: string): string[] =>
    dropped.includes(id) ? (plan.find((agent) => agent.id === id)?.depends_on.flatMap(kept) ?? []) : [id];
  return plan
    .filter(({ id }) => !dropped.includes(id))
    .map((agent) => ({ ...agent, depends_on: [...new Set(agent.depends_on.flatMap(kept))] }));
}

/** The turn that holds the session's last request, and then each retry of its agents. */
export function lastRequest(turns: readonly Turn[]): Turn[] {
  const start = turns.findLastIndex((turn) => !turn.user.retry_of);
  return turns.slice(Math.max(0, start));
}

/** The agents that build on this one's answer, directly or not, in the order in which they run. */
export function dependentsOf(plan: readonly PlannedAgent[], agent: string): string[] {
  const found = [agent];
  for (const { id, depends_on } of layersOf(plan).flat()) {
    if (depends_on.some((needed) => found.includes(needed))) found.push(id);
  }
  return found.slice(1);
}

export interface Attempt {
  run_id: string;
  card: AgentCard;
  /** They run again with it. */
  dependents: string[];
}

/** The latest attempt of each agent that can run again: those of the last plan, once its run has ended. */
export function retryable(turns: readonly Turn[]): Attempt[] {
  const attempts = lastRequest(turns);
  const plan = attempts[0]?.parent?.plan;
  if (!plan || attempts.at(-1)?.outcome === null) return [];
  const all = attempts.flatMap(({ run_id, agents }) => agents.map((card) => ({ run_id, card })));
  return plan.flatMap(({ id }) => {
    const latest = all.findLast(({ card }) => card.id === id);
    return latest ? { ...latest, dependents: dependentsOf(plan, id) } : [];
  });
}

/** What rewinding to before a turn does, in sentences. Without `pending`, any of its changes may still be. */
export function describeRewind(
  turns: readonly Turn[],
  run_id: string,
  pending?: readonly ChangedFile[],
): string[] {
  const going = turns.slice(turns.findIndex((turn) => turn.run_id === run_id));
  const uses = going.flatMap((turn) => turn.agents.flatMap((card) => card.files));
  const changed = new Set(uses.filter(({ op }) => op !== 'read').map(({ path }) => path));
  const paths = pending?.map(({ path }) => path).filter((path) => changed.has(path)) ?? [...changed];
  const named =
    paths.length > FILES_NAMED
      ? [...paths.slice(0, FILES_NAMED), plural(paths.length - FILES_NAMED, 'more file')]
      : paths;
  const accepted = going.some(({ reviews = [] }) =>
    reviews.some(({ action, files }) => action === 'accept' && files.some(({ path }) => changed.has(path))),
  );
  const later = going.length - 1;
  return [
    later
      ? `This turn and ${plural(later, 'later one')} leave the conversation.`
      : 'This turn leaves the conversation.',
    paths.length
      ? `${later ? 'Their' : 'Its'} pending changes to ${listNames(named)} are rejected.`
      : 'No pending change is lost.',
    ...(accepted ? ['What you have accepted stays in your files.'] : []),
  ];
}
