import fs from 'node:fs';
import * as vscode from 'vscode';
import type { AgentsViewApi } from '../../runtime/protocol/agents-view.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { notify } from '../notices.ts';
import { withProgress } from '../progress.ts';
import { type AgentParts, asText, choose } from './asking.ts';
import { openPath } from './open-path.ts';

const NO_SERVERS = 'There are no MCP servers. Add one with "plnt: edit MCP servers".';

const TEMPLATE = `{
  "servers": {
    // "files": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "\${userHome}/notes"] },
    // "tracker": { "url": "https://example.com/mcp", "headers": { "Authorization": "Bearer \${input:tracker-token}" } },
  }
}
`;

/** Opens the user's own servers, which every workspace has. */
export async function editServers({ overview }: AgentParts): Promise<void> {
  const { servers_file } = await overview.load();
  if (!fs.existsSync(servers_file)) fs.writeFileSync(servers_file, TEMPLATE, { flag: 'wx', mode: 0o600 });
  await openPath(servers_file);
  await vscode.languages.setTextDocumentLanguage(
    await vscode.workspace.openTextDocument(servers_file),
    'jsonc',
  );
}

/** Gives or takes one server. Calls wait their turn, since each rewrites the agent's whole list. */
export function serverGiver({
  call,
}: AgentParts): (input: AgentsViewApi['give_server']['input']) => Promise<unknown> {
  let last: Promise<unknown> = Promise.resolve();
  return ({ slug, server, given }) => {
    async function change(): Promise<unknown> {
      const had = (await call('list_installs', {})).installs.find(({ name }) => name === slug)?.servers ?? [];
      return call('update_install', {
        slug,
        servers: given ? [...had, server] : had.filter((name) => name !== server),
      });
    }
    return (last = last.then(change, change));
  };
}

export async function giveServers({ call, overview }: AgentParts, name?: string): Promise<void> {
  const { installs, servers } = await overview.load();
  if (!servers.length) return notify('info', NO_SERVERS);
  const coderFirst = installs.toSorted((a, b) => Number(b.name === 'coder') - Number(a.name === 'coder'));
  const agent = await choose(coderFirst, name, 'Give MCP servers to an agent', 'No agent is installed.');
  if (!agent) return;
  const rows = servers.map((server) => ({
    label: asText(server.name),
    description: asText(server.target),
    picked: agent.servers.includes(server.name),
    name: server.name,
  }));
  const picked = await vscode.window.showQuickPick(rows, {
    placeHolder: `The servers whose tools ${agent.name} gets`,
    canPickMany: true,
  });
  // Those that it was given in other workspaces stay.
  const elsewhere = agent.servers.filter((given) => !rows.some((row) => row.name === given));
  if (picked)
    await call('update_install', {
      slug: agent.name,
      servers: [...elsewhere, ...picked.map((row) => row.name)],
    });
}

export async function checkServer({ call, overview }: AgentParts, name?: string): Promise<void> {
  const servers = (await overview.load()).servers.map(({ name, target }) => ({ name, description: target }));
  const server = await choose(servers, name, 'Start an MCP server and list its tools', NO_SERVERS);
  if (!server) return;
  const input = { name: server.name, workspace: overview.workspace() };
  const checked = await withProgress(`Starting ${server.name}…`, (signal) =>
    call('check_server', input, { signal }),
  );
  if (checked) notify('info', `${server.name} works, and has ${plural(checked.tools.length, 'tool')}.`);
}
