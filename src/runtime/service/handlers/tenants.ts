import fs from 'node:fs';
import { PlntError } from '../../protocol/errors.ts';
import { isBuiltIn, newKey, noTenantError, sha256 } from '../../store/tenant-records.ts';
import type { Host } from '../host.ts';
import { absolutePathOf, demosOf } from '../session-source.ts';
import { stock } from '../tenant-bundles.ts';
import type { TenantHandlers } from './handler.ts';

/** Roots are kept as real paths, so that a link that is changed later cannot move one. */
function realRoots(host: Host, roots: string[] | undefined): string[] | undefined {
  const real = roots?.map((root) => {
    const folder = absolutePathOf(host, root);
    if (fs.existsSync(folder) && fs.statSync(folder).isDirectory()) return fs.realpathSync.native(folder);
    throw new PlntError('invalid', `workspace_roots: ${folder} is not a folder on this machine.`);
  });
  return real && [...new Set(real)];
}

function checkNotBuiltIn(id: string): void {
  if (isBuiltIn(id))
    throw new PlntError(
      'conflict',
      `"${id}" is one of plnt's own tenants, which have no key.`,
      'Use another id.',
    );
}

export const tenantHandlers = {
  async create_tenant({ host }, { id, name, workspace_roots }) {
    checkNotBuiltIn(id);
    const api_key = newKey(id);
    const fields = {
      name,
      workspace_roots: realRoots(host, workspace_roots),
      api_key_sha256: sha256(api_key),
    };
    const tenant = host.records.add(id, fields);
    if (!tenant) throw new PlntError('conflict', `The tenant "${id}" exists already.`);
    await host.tenants.use(id, ({ store }) =>
      store.audit.add('tenant_created', { workspace_roots: tenant.workspace_roots }),
    );
    return { tenant, api_key };
  },

  list_tenants: ({ host }) => ({ tenants: host.records.list() }),

  async get_tenant(tenant) {
    const { host, store, runs, installs } = tenant;
    await stock(tenant);
    const info = host.records.find(store.id);
    if (!info) throw noTenantError(store.id);
    const running = store.sessions.activeRuns().filter((run) => runs.isRunning(run.session_id)).length;
    return { ...info, installs: installs.list().installs.length, sessions: store.sessions.count(), running };
  },

  list_workspaces({ host, store }) {
    const roots = host.records.find(store.id)?.workspace_roots ?? [];
    return { workspaces: [...new Set([...(host.served ? [] : [host.cwd]), ...roots, ...demosOf(host)])] };
  },

  update_tenant({ host, store }, { name, workspace_roots }) {
    const fields = { name, workspace_roots: realRoots(host, workspace_roots) };
    const info = store.exclusive(() => host.records.update(store.id, fields));
    store.audit.add('tenant_updated', fields);
    return info;
  },

  async delete_tenant({ host, id }) {
    await host.tenants.remove(id);
    return {};
  },

  replace_key({ host, store }) {
    checkNotBuiltIn(store.id);
    const api_key = newKey(store.id);
    const tenant = store.exclusive(() => host.records.update(store.id, { api_key_sha256: sha256(api_key) }));
    store.audit.add('key_replaced', {});
    return { tenant, api_key };
  },
} satisfies Partial<TenantHandlers>;
