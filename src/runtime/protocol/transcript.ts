import * as z from 'zod';
import { FileChange, LeftOut } from './changes.ts';
import { ApprovalAnswer, ApprovalRequest } from './approvals.ts';
import { AgentSpec, Cost, Mode, ReplySource, RunOutcome, STORED } from './events.ts';
import { DecisionKind, PlannedAgent } from './plan.ts';

export const FileUse = z.object({ path: z.string(), op: z.enum(['read', ...FileChange.shape.op.options]) });
export type FileUse = z.infer<typeof FileUse>;

export const ToolStep = z.object({
  kind: z.literal('tool'),
  step: z.number(),
  call_id: z.string(),
  tool: z.string(),
  args: z.unknown(),
  /** Null while the call runs; `output` is then the tail of what a command has printed. */
  ok: z.boolean().nullable(),
  output: z.string(),
  files: z.array(FileUse),
  approval: ApprovalRequest.extend({ approval_id: z.string(), answer: ApprovalAnswer.nullable() }).optional(),
});
export type ToolStep = z.infer<typeof ToolStep>;

/** Something that an agent said, or that happened to it, between tool calls. The text of `rules` is a path. */
export const NoteStep = z.object({
  kind: z.enum(['text', 'thinking', 'retry', 'guardrail', 'compaction', 'steer', 'rules']),
  step: z.number(),
  text: z.string(),
});
export type NoteStep = z.infer<typeof NoteStep>;

export const AgentCard = PlannedAgent.extend({
  version: z.string().nullable(),
  tools: z.array(z.string()),
  model: z.string().nullable(),
  spec: AgentSpec.nullable(),
  status: z.enum(['waiting', 'running', 'done', 'failed', 'killed', 'skipped']),
  steps: z.array(z.union([ToolStep, NoteStep])),
  files: z.array(FileUse),
  tokens: z.number(),
  cost_usd: Cost,
  /** Unix seconds. */
  started_at: z.number().nullable(),
  wall_seconds: z.number(),
  answer: z.string().nullable(),
  error: z.string().nullable(),
  /** Streamed text of the model call in flight. */
  draft: z.string().optional(),
  thinking: z.string().optional(),
});
export type AgentCard = z.infer<typeof AgentCard>;

export const Turn = z.object({
  run_id: z.string(),
  ts: z.number(),
  user: STORED.user_message,
  /** The install that took the message with no parent. */
  bundle: z.string().nullable(),
  /** Present while a plan waits for approval. */
  proposal: STORED.plan_proposed.optional(),
  parent: z
    .object({
      kind: DecisionKind,
      reason: z.string(),
      reply: z.string().nullable(),
      plan: z.array(PlannedAgent),
      /** Proposed, and left out by the user. */
      dropped: z.array(PlannedAgent).optional(),
    })
    .nullable(),
  agents: z.array(AgentCard),
  reply: z.object({ text: z.string(), source: ReplySource }).nullable(),
  /** Null while the run is active. */
  outcome: RunOutcome.nullable(),
  error: z.string().optional(),
  hint: z.string().optional(),
  model: z.string().nullable(),
  tokens: z.number(),
  cost_usd: Cost,
  wall_seconds: z.number(),
  /** What the parent is doing now, and why it is waiting to try again. */
  phase: z.enum(['decide', 'synthesize']).optional(),
  retry: z.string().optional(),
  /** The merged reply as streamed so far. */
  draft: z.string().optional(),
  /** Present while the private copy is being filled. */
  copying: z.object({ done: z.number(), total: z.number() }).optional(),
  left_out: z.array(LeftOut).optional(),
  /** What the user accepted, rejected and undid between this message and the next. */
  reviews: z.array(STORED.review_decision).optional(),
});
export type Turn = z.infer<typeof Turn>;

export const Session = z.object({
  session_id: z.string(),
  mode: Mode,
  bundle: z.string().nullable(),
  user_id: z.string().nullable(),
  title: z.string(),
  /** A folder, `demo:<name>` or a git URL. Null for a session that can only chat. */
  workspace: z.string().nullable(),
  /** The folder that changes are accepted into. */
  folder: z.string().nullable(),
  /** The scripted demo: no real model takes part. */
  scripted: z.boolean(),
  created_at: z.number(),
});
export type Session = z.infer<typeof Session>;

export const SessionSummary = Session.extend({
  updated_at: z.number(),
  /** The last stored event. */
  seq: z.number(),
  running: z.boolean(),
  /** How many files have changes to review. */
  pending: z.number(),
});
export type SessionSummary = z.infer<typeof SessionSummary>;

export const Transcript = Session.extend({
  /** The last stored event that is folded in. Follow the stream from here. */
  seq: z.number(),
  turns: z.array(Turn),
  tokens: z.number(),
  cost_usd: Cost,
});
export type Transcript = z.infer<typeof Transcript>;
