import type { Approve } from '../agent/run-calls.ts';
import { PlntError } from '../protocol/errors.ts';
import type { ApprovalAnswer, ApprovalRequest } from '../protocol/approvals.ts';
import type { Emit } from '../protocol/events.ts';
import type { Session } from '../protocol/transcript.ts';
import { newId } from '../store/ids.ts';
import type { TenantStore } from '../store/tenant-store.ts';
import type { Settings } from './settings.ts';

const UNATTENDED: Record<ApprovalRequest['reason'], [cause: string, variable: string]> = {
  unsandboxed: ['There is no working sandbox here', 'PLNT_ALLOW_UNSANDBOXED'],
  network: ['Commands have no network', 'PLNT_ALLOW_NETWORK'],
};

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
    if (settings.allow[request.reason] || store.approvals.has(workspace, request)) return;
    if (!canAsk) {
      const [cause, variable] = UNATTENDED[request.reason];
      const hint = `Go on without it, and tell the user that setting ${variable}=1 allows it.`;
      throw new PlntError(
        'forbidden',
        `${cause}, and nobody can be asked for approval, so the command was not run.`,
        hint,
      );
    }
    const approval_id = newId();
    emit('approval_requested', { ...request, call_id, approval_id });
    const answer = await ask(`${session.session_id}/${approval_id}`, signal);
    emit('approval_answered', { call_id, approval_id, answer });
    signal.throwIfAborted();
    store.audit.add('approval', { session_id: session.session_id, ...request, answer });
    if (answer === 'always') store.approvals.add(workspace, request);
    if (answer === 'deny') {
      throw new PlntError(
        'forbidden',
        'The user did not allow this command.',
        'Go on without it, and say what was not run.',
      );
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
