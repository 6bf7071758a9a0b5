import fs from 'node:fs';
import path from 'node:path';
import { type Bundle, readBundle, summarizeBundle } from '../../bundles/bundle.ts';
import { isBundleFolder } from '../../bundles/catalog.ts';
import { summarizeInstall } from '../../bundles/installs.ts';
import { MANIFEST_FILE } from '../../bundles/manifest.ts';
import { checkSchemas } from '../../bundles/schemas.ts';
import type { BundleSummary } from '../../protocol/bundles.ts';
import { explain, PlntError } from '../../protocol/errors.ts';
import { catalogOf, stock } from '../tenant-bundles.ts';
import type { Tenant } from '../tenant.ts';
import type { TenantHandlers } from './handler.ts';

/**
 * A path names a folder. A bare name is an install, else a bundle of the catalog, and only then a folder:
 * a project must not be able to stand in for `coder` by having a folder of that name.
 */
async function findBundle({ host, installs }: Tenant, name: string): Promise<Bundle> {
  const dir = path.resolve(host.cwd, name);
  if (/[\\/]|^\.\.?$/.test(name)) {
    if (isBundleFolder(dir)) return readBundle(dir);
    const cause = fs.existsSync(dir)
      ? `${dir} has no ${MANIFEST_FILE}.`
      : `The folder ${dir} does not exist.`;
    throw new PlntError('invalid', cause, `A bundle is a folder with ${MANIFEST_FILE} and prompt.md.`);
  }
  if (installs.has(name)) return installs.get(name).bundle;
  const { bundles, errors } = catalogOf(host, await host.settings());
  const found = bundles.find(({ manifest }) => manifest.meta.name === name);
  if (found) return found;
  if (isBundleFolder(dir)) return readBundle(dir);
  const broken = errors.find((error) => path.basename(error.path) === name);
  if (broken) throw new PlntError('invalid', broken.error);
  const known = new Set(
    [...installs.list().installs.map(({ bundle }) => bundle), ...bundles].map((b) => b.manifest.meta.name),
  );
  const hint = [
    `There are: ${[...known].join(', ')}.`,
    ...errors.map(({ error }) => `One did not load: ${error}`),
  ];
  throw new PlntError('not_found', `There is no agent "${name}".`, hint.join(' '));
}

export const bundleHandlers = {
  async list_bundles({ host }) {
    const { bundles, errors } = catalogOf(host, await host.settings());
    const sound: BundleSummary[] = [];
    for (const bundle of bundles) {
      await checkSchemas(bundle).then(
        () => sound.push(summarizeBundle(bundle)),
        (error: unknown) => errors.push({ path: bundle.dir, error: explain(error) }),
      );
    }
    return { bundles: sound, errors };
  },

  async list_installs(tenant) {
    const unstocked = await stock(tenant);
    const { installs, errors } = tenant.installs.list();
    return { installs: installs.map(summarizeInstall), errors: [...unstocked, ...errors] };
  },

  async prepare_bundle(tenant, { bundle, config }) {
    await stock(tenant);
    return summarizeInstall(await tenant.installs.install(await findBundle(tenant, bundle), config));
  },

  set_secret({ store }, { name, value }) {
    store.secrets.set(name, value);
    store.audit.add('secret_set', { name });
    return {};
  },
} satisfies Partial<TenantHandlers>;
