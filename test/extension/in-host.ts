// What the suites that run inside the extension host share.
import * as vscode from 'vscode';
import { until } from '../support/scratch.ts';

export const folder = vscode.workspace.workspaceFolders[0].uri.fsPath;
export const command = (name, ...args) => vscode.commands.executeCommand(`plnt.${name}`, ...args);
export const tabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
export const activate = () => vscode.extensions.getExtension('plnt.plnt').activate();
export const openDocument = (name) => vscode.workspace.openTextDocument(`${folder}/${name}`);

export function connect(plnt, model) {
  return plnt.connection.save({ provider: 'anthropic', url: model.url }, model.key);
}

/** Sends a message, waits for the run to end, and gives its turn. */
export async function ask(plnt, text = 'change it') {
  await plnt.chat.ask(text);
  return finished(plnt);
}

export async function finished({ runtime, shown }) {
  const session_id = shown.id;
  await runtime.call('stream', { session_id, until_idle: true });
  await shown.refresh();
  return (await runtime.call('transcript', { session_id })).turns.at(-1);
}

export async function replaceLine(document, line, text) {
  const change = new vscode.WorkspaceEdit();
  change.replace(document.uri, document.lineAt(line - 1).range, text);
  await vscode.workspace.applyEdit(change);
}

export async function closeEditors() {
  for (const document of vscode.workspace.textDocuments) if (document.isDirty) await document.save();
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
  await until(() => tabs().length === 0);
}
