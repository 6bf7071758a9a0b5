import type { Install } from '../bundles/installs.ts';
import { connectModels } from '../models/connect.ts';
import type { Models } from '../models/model.ts';
import { runAgentMode } from '../parent/agent-mode.ts';
import { runParentMode, runRetry } from '../parent/parent-mode.ts';
import type { Retry } from '../parent/retry.ts';
import type { Run } from '../parent/run.ts';
import { nameOf } from '../protocol/attachment-facts.ts';
import type { Attachment } from '../protocol/attachments.ts';
import { PlntError } from '../protocol/errors.ts';
import type { RuntimeApi } from '../protocol/operations.ts';
import type { Session } from '../protocol/transcript.ts';
import { LOCAL } from '../store/tenant-records.ts';
import type { Caller } from './host.ts';
import { openSupplies, rosterOf } from './run-supplies.ts';
import { openRunWorkspace } from './run-workspace.ts';
import { withoutSecrets } from './secret-excerpts.ts';
import type { Settings } from './settings.ts';
import { modelChoiceOf } from './tenant-models.ts';
import type { Tenant } from './tenant.ts';

export interface Message extends Omit<RuntimeApi['send_message']['input'], 'session_id'> {
  /** Takes up the plan of the run `run_id` again. */
  retry?: Retry & { run_id: string };
  caller?: Caller;
  /** Stands in for the tenant's model. */
  models?: Models;
}

export function allowsRoles({ host }: Tenant, settings: Settings): boolean {
  return settings.dynamicRoles ?? host.dynamicRoles;
}

const attachmentsName = (run_id: string): string => `attachments:${run_id}`;

/** What was attached to a run's message. It is kept beside the log, which has only its names. */
export function attachmentsOf({ store }: Tenant, session_id: string, run_id: string): Attachment[] {
  return (store.memory(session_id, attachmentsName(run_id)).load()?.messages ?? []) as Attachment[];
}

function checkRoom({ host, runs }: Tenant, { maxRuns }: Settings): void {
  const full = (count: number, whose: string, variable: string): PlntError =>
    new PlntError(
      'limit',
      `${whose} has ${count} runs going, which is the most.`,
      `Try again when one ends, or raise ${variable}.`,
    );
  if (runs.count() >= maxRuns.tenant)
    throw full(maxRuns.tenant, host.served ? 'This tenant' : 'plnt', 'PLNT_MAX_TENANT_RUNS');
  if (host.tenants.runCount() >= maxRuns.all) throw full(maxRuns.all, 'The server', 'PLNT_MAX_RUNS');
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
  const { attachments = [], retry } = message;
  const models =
    message.models ?? connectModels(await modelChoiceOf(tenant, settings), { editor: host.editor });
  const roster = await rosterOf({ tenant, settings, folder: session.folder });
  const [command = '', slug = ''] = /^\s*\/([a-z0-9-]+)(\s+|$)/.exec(message.text) ?? [];
  const named = slug !== '' && roster.has(slug);
  const text = (named && message.text.slice(command.length)) || message.text;
  const chosen = named ? slug : (message.bundle ?? session.bundle);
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

  const said = retry
    ? { text: `Retry ${retry.again[0]}`, retry_of: retry.run_id }
    : { text: message.text, attachments: attachments.length ? attachments.map(nameOf) : undefined };

  checkRoom(tenant, settings);
  const started = runs.start(session_id, said, opening, async (context) => {
    const { run_id, signal, controls, emitAs, memoryOf } = context;
    if (said.attachments) memoryOf(attachmentsName(run_id)).replace('', attachments);
    const workspace = await openRunWorkspace(tenant, session, settings, context, message.caller);
    const supplies = openSupplies(tenant, { session, settings, models, workspace, signal });
    try {
      const run: Run = {
        text,
        attachments: await withoutSecrets(attachments, workspace?.copy),
        rulesFor: workspace?.rulesFor,
        controls,
        earlier: hub.transcript(session_id).turns.slice(0, -1),
        workspace: workspace?.state ?? null,
        supplies,
        signal,
        meter: { max_usd: settings.runMaxUsd, spent_usd: 0, edits: 0 },
        emitAs: (agent) => workspace?.watching(emitAs(agent)) ?? emitAs(agent),
        approveAs: (agent) => approvals.approver(session, settings, emitAs(agent)),
        memoryOf,
      };
      if (install) return await runAgentMode(run, install, meta?.name === session.bundle);
      const tenantName = store.id === LOCAL ? null : store.id;
      const team = { tenant: tenantName, ...roster.offer(), dynamicRoles, concurrency: settings.concurrency };
      return await (retry
        ? runRetry(run, team, retry)
        : runParentMode(run, team, message.approve_plan ?? false));
    } finally {
      await supplies.close().catch(host.log);
      await workspace?.close().catch(host.log);
    }
  });
  tenant.watch();
  return started;
}
