import * as vscode from 'vscode';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { registerCommands } from '../notices.ts';
import type { Parts } from '../parts.ts';
import { setApproval, switchApproval } from './approval-commands.ts';
import type { AgentParts } from './asking.ts';
import { followAuthoring } from './authoring.ts';
import {
  configureAgent,
  install,
  installAgent,
  switchAgent,
  uninstallAgent,
  upgradeAgent,
} from './install-commands.ts';
import { newAgent } from './new-agent.ts';
import { openPath } from './open-path.ts';
import { createOverview } from './overview.ts';
import { createPanel, type ViewActions } from './panel.ts';
import { deleteSecret, setSecret } from './secret-commands.ts';
import { checkServer, editServers, giveServers, serverGiver } from './server-commands.ts';

/** The Agents view and its commands. Until one of them is used, it asks the runtime nothing. */
export function createAgents(all: Parts): vscode.Disposable {
  const { runtime, sidebar } = all;
  const overview = createOverview(runtime);
  const panel = createPanel(all, overview, () => actions);
  const parts: AgentParts = {
    call: runtime.call,
    overview,
    show: panel.show,
    useAgent: (name) => sidebar.useAgent(name),
  };

  /** However `work` ends, the view then shows how things stand. */
  const changing =
    <Input>(work: (input: Input) => Promise<unknown>) =>
    async (input: Input): Promise<void> =>
      void (await work(input).finally(() => overview.load().catch(() => {})));

  type Name = string | undefined;
  const commands = {
    showAgents: () => panel.show(),
    newAgent: changing<Name>(() => newAgent(parts)),
    installAgent: () => installAgent(parts),
    configureAgent: (name: Name) => configureAgent(parts, name),
    enableAgent: changing((name: Name) => switchAgent(parts, true, name)),
    disableAgent: changing((name: Name) => switchAgent(parts, false, name)),
    upgradeAgent: changing((name: Name) => upgradeAgent(parts, name)),
    uninstallAgent: changing((name: Name) => uninstallAgent(parts, name)),
    approveProjectCode: changing((name: Name) => switchApproval(parts, true, name)),
    withdrawApproval: changing((name: Name) => switchApproval(parts, false, name)),
    editServers: () => editServers(parts),
    giveServers: changing((name: Name) => giveServers(parts, name)),
    checkServer: (name: Name) => checkServer(parts, name),
    setSecret: changing((name: Name) => setSecret(parts, name)),
    deleteSecret: changing((name: Name) => deleteSecret(parts, name)),
  };

  const actions: ViewActions = {
    async run_command({ command, name }) {
      if (!Object.hasOwn(commands, command))
        throw new PlntError('not_found', `There is no command "${command}".`);
      await commands[command](name);
    },
    inspect_bundle: (input) => runtime.call('inspect_bundle', input),
    install: ({ path, config }) => install(parts, path, config),
    save_config: changing((input) => runtime.call('update_install', input)),
    give_server: changing(serverGiver(parts)),
    set_approval: changing(({ request, approved }) => setApproval(parts, request, approved)),
    check_server: ({ name }, { signal }) =>
      runtime.call('check_server', { name, workspace: overview.workspace() }, { signal }),
    use_agent: async ({ name }) => void (await parts.useAgent(name)),
    open_path: ({ path, line }) => openPath(path, line),
  };

  return vscode.Disposable.from(
    overview,
    panel,
    registerCommands(commands),
    followAuthoring(overview, commands.upgradeAgent),
  );
}
