import * as vscode from 'vscode';
import type { EntryId } from '../../runtime/protocol/agents-view.ts';
import { plain } from '../context/pickers.ts';
import type { Runtime } from '../runtime.ts';
import { notify } from '../notices.ts';
import type { Overview } from './overview.ts';

/** What the commands of the Agents view work with. */
export interface AgentParts {
  call: Runtime['call'];
  overview: Overview;
  /** Brings the view up, on an entry. */
  show: (id?: EntryId) => void;
  useAgent: (name: string) => unknown;
}

export interface Named {
  name: string;
  version?: string;
  description?: string;
}

/** A quick pick draws `$(name)` as an icon, and names and descriptions come from files. */
export const asText = (text: string): string => plain(text).replace(/\s+/g, ' ');

/** The item called `name`, or without a name the one that the user picks. `none` is said when there is no choice. */
export async function choose<T extends Named>(
  items: readonly T[],
  name: unknown,
  placeHolder: string,
  none: string,
): Promise<T | undefined> {
  const found = typeof name === 'string' ? items.filter((item) => item.name === name) : items;
  if (!found.length) return void notify('info', none);
  if (typeof name === 'string') return found[0];
  const rows = items.map((item) => ({
    label: asText(item.name),
    description: item.version,
    detail: item.description && asText(item.description),
    item,
  }));
  return (await vscode.window.showQuickPick(rows, { placeHolder, matchOnDetail: true }))?.item;
}
