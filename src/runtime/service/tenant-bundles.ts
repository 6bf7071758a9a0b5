import path from 'node:path';
import { type Catalog, readCatalog } from '../bundles/catalog.ts';
import type { BundleError } from '../protocol/bundles.ts';
import { LOCAL } from '../store/tenant-store.ts';
import type { Host } from './host.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

const stocked = new WeakMap<Tenant, Promise<BundleError[]>>();

const shippedDir = ({ root }: Host): string => path.join(root, 'bundles');

export function catalogOf(host: Host, { bundlePath }: Settings): Catalog {
  return readCatalog([...bundlePath.map((dir) => path.resolve(host.cwd, dir)), shippedDir(host)]);
}

/** Gives `local` the shipped bundles, once a process. Returns those that could not be installed. */
export async function stock(tenant: Tenant): Promise<BundleError[]> {
  if (tenant.store.id !== LOCAL) return [];
  if (!stocked.has(tenant)) {
    stocked.set(tenant, tenant.installs.keepShipped(readCatalog([shippedDir(tenant.host)]).bundles));
  }
  const errors = (await stocked.get(tenant)) ?? [];
  if (errors.length) stocked.delete(tenant);
  return errors;
}
