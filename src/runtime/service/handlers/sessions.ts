import fs from 'node:fs';
import path from 'node:path';
import { PlntError } from '../../protocol/errors.ts';
import { titleOf } from '../../protocol/fold.ts';
import type { SessionSummary } from '../../protocol/transcript.ts';
import { countPendingFiles } from '../../store/change-store.ts';
import { newId } from '../../store/ids.ts';
import { busyError, type StoredSession } from '../../store/sessions.ts';
import { removeCopy } from '../../workspace/copy/open-copy.ts';
import type { CallContext } from '../host.ts';
import { rosterOf } from '../run-supplies.ts';
import { workDirOf } from '../run-workspace.ts';
import { allowsRoles, sendMessage } from '../send-message.ts';
import { openSource, sourceDirOf } from '../session-source.ts';
import type { Settings } from '../settings.ts';
import { modelChoiceOf } from '../tenant-models.ts';
import type { Tenant } from '../tenant.ts';
import type { TenantHandlers } from './handler.ts';

const DEFAULT_LIMIT = 100;

function summarize({ store, runs }: Tenant, session: StoredSession): SessionSummary {
  const { session_id } = session;
  const running = runs.isRunning(session_id);
  return {
    ...session,
    running,
    seq: store.events.lastSeq(session_id),
    pending: countPendingFiles(store.db, session_id),
  };
}

/** The slug that takes a session's messages, or null for the parent. The folder may bring agents of its own. */
async function chooseAgent(
  tenant: Tenant,
  settings: Settings,
  folder: string | null,
  bundle: string | null,
): Promise<string | null> {
  const roster = await rosterOf({ tenant, settings, folder });
  if (bundle) return roster.get(bundle).bundle.manifest.meta.name;
  if (allowsRoles(tenant, settings) || roster.offer().installs.length) return null;
  const hint = 'Install an agent, or set PLNT_PARENT_DYNAMIC_ROLES=1 to let the parent invent roles.';
  throw new PlntError('conflict', 'Nothing could answer: no agent is installed and enabled.', hint);
}

async function addSession(
  tenant: Tenant,
  settings: Settings,
  fields: Pick<StoredSession, 'bundle' | 'user_id' | 'workspace' | 'scripted'>,
  context: CallContext,
): Promise<StoredSession> {
  const { store } = tenant;
  const session_id = newId();
  const source =
    fields.workspace === null
      ? undefined
      : await openSource(tenant, session_id, fields.workspace, settings, context);
  const folder = source?.folder ?? null;
  try {
    const bundle = fields.scripted ? null : await chooseAgent(tenant, settings, folder, fields.bundle);
    store.sessions.add(
      { ...fields, session_id, bundle, workspace: source?.workspace ?? null, folder },
      source?.kind === 'folder' && context.caller?.role === 'tenant',
    );
  } catch (error) {
    await fs.promises.rm(sourceDirOf(tenant, session_id), { recursive: true, force: true });
    throw error;
  }
  return store.sessions.get(session_id);
}

export const sessionHandlers = {
  async create_session(tenant, { bundle = null, workspace = null, user_id = null }, context) {
    const settings = await tenant.host.settings();
    await modelChoiceOf(tenant, settings);
    const { session_id } = await addSession(
      tenant,
      settings,
      { bundle, user_id, workspace, scripted: false },
      context,
    );
    return { session_id };
  },

  async play_demo(tenant, _input, context) {
    const { DEMO_MESSAGE, DEMO_WORKSPACE, scriptedModels } = await import('../demo/scripted-models.ts');
    const settings = await tenant.host.settings();
    const fields = { bundle: null, user_id: null, workspace: DEMO_WORKSPACE, scripted: true };
    const session = await addSession(tenant, settings, fields, context);
    const models = scriptedModels({ paceMs: tenant.host.demoPaceMs });
    // The demo touches only its own project, so read-only mode has nothing to protect.
    await sendMessage(tenant, session, { ...settings, readOnly: false }, { text: DEMO_MESSAGE, models });
    return { session_id: session.session_id };
  },

  list_sessions(tenant, { limit = DEFAULT_LIMIT, workspace, query }) {
    // Sessions are stored under the folder's real path.
    const real =
      workspace &&
      path.isAbsolute(workspace) &&
      fs.existsSync(workspace) &&
      fs.realpathSync.native(workspace);
    return {
      sessions: tenant.store.sessions
        .list(limit, real || workspace, query)
        .map((session) => summarize(tenant, session)),
    };
  },

  get_session: (tenant, { session_id }) => summarize(tenant, tenant.store.sessions.get(session_id)),

  async delete_session(tenant, { session_id }) {
    const { store, runs } = tenant;
    store.sessions.get(session_id);
    runs.isRunning(session_id);
    store.exclusive(() => {
      if (store.sessions.activeRun(session_id)) throw busyError();
      store.sessions.remove(session_id);
    });
    store.audit.add('session_deleted', { session_id });
    await removeCopy(workDirOf(tenant), session_id, tenant.host.owner);
    await fs.promises.rm(sourceDirOf(tenant, session_id), { recursive: true, force: true, maxRetries: 5 });
    return {};
  },

  rename_session(tenant, { session_id, title }) {
    tenant.store.sessions.rename(session_id, titleOf(title));
    return summarize(tenant, tenant.store.sessions.get(session_id));
  },
} satisfies Partial<TenantHandlers>;
