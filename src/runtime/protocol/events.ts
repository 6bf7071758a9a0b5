import * as z from 'zod';
import { ApprovalAnswer, ApprovalRequest } from './approvals.ts';
import { AttachmentName } from './attachments.ts';
import { DecidedFile, FileChange, LeftOut, ReviewAction } from './changes.ts';
import { DecisionKind, PlannedAgent } from './plan.ts';

export const Mode = z.enum(['parent', 'agent']);
export type Mode = z.infer<typeof Mode>;

export const StopReason = z.enum(['error', 'max_steps', 'wall_budget', 'killed', 'crash']);
export type StopReason = z.infer<typeof StopReason>;

export const RunOutcome = z.enum(['ok', ...StopReason.options]);
export type RunOutcome = z.infer<typeof RunOutcome>;

export const AgentOutcome = z.enum(['skipped', ...RunOutcome.options]);
export type AgentOutcome = z.infer<typeof AgentOutcome>;

export const ReplySource = z.enum(['agent', 'synth', 'parent', 'clarify']);

/** US dollars. Null when the model's price is not known. */
export const Cost = z.number().nullable();

export const Budget = z.object({ max_steps: z.number(), tokens: z.number(), wall_seconds: z.number() });
export type Budget = z.infer<typeof Budget>;

export const AgentSpec = z.object({
  agent_id: z.string(),
  parent_id: z.string().nullable(),
  role: z.string(),
  bundle: z.string().nullable(),
  version: z.string().nullable(),
  intent: z.string(),
  depends_on: z.array(z.string()),
  tools: z.array(z.string()),
  require_tool: z.string().nullable(),
  model: z.string(),
  budget: Budget,
  config: z.record(z.string(), z.unknown()),
  read_only: z.boolean(),
  /** The instructions, then the task. */
  prompt: z.string(),
});
export type AgentSpec = z.infer<typeof AgentSpec>;

const step = z.number();
const call_id = z.string();

/** Events that are numbered and stored before they are published. */
export const STORED = {
  user_message: z.object({
    text: z.string(),
    attachments: z.array(AttachmentName).optional(),
    /** The run whose plan this one takes up again. */
    retry_of: z.string().optional(),
  }),
  run_started: z.object({
    mode: Mode,
    bundle: z.string().nullable(),
    version: z.string().nullable(),
    workspace: z.string().nullable(),
    read_only: z.boolean(),
    dynamic_roles: z.boolean(),
    model: z.string(),
  }),
  /** The run waits for `answer_plan`. */
  plan_proposed: z.object({ reason: z.string(), agents: z.array(PlannedAgent) }),
  parent_decision: z.object({
    decision: DecisionKind,
    reason: z.string(),
    reply: z.string().nullable(),
    agents: z.array(PlannedAgent),
  }),
  agent_spawned: AgentSpec,
  agent_steered: z.object({ step, text: z.string() }),
  /** The agent was given a project's `AGENTS.md` or `CLAUDE.md`. */
  rules_read: z.object({ step, path: z.string() }),
  model_call: z.object({
    step,
    provider: z.string(),
    model: z.string(),
    purpose: z.enum(['decide', 'synthesize', 'act', 'compact']),
  }),
  model_retry: z.object({ step, attempt: z.number(), wait_ms: z.number(), message: z.string() }),
  model_result: z.object({
    step,
    decision_kind: z.enum(['tool_call', 'final']),
    tokens: z.number(),
    /** All input, cache reads and writes included. */
    prompt_tokens: z.number(),
    completion_tokens: z.number(),
    cached_tokens: z.number(),
    cache_write_tokens: z.number(),
    cost_usd: Cost,
    latency_ms: z.number(),
    provider: z.string(),
    model: z.string(),
    /** What the model said beside its tool calls. */
    text: z.string().optional(),
    /** The summary of its thinking. */
    thinking: z.string().optional(),
  }),
  model_error: z.object({ step, error: z.string(), message: z.string(), hint: z.string() }),
  compaction: z.object({ step, tokens_before: z.number(), tokens_after: z.number() }),
  tool_call: z.object({ step, call_id, tool: z.string(), args: z.unknown() }),
  tool_result: z.object({
    step,
    call_id,
    tool: z.string(),
    ok: z.boolean(),
    output: z.string(),
    /** The files that the call read. */
    read: z.array(z.string()),
  }),
  files_changed: z.object({ step, call_id, files: z.array(FileChange) }),
  approval_requested: ApprovalRequest.extend({ call_id, approval_id: z.string() }),
  approval_answered: z.object({ call_id, approval_id: z.string(), answer: ApprovalAnswer }),
  copy_ready: z.object({ files: z.number(), left_out: z.array(LeftOut), wall_seconds: z.number() }),
  guardrail: z.object({
    step,
    rule: z.enum(['require_tool', 'response_schema', 'output_limit', 'empty_answer', 'wrap_up', 'loop']),
    tool: z.string().nullable(),
    action: z.enum(['reprompt', 'refused']),
    skipped_answer: z.string().nullable(),
  }),
  killed: z.object({ step, reason: z.string() }),
  agent_finished: z.object({
    outcome: AgentOutcome,
    answer: z.string().nullable(),
    error: z.string().nullable(),
    tokens: z.number(),
    wall_seconds: z.number(),
  }),
  assistant_message: z.object({
    text: z.string(),
    output: z.unknown(),
    source: ReplySource,
    agents: z.array(z.string()),
  }),
  run_error: z.object({ stopped: StopReason, error: z.string(), hint: z.string().nullable() }),
  run_finished: z.object({
    outcome: RunOutcome,
    tokens: z.number(),
    cost_usd: Cost,
    wall_seconds: z.number(),
  }),
  /** These two belong to the session and not to a run, so their own `run_id` is empty. */
  session_rewound: z.object({ run_id: z.string(), files: z.array(DecidedFile) }),
  review_decision: z.object({ action: ReviewAction, files: z.array(DecidedFile) }),
};

/** Events that are only published, to those who follow the session in the process that runs it. */
export const TRANSIENT = {
  text_delta: z.object({ text: z.string() }),
  thinking_delta: z.object({ text: z.string() }),
  command_output: z.object({ call_id, text: z.string() }),
  copy_progress: z.object({ done: z.number(), total: z.number() }),
};

export type StoredKind = keyof typeof STORED;
export type TransientKind = keyof typeof TRANSIENT;
export type EventKind = StoredKind | TransientKind;
export type Payload<K extends EventKind> = z.infer<(typeof STORED & typeof TRANSIENT)[K]>;

interface Envelope<K extends EventKind> {
  /** Unix seconds. */
  ts: number;
  session_id: string;
  run_id: string;
  /** `parent`, an agent's id, or empty for the session itself. */
  agent_id: string;
  kind: K;
  payload: Payload<K>;
}

export type StoredEvent<K extends StoredKind = StoredKind> = { [P in K]: Envelope<P> & { seq: number } }[K];
export type TransientEvent = { [K in TransientKind]: Envelope<K> & { seq?: undefined } }[TransientKind];
export type AnyEvent = StoredEvent | TransientEvent;

/** Reports an event on behalf of one agent, the parent or the session. */
export type Emit = <K extends EventKind>(kind: K, payload: Payload<K>) => void;

function anyOf<T>(payloads: Record<string, z.ZodType>, extra: z.ZodRawShape): z.ZodType<T> {
  const envelope = {
    ...extra,
    ts: z.number(),
    session_id: z.string(),
    run_id: z.string(),
    agent_id: z.string(),
  };
  return z.lazy(() =>
    z.union(
      Object.entries(payloads).map(([kind, payload]) =>
        z.object({ ...envelope, kind: z.literal(kind), payload }),
      ),
    ),
  ) as z.ZodType as z.ZodType<T>;
}

export const StoredEvent = anyOf<StoredEvent>(STORED, { seq: z.number() });
export const AnyEvent: z.ZodType<AnyEvent> = z.union([StoredEvent, anyOf<TransientEvent>(TRANSIENT, {})]);
