/** How installs lie on disk: a folder `<slug>@<version>` with the bundle's files and a record. */
import fs from 'node:fs';
import path from 'node:path';
import type { Config } from '../protocol/bundles.ts';
import { namesIn } from '../tools/authored.ts';
import { type BundleFiles, writeBundleFiles } from './bundle-files.ts';
import { compareVersions } from './manifest.ts';

/** Hidden, so that it is no part of the digest. */
const RECORD_FILE = '.install.json';
const FOLDER_NAME = /^([a-z0-9][a-z0-9-]*)@([\d.]+)$/;

export interface InstallRecord {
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

/** Whoever writes must keep other processes out. */
export interface InstallFolders {
  slugs: () => string[];
  /** Highest first. */
  versionsOf: (slug: string) => string[];
  dirOf: (slug: string, version: string) => string;
  /** Undefined if it is missing or cannot be read. */
  recordOf: (slug: string, version: string | undefined) => InstallRecord | undefined;
  /** Without `files`, those that are there stay. */
  write: (slug: string, version: string, record: InstallRecord, files?: BundleFiles) => void;
  remove: (slug: string) => void;
  /** Whether the user has uninstalled it, and not installed it since. */
  wasRemoved: (slug: string) => boolean;
}

function writeRecord(dir: string, record: InstallRecord): void {
  const draft = path.join(dir, `${RECORD_FILE}.new`);
  fs.writeFileSync(draft, `${JSON.stringify(record, null, 2)}\n`, { flush: true });
  fs.renameSync(draft, path.join(dir, RECORD_FILE));
}

export function openInstallFolders(root: string): InstallFolders {
  const folders = (): RegExpExecArray[] =>
    namesIn(root)
      .map((name) => FOLDER_NAME.exec(name))
      .filter((match) => match !== null);
  const dirOf = (slug: string, version: string): string => path.join(root, `${slug}@${version}`);
  const removalOf = (slug: string): string => path.join(root, `.removed-${slug}`);

  function versionsOf(slug: string): string[] {
    const versions = folders().flatMap(([, name, version = '']) => (name === slug ? version : []));
    return versions.sort((a, b) => compareVersions(b, a));
  }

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

  /** In one step, so that a crash leaves no half of an install. */
  function discard(dir: string): void {
    const stale = path.join(root, '.old');
    fs.rmSync(stale, { recursive: true, force: true });
    if (fs.existsSync(dir)) fs.renameSync(dir, stale);
    fs.rmSync(stale, { recursive: true, force: true });
  }

  const write: InstallFolders['write'] = (slug, version, record, files) => {
    const dir = dirOf(slug, version);
    if (!files) return writeRecord(dir, record);
    const fresh = path.join(root, '.new');
    fs.rmSync(fresh, { recursive: true, force: true });
    writeBundleFiles(fresh, files);
    writeRecord(fresh, record);
    discard(dir);
    fs.renameSync(fresh, dir);
    fs.rmSync(removalOf(slug), { force: true });
  };

  return {
    slugs: () => [...new Set(folders().map(([, slug = '']) => slug))],
    versionsOf,
    dirOf,
    recordOf,
    write,
    remove(slug) {
      fs.writeFileSync(removalOf(slug), '');
      for (const version of versionsOf(slug).reverse()) discard(dirOf(slug, version));
    },
    wasRemoved: (slug) => fs.existsSync(removalOf(slug)),
  };
}
