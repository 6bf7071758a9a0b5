import * as z from 'zod';

export const ApprovalRequest = z.object({
  /** `unsandboxed`: no sandbox works here. `network`: the command asks for the network. */
  reason: z.enum(['unsandboxed', 'network']),
  argv: z.array(z.string()),
});
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;

export const ApprovalAnswer = z.enum(['allow', 'always', 'deny']);
export type ApprovalAnswer = z.infer<typeof ApprovalAnswer>;
