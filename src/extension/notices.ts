import * as vscode from 'vscode';
import { explain } from '../runtime/protocol/errors.ts';

type Choices = Record<string, () => unknown>;

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** A notification makes a live link of `[label](command:…)`, and paths and errors may hold anything. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Shows a notification, with a button for each choice, and does not wait for the user. */
export function notify(level: keyof typeof SHOW, message: string, choices: Choices = {}): void {
  void SHOW[level](withoutLinks(message), ...Object.keys(choices)).then((choice) =>
    reporting(() => choice && choices[choice]?.()),
  );
}

/** Runs what the user asked for. If it fails, they are told the cause and the fix. */
export async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    notify('error', explain(error));
  }
}

/** A dialog with one way forward. */
export async function confirm(message: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, button)) === button;
}

/** Registers each as `plnt.<name>`. */
export function registerCommands(commands: Record<string, (argument: never) => unknown>): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`plnt.${name}`, (argument) => reporting(() => run(argument as never))),
    ),
  );
}

const contexts = new Map<string, unknown>();

/** Sets `plnt.<name>` for the manifest's `when` clauses. */
export function setContext(name: string, value: boolean | string): void {
  if (contexts.get(name) === value) return;
  contexts.set(name, value);
  void vscode.commands.executeCommand('setContext', `plnt.${name}`, value);
}
