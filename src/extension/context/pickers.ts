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
  /** Whether the rows answer what is typed. An Enter that comes ahead of them waits for them. */
  let [answered, entered] = [false, false];
  let chosen: Chip | undefined;

  function choose(chip: Chip | undefined): void {
    chosen = chip;
    picker.hide();
  }

  async function refresh(query: string): Promise<void> {
    searching.abort();
    const { signal } = (searching = new AbortController());
    answered = entered = false;
    const show = (rows: Suggestion[]): void => {
      if (signal.aborted || (answered && rows.length === picker.items.length)) return;
      if (entered && rows[0]) return choose(rows[0].chip);
      const active = answered ? picker.items.findIndex((item) => picker.activeItems.includes(item)) : -1;
      answered = true;
      picker.items = rows.map(({ icon: name, label, detail, chip }) => ({
        iconPath: icon(name),
        label: plain(label),
        description: plain(detail),
        alwaysShow: true,
        chip,
      }));
      if (active > 0) picker.activeItems = picker.items.slice(active, active + 1);
    };
    picker.busy = true;
    await reporting(() => search(query.trim(), show, signal).then(show));
    if (!signal.aborted) picker.busy = false;
  }

  picker.onDidChangeValue(refresh);
  picker.onDidAccept(() => {
    const [item] = picker.selectedItems;
    if (answered && item) choose(item.chip);
    else entered = true;
  });
  picker.show();
  void refresh('');
  return new Promise((resolve) =>
    picker.onDidHide(() => {
      resolve(chosen);
      searching.abort();
      picker.dispose();
    }),
  );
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
