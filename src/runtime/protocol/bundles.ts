import * as z from 'zod';
import { ApprovalRequest } from './approvals.ts';

export const Slug = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,39}$/, 'use up to 40 lower-case letters, digits and "-"');
export const SecretName = z.string().regex(/^[A-Za-z_]\w{0,127}$/, 'use letters, digits and _');

export const Config = z.record(z.string(), z.unknown());
export type Config = z.infer<typeof Config>;

const Names = z.array(z.string());

export const BundleSummary = z.object({
  name: z.string(),
  version: z.string(),
  description: z.string(),
  tags: Names,
  tools: Names,
  required_secrets: Names,
  /** The MCP servers that it cannot do without. */
  required_servers: Names,
  config_schema: Config.nullable(),
});
export type BundleSummary = z.infer<typeof BundleSummary>;

/** A bundle, or another of an agent's files, that did not load. */
export const BundleError = z.object({ path: z.string(), error: z.string() });
export type BundleError = z.infer<typeof BundleError>;

export const InstallSummary = BundleSummary.extend({
  enabled: z.boolean(),
  /** With the schema's defaults filled in. */
  config: Config,
  /** Only what the user set. */
  given_config: Config,
  /** The MCP servers that the user has given it. */
  servers: Names,
  digest: z.string(),
});
export type InstallSummary = z.infer<typeof InstallSummary>;

const Readiness = {
  missing_secrets: Names,
  /** Why it cannot run here, with the fix. */
  unavailable: z.string().nullable(),
};

/** Present on what the workspace itself defines. `request` is for `describeApproval` and `set_approval`. */
export const ProjectApproval = z.object({ approved: z.boolean(), request: ApprovalRequest });
export type ProjectApproval = z.infer<typeof ProjectApproval>;

/** `own` is the user's or the tenant's, in every workspace. */
export const Origin = z.enum(['own', 'project']);
export type Origin = z.infer<typeof Origin>;

const Found = { name: z.string(), origin: Origin, path: z.string() };

/** All that agents are made of, as one workspace sees it. */
export const AgentsOverview = z.object({
  installs: z.array(
    InstallSummary.extend({
      ...Readiness,
      /** The folder or Markdown file that it was installed from. Null for one of the catalog. */
      source: z.string().nullable(),
      /** The version that `upgrade` would install. It is the same version when only the content differs. */
      upgrade: z.string().nullable(),
    }),
  ),
  /** Slugs of installs that were altered. They can be installed again or uninstalled. */
  broken_installs: Names,
  catalog: z.array(BundleSummary.extend({ path: z.string(), installed: z.boolean() })),
  project_bundles: z.array(
    BundleSummary.extend({ ...Readiness, path: z.string(), approval: ProjectApproval }),
  ),
  /** Markdown agents, which `install_path` takes. */
  agent_files: z.array(z.object({ ...Found, description: z.string(), installed: z.boolean() })),
  servers: z.array(
    z.object({
      ...Found,
      ...Readiness,
      transport: z.enum(['stdio', 'http', 'sse']),
      /** Its command or address, with variables left as they are written. */
      target: z.string(),
      /** The agents that need it or were given it. */
      agents: Names,
      approval: ProjectApproval.nullable(),
    }),
  ),
  skills: z.array(z.object({ ...Found, description: z.string() })),
  secrets: Names,
  /** Where the user's own MCP servers go. It may not exist yet. */
  servers_file: z.string(),
  errors: z.array(BundleError),
});
export type AgentsOverview = z.infer<typeof AgentsOverview>;
