import fs from 'node:fs';
import type { Site } from './agent-sources.ts';
import { absolutePathOf } from './session-source.ts';
import { stock } from './tenant-bundles.ts';
import type { Tenant } from './tenant.ts';

/** A workspace that is no folder here, such as a demo, defines nothing. */
export async function siteOf(tenant: Tenant, workspace: string | undefined): Promise<Site> {
  await stock(tenant);
  const dir = workspace === undefined ? undefined : absolutePathOf(tenant.host, workspace);
  const folder = dir !== undefined && fs.existsSync(dir) ? fs.realpathSync.native(dir) : null;
  return { tenant, settings: await tenant.host.settings(), folder };
}
