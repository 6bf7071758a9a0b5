import fs from 'node:fs';
import path from 'node:path';
import { isAgentFile, readAgentFile } from '../bundles/agent-files.ts';
import { type Bundle, readBundle } from '../bundles/bundle.ts';
import { type Catalog, isBundleFolder, readCatalog } from '../bundles/catalog.ts';
import type { InstallOptions } from '../bundles/installs.ts';
import { MANIFEST_FILE } from '../bundles/manifest.ts';
import { checkSchemas } from '../bundles/schemas.ts';
import { keepShipped } from '../bundles/shipped.ts';
import { PlntError } from '../protocol/errors.ts';
import type { BundleError } from '../protocol/bundles.ts';
import { isBuiltIn } from '../store/tenant-records.ts';
import { faultAt, namesIn } from '../tools/authored.ts';
import type { Host } from './host.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

const stocked = new WeakMap<Tenant, Promise<BundleError[]>>();

const shippedDir = ({ root }: Host): string => path.join(root, 'bundles');

export function catalogOf(host: Host, { bundlePath }: Settings): Catalog {
  return readCatalog([...bundlePath.map((dir) => path.resolve(host.cwd, dir)), shippedDir(host)]);
}

/** The catalog, less the bundles whose schemas are broken. It costs loading a validator. */
export async function soundCatalog(host: Host, settings: Settings): Promise<Catalog> {
  const { bundles, errors } = catalogOf(host, settings);
  const sound: Bundle[] = [];
  for (const bundle of bundles) {
    await checkSchemas(bundle).then(
      () => sound.push(bundle),
      (error: unknown) => errors.push(faultAt(bundle.dir, error)),
    );
  }
  return { bundles: sound, errors };
}

/** How a bundle of the catalog is recorded when it is installed. */
export function originOf({ host }: Tenant, { dir }: Bundle): InstallOptions {
  return { source: null, shipped: path.dirname(dir) === shippedDir(host) };
}

/** A bundle's folder or a Markdown agent. `notes` tell what could not be carried over. */
export async function readSource(source: string): Promise<{ bundle: Bundle; notes: string[] }> {
  if (isBundleFolder(source)) return { bundle: readBundle(source), notes: [] };
  if (isAgentFile(source) && fs.existsSync(source)) return readAgentFile(source);
  const cause = fs.existsSync(source) ? `${source} has no ${MANIFEST_FILE}.` : `${source} does not exist.`;
  const hint = `Give a folder with ${MANIFEST_FILE} and prompt.md, or a Markdown agent file.`;
  throw new PlntError('invalid', cause, hint);
}

/** Gives a built-in tenant the shipped bundles, once a process. Returns those that could not be installed. */
export async function stock(tenant: Tenant): Promise<BundleError[]> {
  if (!isBuiltIn(tenant.store.id)) return [];
  if (!stocked.has(tenant)) {
    const shelf = shippedDir(tenant.host);
    const dirs = namesIn(shelf).map((name) => path.join(shelf, name));
    stocked.set(tenant, keepShipped(tenant.installs, dirs.filter(isBundleFolder)));
  }
  const errors = (await stocked.get(tenant)) ?? [];
  if (errors.length) stocked.delete(tenant);
  return errors;
}
