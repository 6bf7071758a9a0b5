import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import type { Handlers } from '../runtime/protocol/rpc.ts';
import type { SidebarActions, SidebarCommand } from '../runtime/protocol/sidebar.ts';
import type { Chat } from './chat.ts';
import { pathInside } from './folders.ts';
import { connectKey } from './models/check.ts';
import type { Connection } from './models/connection.ts';
import type { Diffs } from './review/diffs.ts';
import type { Runtime } from './runtime.ts';
import type { ShownSession } from './shown-session.ts';

export interface SidebarParts {
  runtime: Runtime;
  shown: ShownSession;
  connection: Connection;
  chat: Chat;
  diffs: Diffs;
}

const COMMANDS: Record<SidebarCommand, string> = {
  open_folder:
    process.platform === 'darwin'
      ? 'workbench.action.files.openFileFolder'
      : 'workbench.action.files.openFolder',
  manage_trust: 'workbench.trust.manage',
  select_model: 'plnt.selectModel',
  play_demo: 'plnt.playDemo',
  accept_all: 'plnt.acceptAll',
  reject_all: 'plnt.rejectAll',
};

/** `name` comes from a model's text, so it opens nothing outside the session's folder. */
async function openFile({ shown, diffs }: SidebarParts, name: string, line?: number): Promise<void> {
  await shown.load();
  const folder = shown.root?.fsPath;
  const uri = folder ? vscode.Uri.file(path.resolve(folder, name)) : undefined;
  const inside = folder && uri && pathInside(folder, uri);
  const index = line === undefined ? undefined : Math.max(0, line - 1);
  const file = shown.changes.files.find((changed) => changed.path === name || changed.path === inside);
  if (file) return diffs.openFile(file, { line: index });
  if (!uri || !inside || !existsSync(uri.fsPath)) {
    throw new PlntError('not_found', `There is no file "${name}" in this session's folder.`);
  }
  if (statSync(uri.fsPath).isDirectory()) return vscode.commands.executeCommand('revealInExplorer', uri);
  const selection = index === undefined ? undefined : new vscode.Range(index, 0, index, 0);
  await vscode.commands.executeCommand('vscode.open', uri, { selection });
}

/** The actions that leave the sidebar's own state alone. */
export function sidebarActions(
  parts: SidebarParts,
): Handlers<Omit<SidebarActions, 'watch_state' | 'show_session'>> {
  const { runtime, connection, chat, diffs } = parts;
  return {
    ask: ({ text }) => chat.ask(text),
    remove_session: ({ session_id }) => chat.remove(session_id),
    connect: ({ key }) => connectKey(runtime, connection, key),
    open_file: ({ path, line }) => openFile(parts, path, line),
    open_diff: ({ path }) => (path === undefined ? diffs.openAll() : openFile(parts, path)),
    open_link: async ({ url }) => {
      if (!/^https?:\/\//i.test(url))
        throw new PlntError('forbidden', 'Only http and https links can be opened.');
      await vscode.env.openExternal(vscode.Uri.parse(url, true));
    },
    copy_text: async ({ text }) => vscode.env.clipboard.writeText(text),
    run_command: async ({ command }) => {
      if (!Object.hasOwn(COMMANDS, command))
        throw new PlntError('not_found', `There is no command "${command}".`);
      await vscode.commands.executeCommand(COMMANDS[command]);
    },
  };
}
