import * as z from 'zod';
import { ApprovalRequest } from './approvals.ts';
import type { Signature } from './rpc.ts';

/** One run of the project's test command on what the user would have after accepting. */
export const Check = z.object({
  command: z.string(),
  outcome: z.enum(['passed', 'failed', 'timed_out', 'stopped']),
  exit_code: z.number().nullable(),
  wall_seconds: z.number(),
  /** Its start and its end, if it is long. */
  output: z.string(),
  /** How the place where it ran differs from the user's own terminal, which may be why it failed. */
  notes: z.array(z.string()),
  /** Accepting would now give other files than those that it ran on. */
  stale: z.boolean(),
});
export type Check = z.infer<typeof Check>;

export const CheckProgress = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('command'), command: z.string() }),
  /** To be answered with `answer_approval`. */
  z.object({ kind: z.literal('approval'), approval_id: z.string(), request: ApprovalRequest }),
  z.object({ kind: z.literal('copying'), done: z.number(), total: z.number() }),
  z.object({ kind: z.literal('output'), text: z.string() }),
]);
export type CheckProgress = z.infer<typeof CheckProgress>;

/** The checks of the session on show, as the editor's views have them. */
export interface CheckState {
  /** `blocked`: they could not be run. */
  status: 'none' | 'running' | 'passed' | 'failed' | 'stale' | 'blocked';
  /** One line on the result, the progress or the obstacle. */
  detail: string;
  /** The last lines. */
  output: string;
}

/** What the extension does for the changes bar. */
export interface CheckActions {
  /** Sends the state at once and after each change. */
  watch_checks: Signature<Record<string, never>, void, CheckState>;
  checks: Signature<{ action: 'run' | 'stop' | 'fix' | 'output' }, void>;
}
