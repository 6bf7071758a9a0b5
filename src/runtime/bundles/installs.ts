import type { AgentsOverview, BundleError, Config, InstallSummary } from '../protocol/bundles.ts';
import { PlntError } from '../protocol/errors.ts';
import { faultAt } from '../tools/authored.ts';
import { digestOf, readBundleFiles } from './bundle-files.ts';
import { type Bundle, readBundle, summarizeBundle } from './bundle.ts';
import { type InstallFolders, type InstallRecord, openInstallFolders } from './install-folders.ts';
import { checkSchemas, completeConfig, knownSettings } from './schemas.ts';

export interface Install extends InstallRecord {
  bundle: Bundle;
  /** The workspace, for one of its own bundles. Such a bundle needs approval, and its defaults are not yet filled in. */
  project?: string;
}

export interface InstallOptions extends Partial<Pick<InstallRecord, 'shipped' | 'source'>> {
  config?: Config;
}

export interface Installs {
  /** For each slug the version that would run, else its highest. */
  list: () => { installs: Install[]; errors: BundleError[]; altered: AgentsOverview['broken_installs'] };
  has: (slug: string) => boolean;
  /** `slug` is its highest enabled version, and `slug@version` exactly that one. */
  get: (name: string) => Install;
  /** The same, even if it is disabled. */
  find: (name: string) => Install;
  /** Freezes a copy of the bundle, with `config` laid over what the slug already has. It mends an altered install. */
  install: (bundle: Bundle, options?: InstallOptions) => Promise<{ install: Install; changed: boolean }>;
  update: (
    slug: string,
    changes: { enabled?: boolean; config?: Config; servers?: string[] },
  ) => Promise<Install>;
  uninstall: (slug: string) => void;
  /** What is there, read without checking the files. */
  records: Pick<InstallFolders, 'versionsOf' | 'recordOf' | 'wasRemoved'>;
}

/** `exclusive` keeps other processes out while it runs a function. */
export function openInstalls(root: string, exclusive: <T>(work: () => T) => T): Installs {
  const folders = openInstallFolders(root);
  const { slugs, versionsOf, dirOf, recordOf } = folders;

  /** By folder, less the files. Every message lists the installs, and one whose files are as they were is not parsed again. */
  const parsed = new Map<string, Bundle>();

  function load(slug: string, version: string): Install {
    const dir = dirOf(slug, version);
    const record = recordOf(slug, version);
    const files = readBundleFiles(dir);
    if (record?.digest !== digestOf(files)) {
      const hint = `Install it again, in the list of agents or with: plnt install ${slug}. To change an agent, edit its source, not ${dir}.`;
      throw new PlntError(
        'conflict',
        `${slug} ${version} was altered after it was installed, so it will not run.`,
        hint,
      );
    }
    const known = parsed.get(dir);
    const bundle = known?.digest === record.digest ? { ...known, files } : readBundle(dir, files);
    parsed.set(dir, { ...bundle, files: new Map() });
    return { ...record, bundle };
  }

  function current(slug: string): string | undefined {
    const versions = versionsOf(slug);
    return versions.find((version) => recordOf(slug, version)?.enabled ?? true) ?? versions[0];
  }

  function list(): ReturnType<Installs['list']> {
    const errors: BundleError[] = [];
    const altered: AgentsOverview['broken_installs'] = [];
    const installs = slugs().flatMap((slug) => {
      const version = current(slug) ?? '';
      try {
        return load(slug, version);
      } catch (error) {
        errors.push(faultAt(dirOf(slug, version), error));
        altered.push({
          name: slug,
          path: dirOf(slug, version),
          source: recordOf(slug, version)?.source ?? null,
        });
        return [];
      }
    });
    return { installs, errors, altered };
  }

  function absentError(name: string): PlntError {
    const known = slugs().join(', ');
    return new PlntError(
      'not_found',
      `No agent "${name}" is installed.`,
      known ? `There are: ${known}.` : undefined,
    );
  }

  function find(name: string): Install {
    const [slug = '', version = current(slug)] = name.split('@');
    if (version === undefined || !versionsOf(slug).includes(version)) throw absentError(name);
    return load(slug, version);
  }

  function get(name: string): Install {
    const install = find(name);
    if (install.enabled) return install;
    const slug = install.bundle.manifest.meta.name;
    throw new PlntError(
      'conflict',
      `The agent "${slug}" is disabled.`,
      `Enable it in the list of agents, or with: plnt enable ${slug}`,
    );
  }

  function isIntact(slug: string, version: string, digest: string): boolean {
    return (
      recordOf(slug, version)?.digest === digest && digestOf(readBundleFiles(dirOf(slug, version))) === digest
    );
  }

  const install: Installs['install'] = async (bundle, { config = {}, source, shipped = false } = {}) => {
    const { name: slug, version } = bundle.manifest.meta;
    const same = isIntact(slug, version, bundle.digest) ? recordOf(slug, version) : undefined;
    const moved = source !== undefined && source !== same?.source;
    if (same && !moved && !Object.keys(config).length)
      return { install: load(slug, version), changed: false };

    await checkSchemas(bundle);
    const earlier = recordOf(slug, version) ?? recordOf(slug, current(slug));
    // A setting that the new version has dropped is not carried over.
    const given = { ...(earlier && (await knownSettings(bundle, earlier.given))), ...config };
    const record: InstallRecord = {
      digest: bundle.digest,
      enabled: earlier?.enabled ?? true,
      shipped: same && !moved ? same.shipped : shipped,
      source: (same && !moved ? same.source : source) ?? null,
      servers: earlier?.servers ?? [],
      given,
      config: await completeConfig(bundle, given),
    };
    return exclusive(() => {
      folders.write(slug, version, record, isIntact(slug, version, bundle.digest) ? undefined : bundle.files);
      return { install: load(slug, version), changed: true };
    });
  };

  const update: Installs['update'] = async (slug, { enabled, config: given, servers }) => {
    const { bundle } = find(slug);
    const configured = given && { given, config: await completeConfig(bundle, given) };
    return exclusive(() => {
      for (const version of versionsOf(slug)) {
        const record = recordOf(slug, version);
        if (!record) continue;
        folders.write(slug, version, {
          ...record,
          enabled: enabled ?? record.enabled,
          servers: servers ? [...new Set(servers)] : record.servers,
          ...(record.digest === bundle.digest && configured),
        });
      }
      return find(slug);
    });
  };

  function uninstall(slug: string): void {
    exclusive(() => {
      if (!versionsOf(slug).length) throw absentError(slug);
      folders.remove(slug);
    });
  }

  return {
    list,
    has: (slug) => versionsOf(slug).length > 0,
    get,
    find,
    install,
    update,
    uninstall,
    records: folders,
  };
}

export function summarizeInstall({
  bundle,
  enabled,
  config,
  given,
  servers,
  digest,
}: Install): InstallSummary {
  return { ...summarizeBundle(bundle), enabled, config, given_config: given, servers, digest };
}
