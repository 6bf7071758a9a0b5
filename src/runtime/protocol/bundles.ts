import * as z from 'zod';
import { ApprovalRequest } from './approvals.ts';
import { SECRET_NAME, SECRET_NAME_RULE, SLUG, SLUG_RULE } from './names.ts';

export const Slug = z.string().regex(SLUG, SLUG_RULE);
export const SecretName = z.string().regex(SECRET_NAME, SECRET_NAME_RULE);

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
export const BundleError = z.object({
  path: z.string(),
  /** The place, the cause and the fix. */
  error: z.string(),
  /** Where the fault is, as far as that is known. */
  file: z.string().optional(),
  line: z.int().optional(),
});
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
  /** Installs that were altered. They can be installed again or uninstalled. `errors` has each under its `path`. */
  broken_installs: z.array(z.object({ name: z.string(), path: z.string(), source: z.string().nullable() })),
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
      line: z.int().optional(),
      /** The secrets that it takes, or would if they were stored. */
      required_secrets: Names,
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
  /** The folder of the user's own skills, Markdown agents and bundles. */
  home: z.string(),
  /** Where the user's own MCP servers go. It may not exist yet. */
  servers_file: z.string(),
  errors: z.array(BundleError),
});
export type AgentsOverview = z.infer<typeof AgentsOverview>;
