import * as z from 'zod';

export const ApprovalRequest = z.object({
  /**
   * - `unsandboxed`, `network`: a command, where no sandbox works or with the network.
   * - `unsandboxed_tools`: a bundle's own tools, where no sandbox works.
   * - `mcp_tool`: one call of an MCP server's tool.
   * - `project_bundle`, `project_server`: an agent or an MCP server that the workspace itself defines.
   */
  reason: z.enum([
    'unsandboxed',
    'network',
    'unsandboxed_tools',
    'mcp_tool',
    'project_bundle',
    'project_server',
  ]),
  /** Of a command. */
  argv: z.array(z.string()).optional(),
  /** Of a bundle, a server or `server/tool`. */
  name: z.string().optional(),
  /** Of the bundle's or the server's content. An approval does not outlast it. */
  digest: z.string().optional(),
  /** What the user needs to see to decide, in lines. No part of what is remembered. */
  detail: z.string().optional(),
});
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;

export const ApprovalAnswer = z.enum(['allow', 'always', 'deny']);
export type ApprovalAnswer = z.infer<typeof ApprovalAnswer>;
