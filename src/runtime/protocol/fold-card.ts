import type { AgentOutcome, AnyEvent, Payload } from './events.ts';
import type { AgentCard, FileUse, NoteStep, ToolStep, Turn } from './transcript.ts';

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

export type Steps = AgentCard['steps'];
/** Gives a list of these steps that nobody outside the fold has seen, and that it may therefore change. */
export type Own = (steps: Steps) => Steps;

const NO_DRAFT = { draft: undefined, thinking: undefined };

/** The part of the fold that concerns one agent. */
export function applyToCard(card: AgentCard, event: AnyEvent, own: Own): AgentCard {
  const adding = (...more: Steps): Steps => {
    const steps = own(card.steps);
    steps.push(...more);
    return steps;
  };
  const note = (kind: NoteStep['kind'], step: number, text: string): AgentCard => ({
    ...card,
    ...NO_DRAFT,
    steps: adding({ kind, step, text }),
  });
  const onCall = (id: string, update: (call: ToolStep) => Partial<ToolStep>): AgentCard => {
    const index = card.steps.findLastIndex((step) => step.kind === 'tool' && step.call_id === id);
    if (index < 0) return card;
    const steps = own(card.steps);
    const call = steps[index] as ToolStep;
    steps[index] = { ...call, ...update(call) };
    return { ...card, steps };
  };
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
      return { ...card, steps: adding({ kind: 'steer', ...event.payload }) };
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
      const steps = said.length ? adding(...said) : card.steps;
      // A final answer stays on show until `agent_finished` brings it.
      const draft = result.decision_kind === 'final' ? card.draft : undefined;
      return { ...card, ...NO_DRAFT, draft, steps, ...spend(card, result) };
    }
    case 'tool_call':
      return {
        ...card,
        steps: adding({ kind: 'tool', ...event.payload, ok: null, output: '', files: [] }),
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

/** One unknown price makes the sum unknown. */
export function addCost(a: number | null, b: number | null): number | null {
  return a === null || b === null ? null : a + b;
}

export function spend(sum: Spent, call: Spent): Spent {
  return { tokens: sum.tokens + call.tokens, cost_usd: addCost(sum.cost_usd, call.cost_usd) };
}

/** One entry for each path: a change outranks a read, and a new file stays new when it is edited. */
function addUses(files: FileUse[], uses: FileUse[]): FileUse[] {
  if (!uses.length) return files;
  if (!files.length && uses.length === 1) return uses;
  const fresh = new Map(uses.map((use) => [use.path, use]));
  const kept = files.map((known) => {
    const use = fresh.get(known.path);
    if (!use) return known;
    fresh.delete(known.path);
    return use.op === 'read' || (known.op === 'created' && use.op === 'modified') ? known : use;
  });
  return kept.concat([...fresh.values()]);
}
