import type { AgentScope } from '../agent/run-agent.ts';
import type { Install } from '../bundles/installs.ts';
import { requestForBundle } from '../bundles/project.ts';
import { setUpStep, sharedSetUp } from '../bundles/set-up.ts';
import { findSkills } from '../bundles/skills.ts';
import type { Supplies } from '../bundles/spec.ts';
import type { Models } from '../models/model.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Session } from '../protocol/transcript.ts';
import { unmetNeed } from './agent-needs.ts';
import { projectBundlesOf, shelvesOf, type Site } from './agent-sources.ts';
import { isAllowed, unattendedError } from './approvals.ts';
import type { RunSite, RunTools } from './run-tools.ts';
import type { RunWorkspace } from './run-workspace.ts';
import { openSessionSecrets } from './session-secrets.ts';
import type { Settings } from './settings.ts';
import { stock } from './tenant-bundles.ts';
import type { Tenant } from './tenant.ts';

/** The agents that a session can use. */
export interface Roster {
  has: (slug: string) => boolean;
  /** `slug` or `slug@version`. Throws if it cannot be had. */
  get: (name: string) => Install;
  /** Those that the parent is offered, and why each of the others did not load. */
  offer: () => { installs: Install[]; broken: string[] };
}

/** The tenant's installs, and the folder's own bundles. */
export async function rosterOf(site: Site): Promise<Roster> {
  const { tenant } = site;
  await stock(tenant);
  const { has, get, list } = tenant.installs;
  const project = projectBundlesOf(site);
  const own = (name: string): Install | undefined =>
    project.installs.find(({ bundle }) => bundle.manifest.meta.name === name.split('@')[0]);
  return {
    has: (slug) => has(slug) || own(slug) !== undefined,
    get(name) {
      const broken = !has(name) && project.errors.find(({ path }) => path.split(/[\\/]/).at(-1) === name);
      if (broken && !own(name)) throw new PlntError('invalid', broken.error);
      return own(name) ?? get(name);
    },
    offer() {
      const { installs, errors } = list();
      return {
        installs: [...installs.filter(({ enabled }) => enabled), ...project.installs],
        broken: [...errors, ...project.errors].map(({ error }) => error),
      };
    },
  };
}

export interface SupplyOptions {
  session: Session;
  settings: Settings;
  models: Models;
  workspace: RunWorkspace | undefined;
  signal: AbortSignal;
}

/** What a run's agents are equipped from. `close` ends whatever was started for them. */
export function openSupplies(
  tenant: Tenant,
  { session, settings, models, workspace, signal }: SupplyOptions,
): Supplies & { close: () => Promise<void> } {
  const { folder, session_id } = session;
  const { redact, onSecrets } = openSessionSecrets(tenant.store, session_id);
  const site: RunSite = {
    tenant,
    settings,
    folder,
    session_id,
    workspace: session.workspace ?? '',
    copy: workspace?.copy,
    signal,
    onSecrets,
  };
  const admitted = sharedSetUp<void>();
  let skills: ReturnType<typeof findSkills> | undefined;
  let tools: Promise<RunTools> | undefined;

  const awaitsApproval = ({ project, bundle }: Install): boolean =>
    project !== undefined && !isAllowed(tenant.store, settings, site.workspace, requestForBundle(bundle));

  function ask({ bundle }: Install, scope: AgentScope): Promise<void> {
    return setUpStep(scope, 'start_agent', bundle.manifest.meta.name, (approve) =>
      approve(requestForBundle(bundle)).then(() => 'Allowed.'),
    );
  }

  return {
    models,
    builtinTools: workspace?.builtinTools,
    redact,
    readOnly: settings.readOnly,
    roleBudget: settings.roleBudget,
    unmetNeed: (install) =>
      !tenant.host.canAsk && awaitsApproval(install)
        ? unattendedError(requestForBundle(install.bundle))
        : unmetNeed(site, install),
    admit: (install, scope) =>
      admitted(install, scope, async () => (awaitsApproval(install) ? ask(install, scope) : undefined)),
    skills: async () => (await (skills ??= findSkills(shelvesOf(site, 'skills')))).found,
    async extrasOf(install, agent, scope) {
      tools ??= import('./run-tools.ts').then(({ openRunTools }) => openRunTools(site));
      return (await tools).extrasOf(install, agent, scope);
    },
    close: async () => (await tools)?.close(),
  };
}
