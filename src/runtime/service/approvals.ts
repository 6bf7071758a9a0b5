import type { Approve } from '../agent/run-calls.ts';
import { PlntError } from '../protocol/errors.ts';
import type { ApprovalAnswer, ApprovalRequest } from '../protocol/approvals.ts';
import type { Emit } from '../protocol/events.ts';
import type { Session } from '../protocol/transcript.ts';
import { newId } from '../store/ids.ts';
import type { TenantStore } from '../store/tenant-store.ts';
import { flagOf, type Settings } from './settings.ts';

type Reason = ApprovalRequest['reason'];

const NO_SANDBOX = 'There is no working sandbox here';

/** Why each needs approval, what it is about, and the variable with which the operator gives it in advance. */
const UNATTENDED: Record<Reason, [cause: string, subject: string, variable: string]> = {
  unsandboxed: [NO_SANDBOX, 'command', 'PLNT_ALLOW_UNSANDBOXED'],
  network: ['Commands have no network', 'command', 'PLNT_ALLOW_NETWORK'],
  unsandboxed_tools: [NO_SANDBOX, "bundle's code", 'PLNT_ALLOW_UNSANDBOXED'],
  mcp_tool: ['MCP tools act outside the private copy', 'call', 'PLNT_ALLOW_MCP'],
  project_bundle: ['This agent comes with the project', 'agent', 'PLNT_ALLOW_PROJECT_CODE'],
  project_server: ['This MCP server comes with the project', 'server', 'PLNT_ALLOW_PROJECT_CODE'],
};

export function operatorAllows({ env }: Settings, reason: Reason): boolean {
  return flagOf(env, UNATTENDED[reason][2]) ?? false;
}

/** Whether a request needs no asking. */
export function isAllowed(
  store: TenantStore,
  settings: Settings,
  workspace: string,
  request: ApprovalRequest,
): boolean {
  return operatorAllows(settings, request.reason) || store.approvals.has(workspace, request);
}

/** The refusal for when nobody is there to ask. */
export function unattendedError({ reason, name }: ApprovalRequest): PlntError {
  const [cause, subject, variable] = UNATTENDED[reason];
  const hint = reason.startsWith('project_')
    ? `Approve it with "plnt approve ${name}", or set ${variable}=1.`
    : reason === 'unsandboxed_tools'
      ? `Set ${variable}=1 to allow it.`
      : `Go on without it, and tell the user that setting ${variable}=1 allows it.`;
  return new PlntError(
    'forbidden',
    `${cause}, and nobody can be asked for approval, so the ${subject} was not run.`,
    hint,
  );
}

export interface Approvals {
  /** How one agent of a session gets the user's leave. */
  approver: (session: Session, settings: Settings, emit: Emit) => Approve;
  answer: (session_id: string, approval_id: string, answer: ApprovalAnswer) => void;
}

/** `canAsk` is false when no person is there to answer. */
export function createApprovals(store: TenantStore, canAsk: boolean): Approvals {
  const open = new Map<string, (answer: ApprovalAnswer) => void>();

  function ask(key: string, signal: AbortSignal): Promise<ApprovalAnswer> {
    return new Promise((resolve) => {
      const settle = (answer: ApprovalAnswer): void => {
        open.delete(key);
        signal.removeEventListener('abort', deny);
        resolve(answer);
      };
      const deny = (): void => settle('deny');
      open.set(key, settle);
      signal.addEventListener('abort', deny);
    });
  }

  const approver: Approvals['approver'] = (session, settings, emit) => async (request, call_id, signal) => {
    signal.throwIfAborted();
    const workspace = session.workspace ?? '';
    if (isAllowed(store, settings, workspace, request)) return;
    if (!canAsk) throw unattendedError(request);
    const approval_id = newId();
    emit('approval_requested', { ...request, call_id, approval_id });
    const answer = await ask(`${session.session_id}/${approval_id}`, signal);
    emit('approval_answered', { call_id, approval_id, answer });
    signal.throwIfAborted();
    store.audit.add('approval', { session_id: session.session_id, ...request, detail: undefined, answer });
    if (answer === 'always') store.approvals.add(workspace, request);
    if (answer === 'deny') {
      const isCall = request.argv !== undefined || request.reason === 'mcp_tool';
      const hint = isCall ? 'Go on without it, and say what was not run.' : undefined;
      throw new PlntError('forbidden', `The user did not allow this ${UNATTENDED[request.reason][1]}.`, hint);
    }
  };

  function answer(session_id: string, approval_id: string, given: ApprovalAnswer): void {
    const settle = open.get(`${session_id}/${approval_id}`);
    if (!settle) {
      const hint = 'If the run was started in another window or terminal, answer there.';
      throw new PlntError('not_found', 'That request is not waiting for an answer here.', hint);
    }
    settle(given);
  }

  return { approver, answer };
}
