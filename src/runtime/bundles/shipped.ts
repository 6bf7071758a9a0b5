import type { BundleError } from '../protocol/bundles.ts';
import { faultAt } from '../tools/authored.ts';
import type { Bundle } from './bundle.ts';
import type { Installs } from './installs.ts';
import { compareVersions } from './manifest.ts';

/** Installs the shipped bundles that are missing or out of date. One that fails leaves its old version. */
export async function keepShipped(
  { install, records }: Installs,
  shipped: readonly Bundle[],
): Promise<BundleError[]> {
  const errors: BundleError[] = [];
  for (const bundle of shipped) {
    const { name: slug, version } = bundle.manifest.meta;
    const [highest] = records.versionsOf(slug);
    const record = records.recordOf(slug, highest);
    const order = highest === undefined ? 1 : compareVersions(version, highest);
    // The user's own bundle of the same name is never displaced.
    const stale = record?.shipped && (order > 0 || (order === 0 && record.digest !== bundle.digest));
    if (highest === undefined ? records.wasRemoved(slug) : !stale) continue;
    await install(bundle, { shipped: true }).catch((error: unknown) =>
      errors.push(faultAt(bundle.dir, error)),
    );
  }
  return errors;
}
