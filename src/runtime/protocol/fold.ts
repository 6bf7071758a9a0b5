import type { AgentOutcome, AnyEvent, Payload } from './events.ts';
import type { PlannedAgent } from './plan.ts';
import type { AgentCard, FileUse, NoteStep, Session, ToolStep, Transcript, Turn } from './transcript.ts';

const TITLE_LENGTH = 80;
const LIVE_OUTPUT_LENGTH = 8000;

const STATUS: Record<AgentOutcome, AgentCard['status']> = {
  ok: 'done',
  skipped: 'skipped',
  killed: 'killed',
  error: 'failed',
  crash: 'failed',
  max_steps: 'failed',
  wall_budget: 'failed',
};

const NO_DRAFT = { draft: undefined, thinking: undefined };

export function titleOf(message: string): string {
  const line = message.trim().split(/\r?\n/, 1)[0] ?? '';
  return [...line.slice(0, TITLE_LENGTH * 2)].slice(0, TITLE_LENGTH).join('').trimEnd();
}

/** One unknown price makes the sum unknown. */
export function addCost(a: number | null, b: number | null): number | null {
  return a === null || b === null ? null : a + b;
}

export function emptyTranscript(session: Session): Transcript {
  return { ...session, seq: 0, turns: [], tokens: 0, cost_usd: 0 };
}

/**
 * The one fold, for replay and live events alike. It is pure, ignores an event that it has already seen,
 * and keeps the identity of every turn, card and step that the event leaves alone.
 */
export function applyEvent(before: Transcript, event: AnyEvent): Transcript {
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
    (turn) => applyToTurn(turn, event),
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

function applyToTurn(turn: Turn, event: AnyEvent): Turn {
  const onCard = (agents = turn.agents): Turn => ({
    ...turn,
    agents: replaceLast(
      agents,
      (card) => card.id === event.agent_id,
      (card) => applyToCard(card, event),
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
      return {
        ...turn,
        parent: { kind, reason, reply, plan },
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

function applyToCard(card: AgentCard, event: AnyEvent): AgentCard {
  const note = (kind: NoteStep['kind'], step: number, text: string): AgentCard => ({
    ...card,
    ...NO_DRAFT,
    steps: [...card.steps, { kind, step, text }],
  });
  const onCall = (id: string, update: (call: ToolStep) => Partial<ToolStep>): AgentCard => ({
    ...card,
    steps: replaceLast(
      card.steps,
      (step) => step.kind === 'tool' && step.call_id === id,
      (call) => ({ ...(call as ToolStep), ...update(call as ToolStep) }),
    ),
  });
  switch (event.kind) {
    case 'model_call':
      return { ...card, ...NO_DRAFT };
    case 'text_delta':
      return { ...card, draft: (card.draft ?? '') + event.payload.text };
    case 'thinking_delta':
      return { ...card, thinking: (card.thinking ?? '') + event.payload.text };
    case 'model_retry':
      return note('retry', event.payload.step, describeRetry(event.payload));
    case 'guardrail':
      return note('guardrail', event.payload.step, describeGuardrail(event.payload));
    case 'agent_steered':
      // The model may be in mid-reply, so its draft stays.
      return { ...card, steps: [...card.steps, { kind: 'steer', ...event.payload }] };
    case 'rules_read':
      return note('rules', event.payload.step, event.payload.path);
    case 'compaction': {
      const { step, tokens_before, tokens_after } = event.payload;
      return note(
        'compaction',
        step,
        `Summarised its work so far: ${tokens_before} to ${tokens_after} tokens.`,
      );
    }
    case 'model_result': {
      const result = event.payload;
      const said = (['thinking', 'text'] as const).flatMap((kind): NoteStep[] =>
        result[kind] ? [{ kind, step: result.step, text: result[kind] }] : [],
      );
      const steps = said.length ? [...card.steps, ...said] : card.steps;
      // A final answer stays on show until `agent_finished` brings it.
      const draft = result.decision_kind === 'final' ? card.draft : undefined;
      return { ...card, ...NO_DRAFT, draft, steps, ...spend(card, result) };
    }
    case 'tool_call':
      return {
        ...card,
        steps: [...card.steps, { kind: 'tool', ...event.payload, ok: null, output: '', files: [] }],
      };
    case 'command_output':
      return onCall(event.payload.call_id, (call) => ({
        output: (call.output + event.payload.text).slice(-LIVE_OUTPUT_LENGTH),
      }));
    case 'approval_requested': {
      const { call_id, ...request } = event.payload;
      return onCall(call_id, () => ({ approval: { ...request, answer: null } }));
    }
    case 'approval_answered':
      return onCall(event.payload.call_id, ({ approval }) => ({
        approval: approval && { ...approval, answer: event.payload.answer },
      }));
    case 'files_changed': {
      const { call_id, files } = event.payload;
      return { ...onCall(call_id, () => ({ files })), files: addUses(card.files, files) };
    }
    case 'tool_result': {
      const { call_id, ok, output, read } = event.payload;
      const reads = read.map((path): FileUse => ({ path, op: 'read' }));
      const updated = onCall(call_id, (call) => ({ ok, output, files: addUses(call.files, reads) }));
      return { ...updated, files: addUses(card.files, reads) };
    }
    case 'agent_finished': {
      const { outcome, answer, error, wall_seconds } = event.payload;
      // A crash leaves calls without a result.
      const steps = card.steps.map((step) =>
        step.kind === 'tool' && step.ok === null ? { ...step, ok: false } : step,
      );
      return { ...card, ...NO_DRAFT, status: STATUS[outcome], steps, answer, error, wall_seconds };
    }
    default:
      return card;
  }
}

export function describeRetry({ message, wait_ms }: Payload<'model_retry'>): string {
  return `${message} Trying again in ${Math.ceil(wait_ms / 1000)} s.`;
}

export function describeGuardrail({ rule, tool, action }: Payload<'guardrail'>): string {
  const cause = {
    require_tool: `Answered before using ${tool}`,
    response_schema: 'The answer did not fit the response schema',
    output_limit: "The reply was cut off at the model's output limit",
    empty_answer: 'The reply was empty',
    wrap_up: 'Close to its budget',
    loop: `Repeated the same ${tool} call with the same result`,
  }[rule];
  if (action === 'refused') return `${cause}; stopped.`;
  return `${cause}; ${rule === 'wrap_up' ? 'told to wrap up' : 'asked again'}.`;
}

type Spent = Pick<Turn, 'tokens' | 'cost_usd'>;

function spend(sum: Spent, call: Spent): Spent {
  return { tokens: sum.tokens + call.tokens, cost_usd: addCost(sum.cost_usd, call.cost_usd) };
}

/** One entry for each path: a change outranks a read, and a new file stays new when it is edited. */
function addUses(files: FileUse[], uses: FileUse[]): FileUse[] {
  if (!uses.length) return files;
  const fresh = new Map(uses.map((use) => [use.path, use]));
  const kept = files.map((known) => {
    const use = fresh.get(known.path);
    if (!use) return known;
    fresh.delete(known.path);
    return use.op === 'read' || (known.op === 'created' && use.op === 'modified') ? known : use;
  });
  return kept.concat([...fresh.values()]);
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
