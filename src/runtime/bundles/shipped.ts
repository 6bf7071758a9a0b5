import path from 'node:path';
import type { BundleError } from '../protocol/bundles.ts';
import { faultAt } from '../tools/authored.ts';
import { digestOf, readBundleFiles } from './bundle-files.ts';
import { readBundle } from './bundle.ts';
import type { Installs } from './installs.ts';
import { compareVersions } from './manifest.ts';

/** Installs the shipped bundles in `dirs` that are missing or out of date. One that fails leaves its old version. */
export async function keepShipped(installs: Installs, dirs: readonly string[]): Promise<BundleError[]> {
  const errors: BundleError[] = [];
  for (const dir of dirs)
    await keep(installs, dir).catch((error: unknown) => errors.push(faultAt(dir, error)));
  return errors;
}

async function keep({ install, records }: Installs, dir: string): Promise<void> {
  const files = readBundleFiles(dir);
  // Nearly every start ends here, with nothing parsed.
  const folder = path.basename(dir);
  if (records.recordOf(folder, records.versionsOf(folder)[0])?.digest === digestOf(files)) return;

  const bundle = readBundle(dir, files);
  const { name: slug, version } = bundle.manifest.meta;
  const [highest] = records.versionsOf(slug);
  const record = records.recordOf(slug, highest);
  const order = highest === undefined ? 1 : compareVersions(version, highest);
  // The user's own bundle of the same name is never displaced.
  const stale = record?.shipped && (order > 0 || (order === 0 && record.digest !== bundle.digest));
  if (highest === undefined ? !records.wasRemoved(slug) : stale) await install(bundle, { shipped: true });
}
