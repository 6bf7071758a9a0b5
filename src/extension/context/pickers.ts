import * as vscode from 'vscode';
import type { Chip, Draft, OpenFolder, Suggestion } from '../../runtime/protocol/drafts.ts';
import { reporting } from '../notices.ts';
import { type AgentChoice, iconOf } from './agent-choices.ts';

type Search = (
  query: string,
  early: (rows: Suggestion[]) => void,
  signal: AbortSignal,
) => Promise<Suggestion[]>;

/** A quick pick draws `$(name)` as an icon, and names and titles may hold anything. */
export const plain = (text: string): string => text.replaceAll('$(', '\\$(');

const icon = (name: string): vscode.ThemeIcon => new vscode.ThemeIcon(name);
const current = (is: boolean): string => (is ? 'current' : '');

/** The list that `@` opens, for the palette and the attach button. */
export function pickContext(search: Search): Promise<Chip | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & Pick<Suggestion, 'chip'>>();
  picker.title = 'Add to the message';
  picker.placeholder = 'A file, a folder, #symbol, problems or the git diff';
  let searching = new AbortController();
  const refresh = (query: string): void => {
    searching.abort();
    const { signal } = (searching = new AbortController());
    const show = (rows: Suggestion[]): void => {
      if (signal.aborted) return;
      picker.items = rows.map(({ icon: name, label, detail, chip }) => ({
        iconPath: icon(name),
        label: plain(label),
        description: plain(detail),
        alwaysShow: true,
        chip,
      }));
    };
    picker.busy = true;
    void reporting(() => search(query.trim(), show, signal).then(show)).then(
      () => (picker.busy &&= signal.aborted),
    );
  };
  return new Promise((resolve) => {
    picker.onDidChangeValue(refresh);
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.chip);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      searching.abort();
      picker.dispose();
    });
    picker.show();
    refresh('');
  });
}

export async function pickAgent(
  choices: Promise<AgentChoice[]>,
  chosen: string | undefined,
): Promise<Pick<Draft, 'bundle'> | undefined> {
  const items = choices.then((agents) => [
    {
      iconPath: icon('type-hierarchy-sub'),
      label: 'Auto',
      description: current(chosen === undefined),
      detail: 'Plans each message, and gives it to the agents that fit.',
      bundle: undefined,
    },
    ...agents.map((agent) => ({
      iconPath: icon(iconOf(agent)),
      label: agent.name,
      description: [agent.project && 'this project’s', current(agent.name === chosen)]
        .filter(Boolean)
        .join(', '),
      detail: plain(agent.description),
      bundle: agent.name,
    })),
  ]);
  const placeHolder = 'One agent takes your messages directly, with no planning call';
  const picked = await vscode.window.showQuickPick(items, { title: 'Select agent', placeHolder });
  return picked && { bundle: picked.bundle };
}

export async function pickFolder(
  folders: OpenFolder[],
  chosen: string | undefined,
): Promise<Pick<Draft, 'folder'> | undefined> {
  const items = [
    ...folders.map(({ name, path }) => ({
      iconPath: icon('root-folder'),
      label: plain(name),
      description: current(path === chosen),
      detail: plain(path),
      folder: path,
    })),
    {
      iconPath: icon('wand'),
      label: 'Automatic',
      description: current(chosen === undefined),
      detail: 'The folder that the message mentions, else that of the active file.',
      folder: undefined,
    },
  ];
  const picked = await vscode.window.showQuickPick(items, {
    title: 'The folder that the new session works on',
  });
  return picked && { folder: picked.folder };
}
