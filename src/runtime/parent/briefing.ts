import { basename } from 'node:path';
import type { AgentResult } from '../agent/run-agent.ts';
import type { AttachmentName } from '../protocol/attachments.ts';
import type { ReviewAction } from '../protocol/changes.ts';
import { paragraphs } from '../protocol/format.ts';
import type { PlannedAgent } from '../protocol/plan.ts';
import type { Turn } from '../protocol/transcript.ts';
import type { Run, WorkspaceState } from './run.ts';

/** How a run's facts are put to a model. */

const MAX_LISTED = 40;

const DECISIONS: Record<ReviewAction, string> = {
  accept: 'accepted into their files',
  reject: 'rejected (it is gone from the copy; do not make it again unless asked)',
  undo_accept: 'took back their acceptance, so that it is pending again',
  undo_reject: 'took back their rejection, so that it is pending again',
};

export interface Report {
  planned: PlannedAgent;
  /** Absent for an agent that never started. */
  result: AgentResult | undefined;
}

export function section(name: string, body: string | false | undefined): string {
  return body ? `<${name}>\n${body}\n</${name}>` : '';
}

function listed(items: readonly string[], separator = ', '): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED), ...more].join(separator);
}

function describePending({ pending, conflicted }: WorkspaceState): string {
  return paragraphs(
    pending.length > 0 && `Changed by agents, and not yet accepted or rejected: ${listed(pending)}`,
    conflicted.length > 0 &&
      `The user's own edits clash with the proposed change in: ${listed(conflicted)}. There the copy now holds the user's text.`,
  );
}

export function describeWorkspace(workspace: WorkspaceState | null): string {
  return workspace
    ? section('project', paragraphs(basename(workspace.name), workspace.outline, describePending(workspace)))
    : '';
}

/** A message with the names of what was attached to it. */
export function describeMessage(
  tag: string,
  text: string,
  attachments: readonly AttachmentName[] = [],
): string {
  const names = attachments.map(({ kind, label, path }) => `${path ?? label} (${kind})`);
  return paragraphs(section(tag, text), names.length > 0 && `Attached for the agents: ${names.join(', ')}`);
}

function describeReviews({ reviews = [] }: Turn): string {
  const lines = reviews.flatMap(({ action, files }) =>
    files.map(({ path, hunks, excerpts = [] }) => {
      const line = `${path}, ${hunks} change(s): the user ${DECISIONS[action]}.`;
      return [line, ...(action === 'reject' ? excerpts : [])].join('\n');
    }),
  );
  return section('review', listed(lines, '\n'));
}

export function describeTurn(turn: Turn): string {
  const changed = turn.agents.flatMap((card) => card.files.filter((file) => file.op !== 'read'));
  // Without a reply, the answers of the agents that did finish are all there is of the turn.
  const answers = turn.agents.map((card) => card.answer && `${card.id}: ${card.answer}`);
  const reply =
    turn.reply?.text ?? paragraphs(`The run ended early: ${turn.error ?? 'no reply'}`, ...answers);
  return paragraphs(
    describeMessage('user', turn.user.text, turn.user.attachments),
    ...turn.agents.flatMap(({ id, steps }) =>
      steps.map((step) => step.kind === 'steer' && section('user', `(to ${id}) ${step.text}`)),
    ),
    section(turn.reply?.source === 'clarify' ? 'question' : 'reply', reply),
    changed.length > 0 && `Files changed: ${listed([...new Set(changed.map((file) => file.path))])}`,
    describeReviews(turn),
  );
}

export function describeReport({ planned, result }: Report): string {
  const outcome =
    result?.answer?.text ??
    `This agent failed and gave no answer. ${result?.failure?.error ?? 'It never started.'}`;
  const changed = result?.changed.length
    ? `Files it changed: ${listed(result.changed)}`
    : 'It changed no files.';
  return section(
    'report',
    paragraphs(`Agent "${planned.id}" was asked to: ${planned.intent}`, outcome, changed),
  );
}

/** The first message of an agent. `team` holds the plan's other agents, and `upstream` those it waited for. */
export function taskFor(
  run: Run,
  history: string,
  share?: {
    intent: string;
    team: readonly PlannedAgent[];
    upstream: readonly Report[];
    dropped: readonly PlannedAgent[];
  },
): string {
  const [others, dropped] = [share?.team, share?.dropped].map((agents) =>
    agents?.map(({ id, intent }) => `- ${id}: ${intent}`).join('\n'),
  );
  return paragraphs(
    describeWorkspace(run.workspace),
    section('earlier_conversation', history),
    section('user_message', run.text),
    ...(share?.upstream.map(describeReport) ?? []),
    others && `Other agents share your copy and handle these parts. Leave them alone:\n${others}`,
    dropped && `The user took these parts out of the plan. Do not do them:\n${dropped}`,
    section('your_assignment', share?.intent),
  );
}

/** The next message for an agent that has its own conversation: only what happened since. */
export function followUpFor({ earlier, workspace, text }: Run, agent: string): string {
  const index = earlier.findLastIndex((turn) => turn.agents.some(({ id }) => id === agent));
  const last = earlier[index];
  return paragraphs(
    last && describeReviews(last),
    section('meanwhile', paragraphs(...earlier.slice(index + 1).map(describeTurn))),
    workspace !== null &&
      paragraphs('The user may have edited files since you read them.', describePending(workspace)),
    section('user_message', text),
  );
}
