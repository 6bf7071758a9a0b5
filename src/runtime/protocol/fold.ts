import type { AnyEvent } from './events.ts';
import { applyToCard, describeRetry, type Own, spend, type Steps } from './fold-card.ts';
import type { PlannedAgent } from './plan.ts';
import type { AgentCard, Session, Transcript, Turn } from './transcript.ts';

export { addCost, describeGuardrail, describeRetry } from './fold-card.ts';

const TITLE_LENGTH = 80;

export function titleOf(message: string): string {
  const line = message.trim().split(/\r?\n/, 1)[0] ?? '';
  return [...line.slice(0, TITLE_LENGTH * 2)].slice(0, TITLE_LENGTH).join('').trimEnd();
}

export function emptyTranscript(session: Session): Transcript {
  return { ...session, seq: 0, turns: [], tokens: 0, cost_usd: 0 };
}

/**
 * The one fold, for replay and live events alike. It is pure, ignores an event that it has already seen,
 * and keeps the identity of every turn, card and step that the event leaves alone.
 */
export function applyEvent(before: Transcript, event: AnyEvent): Transcript {
  return applyEvents(before, [event]);
}

/** The same for many events, in time that grows only with their number: a card's steps are copied once. */
export function applyEvents(before: Transcript, events: readonly AnyEvent[]): Transcript {
  const copies = new Set<Steps>();
  const own: Own = (steps) => {
    if (copies.has(steps)) return steps;
    const copy = [...steps];
    copies.add(copy);
    return copy;
  };
  return events.reduce((transcript, event) => applyToTranscript(transcript, event, own), before);
}

function applyToTranscript(before: Transcript, event: AnyEvent, own: Own): Transcript {
  if (event.seq !== undefined && event.seq <= before.seq) return before;
  const transcript = { ...before, seq: event.seq ?? before.seq };
  if (event.kind === 'user_message') {
    const turns = [...before.turns, newTurn(event.run_id, event.ts, event.payload)];
    return { ...transcript, title: before.title || titleOf(event.payload.text), turns };
  }
  if (event.kind === 'session_rewound')
    return { ...transcript, turns: rewind(before.turns, event.payload.run_id) };
  const turns = replaceLast(
    before.turns,
    (turn) => turn.run_id === event.run_id || event.kind === 'review_decision',
    (turn) => applyToTurn(turn, event, own),
  );
  return { ...transcript, ...(event.kind === 'model_result' && spend(before, event.payload)), turns };
}

/** What the user decided on the earlier turns' changes still holds, whenever they decided it. */
function rewind(turns: Turn[], run_id: string): Turn[] {
  const index = turns.findIndex((turn) => turn.run_id === run_id);
  if (index < 0) return turns;
  const kept = turns.slice(0, index);
  const last = kept.pop();
  if (!last) return [];
  const changed = new Set(
    [...kept, last].flatMap((turn) => turn.agents.flatMap((card) => card.files.map((file) => file.path))),
  );
  const later = turns.slice(index).flatMap((turn) => turn.reviews ?? []);
  const reviews = later.filter(({ files }) => files.some((file) => changed.has(file.path)));
  return [...kept, reviews.length ? { ...last, reviews: [...(last.reviews ?? []), ...reviews] } : last];
}

function applyToTurn(turn: Turn, event: AnyEvent, own: Own): Turn {
  const onCard = (agents = turn.agents): Turn => ({
    ...turn,
    agents: replaceLast(
      agents,
      (card) => card.id === event.agent_id,
      (card) => applyToCard(card, event, own),
    ),
  });
  const byParent = !turn.agents.some((card) => card.id === event.agent_id);
  switch (event.kind) {
    case 'run_started':
      return { ...turn, model: event.payload.model, bundle: event.payload.bundle };
    case 'plan_proposed':
      return { ...turn, proposal: event.payload, phase: undefined };
    case 'parent_decision': {
      const { decision: kind, reason, reply, agents: plan } = event.payload;
      const dropped = turn.proposal?.agents.filter(({ id }) => !plan.some((kept) => kept.id === id)) ?? [];
      return {
        ...turn,
        parent: { kind, reason, reply, plan, ...(dropped.length > 0 && { dropped }) },
        agents: plan.map(newCard),
        phase: undefined,
        proposal: undefined,
      };
    }
    case 'agent_spawned': {
      const spec = event.payload;
      const { agent_id: id, role, bundle, intent, depends_on, version, tools, model } = spec;
      const planned = { id, role, bundle, intent, depends_on };
      const started = { version, tools, model, spec, status: 'running', started_at: event.ts } as const;
      const agents = withCard(turn.agents, planned).map((card) =>
        card.id === id ? { ...card, ...planned, ...started } : card,
      );
      return { ...turn, agents };
    }
    case 'tool_call': {
      // An agent that no plan names may have to be set up, and approved, before it is spawned.
      const { agent_id: id } = event;
      const planned = { id, role: id, bundle: turn.bundle, intent: titleOf(turn.user.text), depends_on: [] };
      return onCard(withCard(turn.agents, planned));
    }
    case 'model_call': {
      const { purpose } = event.payload;
      return purpose === 'decide' || purpose === 'synthesize' ? { ...turn, phase: purpose } : onCard();
    }
    case 'model_retry':
      return byParent ? { ...turn, draft: undefined, retry: describeRetry(event.payload) } : onCard();
    case 'model_result':
      return { ...(byParent ? { ...turn, retry: undefined } : onCard()), ...spend(turn, event.payload) };
    case 'text_delta':
      return byParent
        ? { ...turn, retry: undefined, draft: (turn.draft ?? '') + event.payload.text }
        : onCard();
    case 'copy_progress':
      return { ...turn, copying: event.payload };
    case 'copy_ready':
      return { ...turn, copying: undefined, left_out: event.payload.left_out };
    case 'assistant_message':
      return { ...turn, draft: undefined, reply: { text: event.payload.text, source: event.payload.source } };
    case 'run_error':
      return { ...turn, error: event.payload.error, hint: event.payload.hint ?? undefined };
    case 'run_finished': {
      const idle = {
        proposal: undefined,
        phase: undefined,
        retry: undefined,
        draft: undefined,
        copying: undefined,
      };
      return { ...turn, ...idle, outcome: event.payload.outcome, wall_seconds: event.payload.wall_seconds };
    }
    case 'review_decision':
      return { ...turn, reviews: [...(turn.reviews ?? []), event.payload] };
    case 'thinking_delta':
    case 'command_output':
    case 'tool_result':
    case 'files_changed':
    case 'approval_requested':
    case 'approval_answered':
    case 'guardrail':
    case 'compaction':
    case 'agent_steered':
    case 'rules_read':
    case 'agent_finished':
      return onCard();
    case 'user_message':
    case 'session_rewound':
    case 'model_error':
    case 'killed':
      return turn;
  }
}

function replaceLast<T>(items: T[], matches: (item: T) => boolean, update: (item: T) => T): T[] {
  const index = items.findLastIndex(matches);
  return index < 0 ? items : items.with(index, update(items[index] as T));
}

function newTurn(run_id: string, ts: number, user: Turn['user']): Turn {
  const unspent = { tokens: 0, cost_usd: 0, wall_seconds: 0 };
  return {
    run_id,
    ts,
    user,
    bundle: null,
    parent: null,
    agents: [],
    reply: null,
    outcome: null,
    model: null,
    ...unspent,
  };
}

function withCard(agents: AgentCard[], planned: PlannedAgent): AgentCard[] {
  return agents.some(({ id }) => id === planned.id) ? agents : [...agents, newCard(planned)];
}

function newCard(planned: PlannedAgent): AgentCard {
  return {
    ...planned,
    version: null,
    tools: [],
    model: null,
    spec: null,
    status: 'waiting',
    steps: [],
    files: [],
    tokens: 0,
    cost_usd: 0,
    started_at: null,
    wall_seconds: 0,
    answer: null,
    error: null,
  };
}
