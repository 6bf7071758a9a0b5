/** Where a tenant's skills, Markdown agents, MCP servers and project bundles come from. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Install } from '../bundles/installs.ts';
import { readProjectBundles } from '../bundles/project.ts';
import type { Shelf } from '../bundles/shelves.ts';
import type { ApprovalRequest } from '../protocol/approvals.ts';
import { PlntError } from '../protocol/errors.ts';
import { LOCAL, PLAYGROUND } from '../store/tenant-records.ts';
import { describeServer, digestOfServer, readServers, type Server } from '../tools/mcp/config.ts';
import type { Variables } from '../tools/mcp/variables.ts';
import { operatorAllows } from './approvals.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

const SHELVES = {
  skills: {
    project: ['.plnt', '.claude', '.github', '.agents'],
    personal: ['.claude', '.copilot', '.agents'],
  },
  agents: { project: ['.claude', '.github'], personal: ['.claude', '.copilot'] },
};

/** A tenant in one workspace, or in none. */
export interface Site {
  tenant: Tenant;
  settings: Settings;
  folder: string | null;
}

const isLocal = ({ store }: Tenant): boolean => store.id === LOCAL;

/** A served tenant gets nothing of the server's user. */
export const ownDirOf = (tenant: Tenant): string => (isLocal(tenant) ? tenant.host.home : tenant.store.dir);

export const serversFileOf = (tenant: Tenant): string => path.join(ownDirOf(tenant), 'mcp.json');

/** The folder whose bundles and servers may be offered. A served tenant cannot approve code for the server. */
function codeFolderOf({ tenant, settings, folder }: Site): string | null {
  if (tenant.store.id === PLAYGROUND) return null;
  return isLocal(tenant) || operatorAllows(settings, 'project_bundle') ? folder : null;
}

/** The user's own come first, so that a project cannot stand in for them. */
export function shelvesOf({ tenant, folder }: Site, kind: keyof typeof SHELVES): Shelf[] {
  if (tenant.store.id === PLAYGROUND) return [];
  const { project, personal } = SHELVES[kind];
  const homes = isLocal(tenant) ? personal.map((name) => path.join(tenant.host.userHome, name)) : [];
  return [
    ...[ownDirOf(tenant), ...homes].map((dir) => ({ dir: path.join(dir, kind) })),
    ...(folder === null
      ? []
      : project.map((name) => ({ dir: path.join(folder, name, kind), project: folder }))),
  ];
}

/** Made on first use. A project's bundle has one for that project, apart from any install of the same name. */
export function dataDirOf({ store }: Tenant, { bundle, project }: Install): string {
  const suffix =
    project === undefined ? '' : `@${createHash('sha256').update(project).digest('hex').slice(0, 16)}`;
  const dir = path.join(store.dir, 'data', bundle.manifest.meta.name + suffix);
  fs.mkdirSync(dir, { recursive: true });
  return fs.realpathSync.native(dir);
}

export function projectBundlesOf(site: Site): ReturnType<typeof readProjectBundles> {
  const folder = codeFolderOf(site);
  return folder === null
    ? { installs: [], errors: [] }
    : readProjectBundles(folder, site.tenant.installs.has);
}

export function serversOf(site: Site): ReturnType<typeof readServers> {
  return readServers(serversFileOf(site.tenant), codeFolderOf(site));
}

export function findServer(site: Site, name: string): Server | PlntError {
  const { servers, errors } = serversOf(site);
  const hint = [
    `Define it in ${serversFileOf(site.tenant)}${codeFolderOf(site) ? " or in the project's .mcp.json" : ''}.`,
    ...(servers.length ? [`There are: ${servers.map((server) => server.name).join(', ')}.`] : []),
    ...errors.map(({ error }) => error),
  ];
  const found = servers.find((server) => server.name === name);
  return found ?? new PlntError('not_found', `There is no MCP server "${name}".`, hint.join(' '));
}

/** How this tenant's user stores a secret. */
export function secretHint(tenant: Tenant, name: string): string {
  if (tenant.host.editor) return `Store ${name} with "plnt: set a secret".`;
  if (tenant.host.served)
    return `Store it in the console, or with PUT /v1/tenants/${tenant.store.id}/secrets/${name}.`;
  return `Store it with: plnt secrets set ${name}${isLocal(tenant) ? '' : ` --tenant ${tenant.store.id}`}`;
}

export function variablesOf({ tenant, settings, folder }: Site): Variables {
  const [userHome, env] = isLocal(tenant) ? [tenant.host.userHome, settings.env] : [tenant.store.dir, {}];
  return {
    folder,
    userHome,
    env,
    secret: tenant.store.secrets.get,
    secretHint: (name) => secretHint(tenant, name),
  };
}

export function requestForServer(server: Server, { folder }: Site): ApprovalRequest & { digest: string } {
  const digest = digestOfServer(server, folder);
  return { reason: 'project_server', name: server.name, digest, detail: describeServer(server) };
}
