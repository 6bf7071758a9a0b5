import * as z from 'zod';

export const MAX_AGENTS = 4;

/** The `agent_id` of the parent's own events. No agent may take it. */
export const PARENT_ID = 'parent';

export const PlannedAgent = z.object({
  id: z.string(),
  role: z.string(),
  /** Null for an invented role. */
  bundle: z.string().nullable(),
  intent: z.string(),
  depends_on: z.array(z.string()),
});
export type PlannedAgent = z.infer<typeof PlannedAgent>;

export const DecisionKind = z.enum(['chat', 'clarify', 'agents']);

export const Plan = z.object({
  kind: DecisionKind,
  reason: z.string(),
  reply: z.string().nullish(),
  agents: z.array(PlannedAgent).nullish(),
});
export type Plan = z.infer<typeof Plan>;
