import * as z from 'zod';
import { ApprovalRequest } from '../approvals.ts';
import {
  AgentsOverview,
  BundleError,
  BundleSummary,
  Config,
  InstallSummary,
  SecretName,
  Slug,
} from '../bundles.ts';
import { Nothing, type Operation, TENANT } from './operation.ts';

/** A folder. */
const workspace = z.string().min(1);
const config = Config.optional();

export const BUNDLE_OPERATIONS = {
  list_bundles: {
    access: 'public',
    route: 'GET /bundles',
    input: Nothing,
    output: z.object({ bundles: z.array(BundleSummary), errors: z.array(BundleError) }),
  },
  list_installs: {
    access: 'tenant',
    route: `GET ${TENANT}/installs`,
    input: Nothing,
    output: z.object({ installs: z.array(InstallSummary), errors: z.array(BundleError) }),
  },
  /** Installs a bundle of the catalog, with `config` laid over what its slug already has. */
  install: {
    access: 'tenant',
    route: `POST ${TENANT}/installs`,
    status: 201,
    input: z.object({ bundle: Slug, config }),
    output: InstallSummary,
  },
  /** What `install_path` would install. `notes` tell what could not be carried over from a Markdown agent. */
  inspect_bundle: {
    access: 'local',
    input: z.object({ path: z.string().min(1) }),
    output: BundleSummary.extend({ notes: z.array(z.string()) }),
  },
  /** As `install`, for a bundle's folder or a Markdown agent file. */
  install_path: {
    access: 'local',
    input: z.object({ path: z.string().min(1), config }),
    output: InstallSummary.extend({ notes: z.array(z.string()) }),
  },
  /** `config` and `servers` replace what was given before. */
  update_install: {
    access: 'tenant',
    route: `PATCH ${TENANT}/installs/{slug}`,
    input: z.object({
      slug: Slug,
      enabled: z.boolean().optional(),
      config,
      servers: z.array(z.string().min(1)).optional(),
    }),
    output: InstallSummary,
  },
  /** Installs what the install's source, or else the catalog, holds now. */
  upgrade: {
    access: 'tenant',
    route: `POST ${TENANT}/installs/{slug}/upgrade`,
    input: z.object({ slug: Slug, config }),
    output: InstallSummary,
  },
  /** Removes every version. The bundle's data folder stays. */
  uninstall: {
    access: 'tenant',
    route: `DELETE ${TENANT}/installs/{slug}`,
    input: z.object({ slug: Slug }),
    output: Nothing,
  },
  /**
   * Readies a slug or a path to be run: installs it if need be, and lays `config` over what it has.
   * One of the workspace's own bundles is not installed.
   */
  prepare_bundle: {
    access: 'local',
    input: z.object({ bundle: z.string(), config, workspace: workspace.optional() }),
    output: InstallSummary,
  },
  /** Writes a bundle that runs into the new folder `<parent>/<slug>`. */
  init_bundle: {
    access: 'local',
    input: z.object({ slug: Slug, parent: z.string(), tools: z.enum(['python', 'typescript']).optional() }),
    output: z.object({ dir: z.string(), files: z.array(z.string()) }),
  },
  agents_overview: {
    access: 'local',
    input: z.object({ workspace: workspace.optional() }),
    output: AgentsOverview,
  },
  /** Approves a project's bundle or server, or takes that back. It fails if the content is no longer `request`'s. */
  set_approval: {
    access: 'local',
    input: z.object({ workspace, request: ApprovalRequest, approved: z.boolean() }),
    output: Nothing,
  },
  /** Starts an MCP server, lists its tools and ends it. */
  check_server: {
    access: 'local',
    input: z.object({ name: z.string(), workspace: workspace.optional() }),
    output: z.object({
      tools: z.array(z.object({ name: z.string(), description: z.string(), read_only: z.boolean() })),
    }),
  },
  list_secrets: {
    access: 'tenant',
    route: `GET ${TENANT}/secrets`,
    input: Nothing,
    output: z.object({ secrets: z.array(z.string()) }),
  },
  set_secret: {
    access: 'tenant',
    route: `PUT ${TENANT}/secrets/{name}`,
    input: z.object({ name: SecretName, value: z.string().min(1).max(65_536) }),
    output: Nothing,
  },
  delete_secret: {
    access: 'tenant',
    route: `DELETE ${TENANT}/secrets/{name}`,
    input: z.object({ name: SecretName }),
    output: Nothing,
  },
} satisfies Record<string, Operation>;
