import fs from 'node:fs';
import path from 'node:path';
import { isAgentFile } from '../../bundles/agent-files.ts';
import { writeBundleFiles } from '../../bundles/bundle-files.ts';
import { type Bundle, summarizeBundle } from '../../bundles/bundle.ts';
import { isBundleFolder } from '../../bundles/catalog.ts';
import { type Install, type InstallOptions, summarizeInstall } from '../../bundles/installs.ts';
import { checkSchemas } from '../../bundles/schemas.ts';
import { templateFiles } from '../../bundles/templates.ts';
import type { BundleError, InstallSummary } from '../../protocol/bundles.ts';
import { messageOf, PlntError } from '../../protocol/errors.ts';
import { namesIn } from '../../tools/authored.ts';
import { siteOf } from '../agent-site.ts';
import { projectBundlesOf, type Site } from '../agent-sources.ts';
import { successorOf } from '../agents-overview.ts';
import { absolutePathOf } from '../session-source.ts';
import { catalogOf, originOf, readSource, soundCatalog, stock } from '../tenant-bundles.ts';
import type { Tenant } from '../tenant.ts';
import type { TenantHandlers } from './handler.ts';

async function installBundle(
  { installs, store }: Tenant,
  bundle: Bundle,
  options: InstallOptions,
  action = 'install',
): Promise<InstallSummary> {
  const { install, changed } = await installs.install(bundle, options);
  const summary = summarizeInstall(install);
  if (changed)
    store.audit.add(action, { bundle: summary.name, version: summary.version, digest: summary.digest });
  return summary;
}

function fromCatalog(site: Site, slug: string): Bundle | PlntError {
  const { tenant, settings } = site;
  const { bundles, errors } = catalogOf(tenant.host, settings);
  const found = bundles.find(({ manifest }) => manifest.meta.name === slug);
  if (found) return found;
  const project = projectBundlesOf(site);
  const faults = [...errors, ...project.errors];
  const broken = faults.find((error) => path.basename(error.path) === slug);
  if (broken) return new PlntError('invalid', broken.error);
  const all = [
    ...[...tenant.installs.list().installs, ...project.installs].map(({ bundle }) => bundle),
    ...bundles,
  ];
  const hint = [
    `There are: ${[...new Set(all.map(({ manifest }) => manifest.meta.name))].join(', ')}.`,
    ...faults.map(({ error }) => `One did not load: ${error}`),
  ];
  return new PlntError('not_found', `There is no agent "${slug}".`, hint.join(' '));
}

function useAsItIs(install: Install, config: object = {}): InstallSummary {
  if (!Object.keys(config).length) return summarizeInstall(install);
  const hint = `Change the defaults in its schema, or install it: plnt install ${install.bundle.dir}`;
  throw new PlntError('invalid', "A project's own bundle takes no config.", hint);
}

/** Anyone may read a server's catalog, but not where the server keeps it. */
function withoutPlace({ path: dir, error, file, line }: BundleError): BundleError {
  const short = (text: string): string => text.replaceAll(dir, path.basename(dir));
  return { path: short(dir), error: short(error), file: file && short(file), line };
}

export const bundleHandlers = {
  async list_bundles({ host }) {
    const { bundles, errors } = await soundCatalog(host, await host.settings());
    return { bundles: bundles.map(summarizeBundle), errors: host.served ? errors.map(withoutPlace) : errors };
  },

  async list_installs(tenant) {
    const unstocked = await stock(tenant);
    const { installs, errors } = tenant.installs.list();
    return { installs: installs.map(summarizeInstall), errors: [...unstocked, ...errors] };
  },

  async install(tenant, { bundle: slug, config }) {
    const bundle = fromCatalog(await siteOf(tenant, undefined), slug);
    if (bundle instanceof PlntError) throw bundle;
    return installBundle(tenant, bundle, { config, ...originOf(tenant, bundle) });
  },

  async inspect_bundle(tenant, { path: given }) {
    const { bundle, notes } = await readSource(absolutePathOf(tenant.host, given));
    await checkSchemas(bundle);
    return { ...summarizeBundle(bundle), notes };
  },

  async install_path(tenant, { path: given, config }) {
    await stock(tenant);
    const source = absolutePathOf(tenant.host, given);
    const { bundle, notes } = await readSource(source);
    return { ...(await installBundle(tenant, bundle, { config, source })), notes };
  },

  async update_install(tenant, { slug, ...changes }) {
    await stock(tenant);
    const install = await tenant.installs.update(slug, changes);
    const { enabled, config, servers } = changes;
    // A setting's value may be private.
    tenant.store.audit.add('install_updated', {
      bundle: slug,
      enabled,
      servers,
      config: config && Object.keys(config),
    });
    return summarizeInstall(install);
  },

  async upgrade(tenant, { slug, config }) {
    const { settings } = await siteOf(tenant, undefined);
    const install = tenant.installs.find(slug);
    const { source } = install;
    const bundle = await successorOf(install, catalogOf(tenant.host, settings).bundles);
    if (!bundle)
      throw new PlntError('conflict', `${source ?? 'The catalog'} holds nothing newer for ${slug}.`);
    return installBundle(
      tenant,
      bundle,
      { config, ...(source === null ? originOf(tenant, bundle) : { source }) },
      'upgrade',
    );
  },

  async uninstall(tenant, { slug }) {
    await stock(tenant);
    tenant.installs.uninstall(slug);
    tenant.store.audit.add('uninstall', { bundle: slug });
    return {};
  },

  /**
   * A bare name is an install, else one of the project's bundles or of the catalog, and only then a path:
   * a project must not be able to stand in for `coder` by having a folder of that name.
   */
  async prepare_bundle(tenant, { bundle: name, config, workspace = tenant.host.cwd }) {
    const site = await siteOf(tenant, workspace);
    const source = absolutePathOf(tenant.host, name);
    const isPath = /[\\/]|^\.\.?$/.test(name) || isAgentFile(name);
    if (!isPath && tenant.installs.has(name))
      return installBundle(tenant, tenant.installs.get(name).bundle, { config });
    const real = isPath && fs.existsSync(source) && fs.realpathSync.native(source);
    const own = projectBundlesOf(site).installs.find(
      ({ bundle }) => bundle.manifest.meta.name === name || bundle.dir === real,
    );
    if (own) return useAsItIs(own, config);
    const listed = isPath ? undefined : fromCatalog(site, name);
    if (listed && !(listed instanceof PlntError))
      return installBundle(tenant, listed, { config, ...originOf(tenant, listed) });
    if (listed && !isBundleFolder(source)) throw listed;
    return installBundle(tenant, (await readSource(source)).bundle, { config, source });
  },

  init_bundle(tenant, { slug, parent, tools }) {
    const dir = path.join(absolutePathOf(tenant.host, parent), slug);
    if (namesIn(dir).length)
      throw new PlntError('conflict', `${dir} already exists.`, 'Choose another name.');
    const files = templateFiles(slug, tools);
    try {
      writeBundleFiles(dir, files);
    } catch (error) {
      throw new PlntError(
        'invalid',
        `${dir} cannot be written: ${messageOf(error)}.`,
        'Choose another place.',
      );
    }
    tenant.store.audit.add('bundle_created', { bundle: slug, dir });
    return { dir, files: [...files.keys()] };
  },
} satisfies Partial<TenantHandlers>;
