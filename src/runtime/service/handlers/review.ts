import type { ReviewResult } from '../../protocol/changes.ts';
import { PlntError } from '../../protocol/errors.ts';
import type { Session } from '../../protocol/transcript.ts';
import { openChangeStore } from '../../store/change-store.ts';
import { openReview, type Review } from '../../workspace/changes/review.ts';
import { findRepository } from '../../workspace/copy/repository.ts';
import { relativeTo } from '../../workspace/paths.ts';
import { workspaceKind } from '../../workspace/source.ts';
import { folderOf } from '../run-workspace.ts';
import type { Tenant } from '../tenant.ts';
import type { TenantHandlers } from './handler.ts';

export async function reviewOf({ host, store }: Tenant, session_id: string): Promise<Review> {
  const { folder } = store.sessions.get(session_id);
  if (folder === null) throw new PlntError('conflict', 'This session has no workspace, and so no changes.');
  return openReview(openChangeStore(store.db, session_id), await folderOf(host, folder), host.owner);
}

async function decide(
  tenant: Tenant,
  session_id: string,
  act: (review: Review) => ReviewResult | Promise<ReviewResult>,
): Promise<ReviewResult> {
  const result = await act(await reviewOf(tenant, session_id));
  const { action, files } = result;
  if (files.length) {
    tenant.hub.publish({
      session_id,
      run_id: '',
      agent_id: '',
      kind: 'review_decision',
      payload: { action, files },
    });
    tenant.store.audit.add(action, { session_id, files: files.length });
  }
  return result;
}

/** The agents that a plan gave this one's work to, and that went on to change files. */
function dependentsOf({ hub }: Tenant, session_id: string, agent: string): string[] {
  return hub
    .transcript(session_id)
    .turns.flatMap((turn) => turn.agents)
    .filter(({ depends_on, files }) => depends_on.includes(agent) && files.some(({ op }) => op !== 'read'))
    .map(({ id }) => id);
}

/** In a subfolder of a repository, `git apply` silently skips every path that does not start at the repository's top. */
function patchPrefixOf({ workspace, folder }: Session): string {
  // A demo lies in PLNT_HOME, and so is no part of a repository around that.
  const repository = folder && workspaceKind(workspace ?? '') === 'folder' && findRepository(folder);
  const inside = repository && relativeTo(repository.root, folder);
  return inside ? `${inside}/` : '';
}

export const reviewHandlers = {
  async changes(tenant, { session_id }) {
    if (tenant.store.sessions.get(session_id).folder === null) return { files: [], undo: null };
    return (await reviewOf(tenant, session_id)).changes();
  },

  sides: async (tenant, { session_id, path }) => (await reviewOf(tenant, session_id)).sides(path),

  async patch(tenant, { session_id }) {
    const review = await reviewOf(tenant, session_id);
    return { base64: review.patch(patchPrefixOf(tenant.store.sessions.get(session_id))).toString('base64') };
  },

  apply(tenant, { session_id, ...selection }) {
    if (workspaceKind(tenant.store.sessions.get(session_id).workspace ?? '') === 'git') {
      const hint = `Take them as a patch: plnt diff ${session_id} | git apply`;
      throw new PlntError(
        'conflict',
        'This session works on a git URL, so there is no folder to apply changes to.',
        hint,
      );
    }
    return decide(tenant, session_id, (review) => review.apply(selection));
  },

  async reject(tenant, { session_id, dry_run, ...selection }) {
    const result = dry_run
      ? await (await reviewOf(tenant, session_id)).reject(selection, { dry_run })
      : await decide(tenant, session_id, (review) => review.reject(selection, {}));
    if (selection.agent === undefined) return result;
    const built_on_by = new Set([
      ...result.built_on_by,
      ...dependentsOf(tenant, session_id, selection.agent),
    ]);
    return { ...result, built_on_by: [...built_on_by] };
  },

  undo: (tenant, { session_id, ...options }) => decide(tenant, session_id, (review) => review.undo(options)),

  resolve_conflict: (tenant, { session_id, ...resolution }) =>
    decide(tenant, session_id, (review) => review.resolveConflict(resolution)),

  check: async (tenant, input, context) => (await import('../checks.ts')).runCheck(tenant, input, context),

  last_check: async (tenant, { session_id }) => ({
    check: await (await import('../checks.ts')).lastCheck(tenant, session_id),
  }),
} satisfies Partial<TenantHandlers>;
