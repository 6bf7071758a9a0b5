import fs from 'node:fs';
import path from 'node:path';
import type { Site } from './agent-sources.ts';
import { stock } from './tenant-bundles.ts';
import type { Tenant } from './tenant.ts';

/** A path as the user gave it, made absolute. */
export function locate({ host }: Tenant, given: string): string {
  return path.resolve(
    host.cwd,
    given.replace(/^~(?=$|[\\/])/, () => host.userHome),
  );
}

/** A workspace that is no folder here, such as a demo, defines nothing. */
export async function siteOf(tenant: Tenant, workspace: string | undefined): Promise<Site> {
  await stock(tenant);
  const dir = workspace === undefined ? undefined : locate(tenant, workspace);
  const folder = dir !== undefined && fs.existsSync(dir) ? fs.realpathSync.native(dir) : null;
  return { tenant, settings: await tenant.host.settings(), folder };
}
