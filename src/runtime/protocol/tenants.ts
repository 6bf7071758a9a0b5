import * as z from 'zod';

/** The tenant of the editor and the CLI. */
export const LOCAL = 'local';
/** The tenants of `plnt dev` and of the playground. */
export const DEV = 'dev';
export const PLAYGROUND = 'playground';

/** These are made on first use, have no key, and get the shipped bundles. */
export const isBuiltIn = (id: string): boolean => [LOCAL, DEV, PLAYGROUND].includes(id);

/** It names a folder, so Windows' device names are out. */
export const TenantId = z
  .string()
  .regex(
    /^(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,62}$/,
    'use up to 63 lower-case letters, digits, "-" and "_"',
  );

export const TenantInfo = z.object({
  id: z.string(),
  name: z.string(),
  created_at: z.number(),
  /** The folders under which its key may name workspaces. */
  workspace_roots: z.array(z.string()),
  /** Only in a list: why its record cannot be read. The tenant is out of use until that is mended. */
  error: z.string().optional(),
});
export type TenantInfo = z.infer<typeof TenantInfo>;
