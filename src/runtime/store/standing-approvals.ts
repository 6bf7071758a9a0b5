import type { ApprovalRequest } from '../protocol/approvals.ts';
import type { Sql } from './sqlite.ts';

/** What the user has allowed in a workspace from now on. Only the very same request matches. */
export interface StandingApprovals {
  has: (workspace: string, request: ApprovalRequest) => boolean;
  add: (workspace: string, request: ApprovalRequest) => void;
  remove: (workspace: string, request: ApprovalRequest) => void;
  /** Returns how many there were. */
  clear: () => number;
}

export function openStandingApprovals(sql: Sql): StandingApprovals {
  const keyOf = ({ reason, argv, name, digest }: ApprovalRequest): string =>
    JSON.stringify([reason, argv ?? [name, digest]]);
  return {
    has: (workspace, request) =>
      sql('SELECT 1 FROM standing_approvals WHERE workspace = ? AND request = ?').get(
        workspace,
        keyOf(request),
      ) !== undefined,
    add: (workspace, request) =>
      void sql('INSERT OR IGNORE INTO standing_approvals VALUES (?, ?)').run(workspace, keyOf(request)),
    remove: (workspace, request) =>
      void sql('DELETE FROM standing_approvals WHERE workspace = ? AND request = ?').run(
        workspace,
        keyOf(request),
      ),
    clear: () => sql('DELETE FROM standing_approvals').run().changes,
  };
}
