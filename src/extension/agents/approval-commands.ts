import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import type { ApprovalRequest } from '../../runtime/protocol/approvals.ts';
import { confirm } from '../notices.ts';
import { type AgentParts, choose } from './asking.ts';

/** `request` is what the user was shown. The runtime refuses it if the content has changed since. */
export async function setApproval(
  { call, overview }: AgentParts,
  request: ApprovalRequest,
  approved: boolean,
): Promise<void> {
  const workspace = overview.workspace();
  if (workspace) await call('set_approval', { workspace, request, approved });
}

/** Approves one of the project's own agents or servers, or withdraws that. */
export async function switchApproval(parts: AgentParts, approved: boolean, name?: string): Promise<void> {
  const { project_bundles, servers } = await parts.overview.load();
  const item = await choose(
    [...project_bundles, ...servers.map((server) => ({ ...server, description: server.target }))].filter(
      ({ approval }) => approval?.approved === !approved,
    ),
    name,
    approved ? 'Approve an agent or MCP server of this project' : 'Withdraw an approval',
    `Nothing of this project ${approved ? 'waits for approval' : 'is approved'}.`,
  );
  if (!item?.approval) return;
  const { request } = item.approval;
  const { subject, risk } = describeApproval(request);
  if (approved && !(await confirm('Approve this until it changes?', `${subject}\n\n${risk}`, 'Approve')))
    return;
  await setApproval(parts, request, approved);
}
