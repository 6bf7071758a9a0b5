import * as vscode from 'vscode';
import type { RuntimeApi } from '../../runtime/protocol/operations.ts';
import type { ReviewParts } from './review.ts';

export interface CheckSettings {
  /** The command that the user has named for the folder on show, if any. */
  command: () => string | undefined;
  input: () => Omit<RuntimeApi['check']['input'], 'session_id'>;
  /** Asks for the folder's command. True if one was given. */
  choose: (title?: string, suggestion?: string) => Promise<boolean>;
}

/** A test command belongs to its project, so a workspace may set it: it has no more power than the project's own tests. */
export function checkSettings({ shown, memory }: ReviewParts): CheckSettings {
  const section = (): vscode.WorkspaceConfiguration =>
    vscode.workspace.getConfiguration('plnt.checks', shown.root);
  const configured = (): string | undefined => section().get<string>('command')?.trim() || undefined;
  const key = (): string => `check command ${shown.root?.fsPath}`;
  const command = (): string | undefined => configured() ?? memory.get<string>(key());

  return {
    command,
    input: () => ({
      command: command(),
      timeout: section().get('timeoutSeconds'),
      network: section().get('network'),
    }),
    async choose(title = 'The command for checks', suggestion) {
      await shown.load();
      if (configured() || !shown.root) {
        await vscode.commands.executeCommand('workbench.action.openSettings', 'plnt.checks.command');
        return false;
      }
      const name = key();
      const given = await vscode.window.showInputBox({
        title,
        prompt:
          'The command that runs the tests. It is remembered for this folder; leave it empty to have it detected.',
        placeHolder: 'make test',
        value: command() ?? suggestion,
        ignoreFocusOut: true,
      });
      if (given !== undefined) await memory.update(name, given.trim() || undefined);
      return !!given?.trim();
    },
  };
}
