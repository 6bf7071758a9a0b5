import type { Install } from '../bundles/installs.ts';
import { connectModels } from '../models/connect.ts';
import type { Models } from '../models/model.ts';
import { runAgentMode, runParentMode } from '../parent/modes.ts';
import type { Run } from '../parent/run.ts';
import type { RuntimeApi } from '../protocol/operations.ts';
import type { Session } from '../protocol/transcript.ts';
import { LOCAL } from '../store/tenant-store.ts';
import { openSupplies, rosterOf } from './run-supplies.ts';
import { openRunWorkspace } from './run-workspace.ts';
import type { Settings } from './settings.ts';
import { modelChoiceOf } from './tenant-models.ts';
import type { Tenant } from './tenant.ts';

export interface Message {
  text: string;
  /** The install that takes this message in place of the session's own way. */
  bundle?: string;
  /** Stands in for the tenant's model. */
  models?: Models;
}

export function allowsRoles({ host }: Tenant, settings: Settings): boolean {
  return settings.dynamicRoles ?? host.dynamicRoles;
}

/** Starts a run. What can be known to fail is thrown here, before the message is stored. */
export async function sendMessage(
  tenant: Tenant,
  session: Session,
  settings: Settings,
  message: Message,
): Promise<RuntimeApi['send_message']['output']> {
  const { host, store, hub, runs, approvals } = tenant;
  const { session_id } = session;
  const { text } = message;
  const models = message.models ?? connectModels(modelChoiceOf(tenant, settings), { editor: host.editor });
  const roster = await rosterOf(tenant, session.folder);
  const chosen = message.bundle ?? session.bundle;
  const install: Install | undefined = chosen === null ? undefined : roster.get(chosen);
  const meta = install?.bundle.manifest.meta;
  const dynamicRoles = !install && allowsRoles(tenant, settings);
  const opening = {
    mode: install ? 'agent' : 'parent',
    bundle: meta?.name ?? null,
    version: meta?.version ?? null,
    workspace: session.workspace,
    read_only: settings.readOnly,
    dynamic_roles: dynamicRoles,
    model: models.agent.name,
  } as const;

  const started = runs.start(session_id, text, opening, async ({ signal, emitAs }) => {
    const workspace = await openRunWorkspace(tenant, session, settings, emitAs(''), signal);
    const supplies = openSupplies(tenant, { session, settings, models, workspace, signal });
    try {
      const run: Run = {
        text,
        earlier: hub.transcript(session_id).turns.slice(0, -1),
        workspace: workspace?.state ?? null,
        supplies,
        signal,
        meter: { max_usd: settings.runMaxUsd, spent_usd: 0, edits: 0 },
        emitAs: (agent) => workspace?.watching(emitAs(agent)) ?? emitAs(agent),
        approveAs: (agent) => approvals.approver(session, settings, emitAs(agent)),
        memoryOf: (name) => store.memory(session_id, name),
      };
      if (install) return await runAgentMode(run, install, meta?.name === session.bundle);
      return await runParentMode(run, {
        tenant: store.id === LOCAL ? null : store.id,
        ...roster.offer(),
        dynamicRoles,
        concurrency: settings.concurrency,
      });
    } finally {
      await supplies.close().catch(host.log);
      await workspace?.close().catch(host.log);
    }
  });
  tenant.watch();
  return started;
}
