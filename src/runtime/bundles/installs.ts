import fs from 'node:fs';
import path from 'node:path';
import type { BundleError, Config, InstallSummary } from '../protocol/bundles.ts';
import { explain, PlntError } from '../protocol/errors.ts';
import { digestOf, readBundleFiles, writeBundleFiles } from './bundle-files.ts';
import { type Bundle, readBundle, summarizeBundle } from './bundle.ts';
import { compareVersions } from './manifest.ts';
import { checkSchemas, completeConfig } from './schemas.ts';

/** Hidden, so that it is no part of the digest. */
const RECORD_FILE = '.install.json';
const FOLDER_NAME = /^([a-z0-9][a-z0-9-]*)@([\d.]+)$/;

interface InstallRecord {
  digest: string;
  enabled: boolean;
  /** Whether it came with plnt, and so may be replaced when plnt changes. */
  shipped: boolean;
  /** The folder or Markdown file that it came from. Null for one of the catalog. */
  source: string | null;
  /** The MCP servers that the user has given it. */
  servers: string[];
  /** What the user set. It is carried over to a new version, which brings its own defaults. */
  given: Config;
  config: Config;
}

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
  list: () => { installs: Install[]; errors: BundleError[]; altered: string[] };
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
  /** Installs the shipped bundles that are missing or out of date. One that fails leaves its old version. */
  keepShipped: (shipped: readonly Bundle[]) => Promise<BundleError[]>;
}

/** `exclusive` keeps other processes out while it runs a function. */
export function openInstalls(root: string, exclusive: <T>(work: () => T) => T): Installs {
  /** Highest first. */
  function versionsOf(slug: string): string[] {
    const versions = folders().flatMap(([, name, version = '']) => (name === slug ? version : []));
    return versions.sort((a, b) => compareVersions(b, a));
  }

  function folders(): RegExpExecArray[] {
    const names = fs.existsSync(root) ? fs.readdirSync(root).sort() : [];
    return names.map((name) => FOLDER_NAME.exec(name)).filter((match) => match !== null);
  }

  const dirOf = (slug: string, version: string): string => path.join(root, `${slug}@${version}`);

  /** Marks a slug that the user has uninstalled, so that a shipped bundle does not come back. */
  const removalOf = (slug: string): string => path.join(root, `.removed-${slug}`);

  function recordOf(slug: string, version: string | undefined): InstallRecord | undefined {
    if (version === undefined) return undefined;
    try {
      return JSON.parse(
        fs.readFileSync(path.join(dirOf(slug, version), RECORD_FILE), 'utf8'),
      ) as InstallRecord;
    } catch {
      return undefined;
    }
  }

  function load(slug: string, version: string): Install {
    const dir = dirOf(slug, version);
    const record = recordOf(slug, version);
    const files = readBundleFiles(dir);
    if (record?.digest !== digestOf(files)) {
      const hint = `Install it again: plnt install ${record?.source ?? slug}. To change an agent, edit its source, not ${dir}.`;
      throw new PlntError(
        'conflict',
        `${slug} ${version} was altered after it was installed, so it will not run.`,
        hint,
      );
    }
    return { ...record, bundle: readBundle(dir, files) };
  }

  function current(slug: string): string | undefined {
    const versions = versionsOf(slug);
    return versions.find((version) => recordOf(slug, version)?.enabled ?? true) ?? versions[0];
  }

  const slugs = (): string[] => [...new Set(folders().map(([, slug = '']) => slug))];

  function list(): ReturnType<Installs['list']> {
    const errors: BundleError[] = [];
    const altered: string[] = [];
    const installs = slugs().flatMap((slug) => {
      const version = current(slug) ?? '';
      try {
        return load(slug, version);
      } catch (error) {
        errors.push({ path: dirOf(slug, version), error: explain(error) });
        altered.push(slug);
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
      `Enable it with: plnt enable ${slug}`,
    );
  }

  function isIntact(slug: string, version: string, digest: string): boolean {
    return (
      recordOf(slug, version)?.digest === digest && digestOf(readBundleFiles(dirOf(slug, version))) === digest
    );
  }

  function writeRecord(dir: string, record: InstallRecord): void {
    const draft = path.join(dir, `${RECORD_FILE}.new`);
    fs.writeFileSync(draft, `${JSON.stringify(record, null, 2)}\n`, { flush: true });
    fs.renameSync(draft, path.join(dir, RECORD_FILE));
  }

  /** In one step, so that a crash leaves no half of an install. */
  function discard(dir: string): void {
    const stale = path.join(root, '.old');
    fs.rmSync(stale, { recursive: true, force: true });
    if (fs.existsSync(dir)) fs.renameSync(dir, stale);
    fs.rmSync(stale, { recursive: true, force: true });
  }

  const install: Installs['install'] = async (bundle, { config = {}, source, shipped = false } = {}) => {
    const { name: slug, version } = bundle.manifest.meta;
    const dir = dirOf(slug, version);
    const same = isIntact(slug, version, bundle.digest) ? recordOf(slug, version) : undefined;
    const moved = source !== undefined && source !== same?.source;
    if (same && !moved && !Object.keys(config).length)
      return { install: load(slug, version), changed: false };

    await checkSchemas(bundle);
    const earlier = recordOf(slug, version) ?? recordOf(slug, current(slug));
    // A setting that the new version has dropped is not carried over.
    const settings = bundle.configSchema?.properties ?? {};
    const carried = Object.entries(earlier?.given ?? {}).filter(
      ([key]) => same ?? Object.hasOwn(settings, key),
    );
    const given = { ...Object.fromEntries(carried), ...config };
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
      if (isIntact(slug, version, bundle.digest)) {
        writeRecord(dir, record);
      } else {
        const fresh = path.join(root, '.new');
        fs.rmSync(fresh, { recursive: true, force: true });
        writeBundleFiles(fresh, bundle.files);
        writeRecord(fresh, record);
        discard(dir);
        fs.renameSync(fresh, dir);
      }
      fs.rmSync(removalOf(slug), { force: true });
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
        writeRecord(dirOf(slug, version), {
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
      fs.writeFileSync(removalOf(slug), '');
      for (const version of versionsOf(slug).reverse()) discard(dirOf(slug, version));
    });
  }

  async function keepShipped(shipped: readonly Bundle[]): Promise<BundleError[]> {
    const errors: BundleError[] = [];
    for (const bundle of shipped) {
      const { name: slug, version } = bundle.manifest.meta;
      const [highest] = versionsOf(slug);
      const record = recordOf(slug, highest);
      const order = highest === undefined ? 1 : compareVersions(version, highest);
      // The user's own bundle of the same name is never displaced.
      const stale = record?.shipped && (order > 0 || (order === 0 && record.digest !== bundle.digest));
      if (highest === undefined ? fs.existsSync(removalOf(slug)) : !stale) continue;
      await install(bundle, { shipped: true }).catch((error: unknown) =>
        errors.push({ path: bundle.dir, error: explain(error) }),
      );
    }
    return errors;
  }

  return {
    list,
    has: (slug) => versionsOf(slug).length > 0,
    get,
    find,
    install,
    update,
    uninstall,
    keepShipped,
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
