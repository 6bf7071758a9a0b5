/** What a workspace adds to the installs: its own bundles and MCP servers, and their approval. */
import path from 'node:path';
import { requestForBundle } from '../../bundles/project.ts';
import { PlntError } from '../../protocol/errors.ts';
import { siteOf } from '../agent-site.ts';
import { findServer, projectBundlesOf, requestForServer, serversOf, variablesOf } from '../agent-sources.ts';
import { overviewOf } from '../agents-overview.ts';
import { isAllowed } from '../approvals.ts';
import { whileOpen } from '../while-open.ts';
import type { TenantHandlers } from './handler.ts';

export const agentHandlers = {
  agents_overview: async (tenant, { workspace }) => overviewOf(await siteOf(tenant, workspace)),

  async set_approval(tenant, { workspace, request, approved }) {
    const site = await siteOf(tenant, workspace);
    const { reason, name, digest } = request;
    const present = [
      ...projectBundlesOf(site).installs.map(({ bundle }) => requestForBundle(bundle)),
      ...serversOf(site).servers.flatMap((server) =>
        server.origin === 'project' ? requestForServer(server, site) : [],
      ),
    ].find((other) => other.reason === reason && other.name === name);
    if (!present || site.folder === null)
      throw new PlntError('not_found', `${workspace} defines no "${name}".`);
    if (approved && present.digest !== digest) {
      throw new PlntError('conflict', `"${name}" has changed since it was shown.`, 'Look at it again.');
    }
    tenant.store.approvals[approved ? 'add' : 'remove'](site.folder, present);
    const answer = approved ? 'always' : 'withdrawn';
    tenant.store.audit.add('approval', {
      workspace: site.folder,
      reason,
      name,
      digest: present.digest,
      answer,
    });
    return {};
  },

  async check_server(tenant, { name, workspace }, context) {
    const site = await siteOf(tenant, workspace);
    const { settings, folder } = site;
    const server = findServer(site, name);
    if (server instanceof PlntError) throw server;
    if (
      server.origin === 'project' &&
      !isAllowed(tenant.store, settings, folder ?? '', requestForServer(server, site))
    ) {
      const hint = tenant.host.editor ? 'Approve it first.' : `Approve it first: plnt approve ${name}`;
      throw new PlntError(
        'forbidden',
        `The server "${name}" comes with the project, and is not approved.`,
        hint,
      );
    }
    const { connect } = await import('../../tools/mcp/connect.ts');
    const { tools, redact, close } = await whileOpen(tenant, context.signal, (signal) =>
      connect(server, {
        dist: path.join(tenant.host.root, 'dist'),
        variables: variablesOf(site),
        env: settings.env,
        signal,
      }),
    );
    await close();
    return {
      tools: tools.map(({ name, description = '', annotations }) => ({
        name,
        description: redact(description),
        read_only: annotations?.readOnlyHint === true,
      })),
    };
  },
} satisfies Partial<TenantHandlers>;
