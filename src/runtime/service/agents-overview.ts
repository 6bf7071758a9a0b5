import fs from 'node:fs';
import { findAgentFiles } from '../bundles/agent-files.ts';
import { type Bundle, summarizeBundle } from '../bundles/bundle.ts';
import { type Install, summarizeInstall } from '../bundles/installs.ts';
import { compareVersions } from '../bundles/manifest.ts';
import { requestForBundle } from '../bundles/project.ts';
import { checkSchemas, completeConfig } from '../bundles/schemas.ts';
import { findSkills } from '../bundles/skills.ts';
import type { ApprovalRequest } from '../protocol/approvals.ts';
import type { AgentsOverview, ProjectApproval } from '../protocol/bundles.ts';
import { explain } from '../protocol/errors.ts';
import { faultAt } from '../tools/authored.ts';
import { type Server, targetOf } from '../tools/mcp/config.ts';
import { resolveServer } from '../tools/mcp/variables.ts';
import { missingSecrets, unmetNeed } from './agent-needs.ts';
import {
  ownDirOf,
  projectBundlesOf,
  requestForServer,
  serversFileOf,
  serversOf,
  shelvesOf,
  type Site,
  variablesOf,
} from './agent-sources.ts';
import { isAllowed } from './approvals.ts';
import { readSource, soundCatalog, stock } from './tenant-bundles.ts';

/** What an install's source, or else the catalog, holds now, if that is newer or different. */
export async function successorOf(install: Install, catalog: readonly Bundle[]): Promise<Bundle | undefined> {
  const { name, version } = install.bundle.manifest.meta;
  const { source } = install;
  const offered =
    source === null ? catalog : fs.existsSync(source) ? [(await readSource(source)).bundle] : [];
  return offered.find(
    ({ manifest: { meta }, digest }) =>
      meta.name === name && digest !== install.digest && compareVersions(meta.version, version) >= 0,
  );
}

export async function overviewOf(site: Site): Promise<AgentsOverview> {
  const { tenant, settings, folder } = site;
  const unstocked = await stock(tenant);
  const listed = tenant.installs.list();
  const catalog = await soundCatalog(tenant.host, settings);
  const project = projectBundlesOf(site);
  const files = await findAgentFiles(shelvesOf(site, 'agents'));
  const skills = await findSkills(shelvesOf(site, 'skills'));
  const defined = serversOf(site);
  const errors = [
    ...unstocked,
    ...[listed, catalog, project, files, skills, defined].flatMap((part) => part.errors),
  ];
  const report = (path: string) => (error: unknown) => void errors.push(faultAt(path, error));

  const readiness = (install: Install): { missing_secrets: string[]; unavailable: string | null } => {
    const need = unmetNeed(site, install);
    return { missing_secrets: missingSecrets(site, install), unavailable: need ? explain(need) : null };
  };
  const approvalOf = (request: ApprovalRequest): ProjectApproval => ({
    approved: isAllowed(tenant.store, settings, folder ?? '', request),
    request,
  });

  const installs: AgentsOverview['installs'] = [];
  for (const install of listed.installs) {
    const { source } = install;
    const next = await successorOf(install, catalog.bundles).catch(report(source ?? ''));
    installs.push({
      ...summarizeInstall(install),
      ...readiness(install),
      source,
      upgrade: next?.manifest.meta.version ?? null,
    });
  }

  const project_bundles: AgentsOverview['project_bundles'] = [];
  for (const install of project.installs) {
    const { bundle } = install;
    const sound = await checkSchemas(bundle)
      .then(() => completeConfig(bundle, {}))
      .catch(report(bundle.dir));
    const approval = approvalOf(requestForBundle(bundle));
    if (sound)
      project_bundles.push({ ...summarizeBundle(bundle), ...readiness(install), path: bundle.dir, approval });
  }

  function describe(server: Server): AgentsOverview['servers'][number] {
    const { name, origin } = server;
    const { wanted, missing, problem } = resolveServer(server, variablesOf(site));
    const users = [...listed.installs, ...project.installs].filter(({ bundle, servers }) =>
      [...bundle.manifest.mcp.servers, ...servers].includes(name),
    );
    return {
      name,
      origin,
      path: server.file,
      line: server.line,
      transport: server.type,
      target: targetOf(server),
      required_secrets: wanted,
      missing_secrets: missing,
      unavailable: problem ? explain(problem) : null,
      agents: users.map(({ bundle }) => bundle.manifest.meta.name),
      approval: origin === 'project' ? approvalOf(requestForServer(server, site)) : null,
    };
  }

  const { has } = tenant.installs;
  return {
    installs,
    broken_installs: listed.altered,
    catalog: catalog.bundles.map((bundle) => ({
      ...summarizeBundle(bundle),
      path: bundle.dir,
      installed: has(bundle.manifest.meta.name),
    })),
    project_bundles,
    agent_files: files.found.map((file) => ({
      ...file,
      installed: installs.some(({ source }) => source === file.path),
    })),
    servers: defined.servers.map(describe),
    skills: skills.found.map(({ name, description, origin, path }) => ({ name, description, origin, path })),
    secrets: tenant.store.secrets.names(),
    home: ownDirOf(tenant),
    servers_file: serversFileOf(tenant),
    errors,
  };
}
