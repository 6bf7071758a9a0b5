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
  /** What the user set. It is carried over to a new version, which brings its own defaults. */
  given: Config;
  config: Config;
}

export interface Install extends InstallRecord {
  bundle: Bundle;
}

export interface Installs {
  /** For each slug the version that would run, else its highest. */
  list: () => { installs: Install[]; errors: BundleError[] };
  has: (slug: string) => boolean;
  /** `slug` is its highest enabled version, and `slug@version` exactly that one. */
  get: (name: string) => Install;
  /** Freezes a copy of the bundle, with `config` laid over what the slug already has. */
  install: (bundle: Bundle, config?: Config, shipped?: boolean) => Promise<Install>;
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
      const hint = `Remove ${dir} and install the bundle again. To change an agent, edit its source folder.`;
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
    const installs = slugs().flatMap((slug) => {
      const version = current(slug) ?? '';
      try {
        return load(slug, version);
      } catch (error) {
        errors.push({ path: dirOf(slug, version), error: explain(error) });
        return [];
      }
    });
    return { installs, errors };
  }

  function get(name: string): Install {
    const [slug = '', version = current(slug)] = name.split('@');
    if (version === undefined || !versionsOf(slug).includes(version)) {
      const known = slugs().join(', ');
      throw new PlntError(
        'not_found',
        `No agent "${name}" is installed.`,
        known ? `There are: ${known}.` : undefined,
      );
    }
    const install = load(slug, version);
    if (!install.enabled)
      throw new PlntError('conflict', `The agent "${slug}" is disabled.`, 'Enable it first.');
    return install;
  }

  async function install(bundle: Bundle, config: Config = {}, shipped = false): Promise<Install> {
    const { name: slug, version } = bundle.manifest.meta;
    const dir = dirOf(slug, version);
    const same = recordOf(slug, version);
    const earlier = same ?? recordOf(slug, current(slug));
    if (same?.digest === bundle.digest && !Object.keys(config).length) return load(slug, version);

    await checkSchemas(bundle);
    // A setting that the new version has dropped is not carried over.
    const settings = bundle.configSchema?.properties ?? {};
    const carried = Object.entries(earlier?.given ?? {}).filter(([key]) => Object.hasOwn(settings, key));
    const given = { ...Object.fromEntries(carried), ...config };
    const record: InstallRecord = {
      digest: bundle.digest,
      enabled: earlier?.enabled ?? true,
      shipped: same?.digest === bundle.digest ? same.shipped : shipped,
      given,
      config: await completeConfig(bundle, given),
    };
    return exclusive(() => {
      const [fresh, stale] = [path.join(root, '.new'), path.join(root, '.old')];
      fs.rmSync(fresh, { recursive: true, force: true });
      writeBundleFiles(fresh, bundle.files);
      fs.writeFileSync(path.join(fresh, RECORD_FILE), `${JSON.stringify(record, null, 2)}\n`, {
        flush: true,
      });
      if (recordOf(slug, version)?.digest === bundle.digest) {
        fs.renameSync(path.join(fresh, RECORD_FILE), path.join(dir, RECORD_FILE));
      } else {
        fs.rmSync(stale, { recursive: true, force: true });
        if (fs.existsSync(dir)) fs.renameSync(dir, stale);
        fs.renameSync(fresh, dir);
      }
      for (const left of [fresh, stale]) fs.rmSync(left, { recursive: true, force: true });
      return load(slug, version);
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
      if (highest !== undefined && !stale) continue;
      await install(bundle, {}, true).catch((error: unknown) =>
        errors.push({ path: bundle.dir, error: explain(error) }),
      );
    }
    return errors;
  }

  return { list, has: (slug) => versionsOf(slug).length > 0, get, install, keepShipped };
}

export function summarizeInstall({ bundle, enabled, config, digest }: Install): InstallSummary {
  return { ...summarizeBundle(bundle), enabled, config, digest };
}
