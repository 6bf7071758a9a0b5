import * as vscode from 'vscode';
import type { Config } from '../../runtime/protocol/bundles.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { confirm, notify } from '../notices.ts';
import { type AgentParts, asText, choose } from './asking.ts';

/** Installs a bundle of the catalog, a folder or a Markdown agent, and shows it. */
export async function install(
  { call, overview, show }: AgentParts,
  path: string,
  config: Config,
): Promise<void> {
  const listed = (await overview.load()).catalog.find((bundle) => bundle.path === path);
  const { name } = listed
    ? await call('install', { bundle: listed.name, config })
    : await call('install_path', { path, config });
  await overview.load();
  show(`agent:${name}`);
}

async function browse(folder: string | undefined, forFolder: boolean): Promise<string | undefined> {
  const [uri] =
    (await vscode.window.showOpenDialog({
      title: forFolder ? 'Choose a folder with skill.toml' : 'Choose a Markdown agent',
      defaultUri: folder === undefined ? undefined : vscode.Uri.file(folder),
      canSelectFolders: forFolder,
      canSelectFiles: !forFolder,
      filters: forFolder ? undefined : { Markdown: ['md'] },
    })) ?? [];
  return uri?.fsPath;
}

/** What is chosen is shown first, with its tools, secrets and settings. */
export async function installAgent({ overview, show }: AgentParts): Promise<void> {
  const { catalog, agent_files } = await overview.load();
  const folder = overview.workspace();
  const rows = [
    ...[...catalog, ...agent_files]
      .filter(({ installed }) => !installed)
      .map((item) => ({
        label: item.name,
        description: 'version' in item ? item.version : 'Markdown agent',
        detail: asText(item.description),
        locate: () => item.path,
      })),
    { label: '$(folder) From a folder…', alwaysShow: true, locate: () => browse(folder, true) },
    {
      label: '$(markdown) From a Markdown agent file…',
      alwaysShow: true,
      locate: () => browse(folder, false),
    },
  ];
  const path = await (await vscode.window.showQuickPick(rows, { placeHolder: 'Install an agent' }))?.locate();
  if (path) show(`offer:${path}`);
}

export async function configureAgent({ overview, show }: AgentParts, name?: string): Promise<void> {
  const agent = await choose(
    (await overview.load()).installs,
    name,
    'Configure an agent',
    'No agent is installed.',
  );
  if (agent) show(`agent:${agent.name}`);
}

export async function switchAgent(
  { call, overview }: AgentParts,
  enabled: boolean,
  name?: string,
): Promise<void> {
  const agent = await choose(
    (await overview.load()).installs.filter((install) => install.enabled !== enabled),
    name,
    `${enabled ? 'Enable' : 'Disable'} an agent`,
    `No agent is ${enabled ? 'disabled' : 'enabled'}.`,
  );
  if (agent) await call('update_install', { slug: agent.name, enabled });
}

export async function upgradeAgent({ call, overview, show }: AgentParts, name?: string): Promise<void> {
  const { installs, catalog, errors } = await overview.load();
  const fault = errors.find(({ path }) => installs.some((one) => one.name === name && one.source === path));
  if (fault) throw new PlntError('invalid', fault.error);
  const agent = await choose(
    installs.flatMap((install) => (install.upgrade ? { ...install, version: install.upgrade } : [])),
    name,
    'Upgrade an agent',
    name ? `${name} is up to date.` : 'All agents are up to date.',
  );
  if (!agent) return;
  try {
    await call('upgrade', { slug: agent.name });
  } catch (error) {
    // Its settings do not fit the new version, whose own form is the place to mend them.
    const path = agent.source ?? catalog.find((bundle) => bundle.name === agent.name)?.path;
    if (!(error instanceof PlntError && error.code === 'invalid' && path)) throw error;
    notify('warning', error.message);
    show(`offer:${path}`);
  }
}

export async function uninstallAgent({ call, overview }: AgentParts, name?: string): Promise<void> {
  const { installs, broken_installs } = await overview.load();
  const agent = await choose(
    [...installs, ...broken_installs],
    name,
    'Uninstall an agent',
    'No agent is installed.',
  );
  const loss = 'Its settings go with it. Its source, its data and your secrets stay.';
  if (agent && (await confirm(`Uninstall ${agent.name}?`, loss, 'Uninstall')))
    await call('uninstall', { slug: agent.name });
}
