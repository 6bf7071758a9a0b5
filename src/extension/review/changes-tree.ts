import path from 'node:path';
import * as vscode from 'vscode';
import type { ChangedFile, Hunk } from '../../runtime/protocol/changes.ts';
import { CHECK_LABELS } from '../../runtime/protocol/check-text.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { registerCommands, reporting, setContext } from '../notices.ts';
import type { ShownSession } from '../shown-session.ts';
import type { Checks } from './checks.ts';
import { lineCounts, traitsOf } from './describe.ts';

const GROUPING = 'group_by_agent';
/** Rows have a scheme of their own, so that they get plnt's letters and colours and not git's. */
const ROW_SCHEME = 'plnt-row';

/** A file, one agent's part of a file, or all of one agent's work, as the user saw it in the view. */
export interface Row {
  files: ChangedFile[];
  agent?: string;
  isGroup: boolean;
}

const MARKS: Record<ChangedFile['status'] | 'conflict', [letter: string, color: string]> = {
  added: ['A', 'gitDecoration.addedResourceForeground'],
  modified: ['M', 'gitDecoration.modifiedResourceForeground'],
  deleted: ['D', 'gitDecoration.deletedResourceForeground'],
  renamed: ['R', 'gitDecoration.renamedResourceForeground'],
  conflict: ['!', 'gitDecoration.conflictingResourceForeground'],
};

export function hunksOf({ files, agent }: Omit<Row, 'isGroup'>): Hunk[] {
  return files.flatMap(({ hunks }) => hunks).filter(({ agents }) => !agent || agents.includes(agent));
}

function groupItem(row: Row): vscode.TreeItem {
  return {
    id: JSON.stringify([row.agent]),
    label: row.agent,
    description: `${plural(row.files.length, 'file')} ${lineCounts(hunksOf(row))}`,
    iconPath: new vscode.ThemeIcon('hubot'),
    contextValue: 'agent',
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
  };
}

function fileItem(row: Row, file: ChangedFile): vscode.TreeItem {
  const folder = path.posix.dirname(file.path);
  const counts = file.kind === 'text' ? lineCounts(hunksOf(row)) : '';
  const traits = [...(file.conflict ? ['clashes with your edit'] : []), ...traitsOf(file)];
  // The letter already says that a text file is new or deleted.
  const notes = traits.filter((trait) => !/^(new|deleted) file$/.test(trait));
  const whole = [file.path, ...traits, counts, `by ${file.agents.join(', ')}`].filter(Boolean).join(', ');
  return {
    id: JSON.stringify([row.agent, file.path]),
    label: path.posix.basename(file.path),
    description: [folder === '.' ? '' : folder, counts, ...notes].filter(Boolean).join(' · '),
    tooltip: whole,
    accessibilityInformation: { label: whole },
    resourceUri: vscode.Uri.from({
      scheme: ROW_SCHEME,
      path: `/${file.path}`,
      query: file.conflict ? 'conflict' : file.status,
    }),
    contextValue: file.conflict ? 'conflict' : 'file',
    command: { command: 'plnt.openDiff', title: 'Open diff', arguments: [row] },
  };
}

function provideFileDecoration({ scheme, query }: vscode.Uri): vscode.FileDecoration | undefined {
  if (scheme !== ROW_SCHEME) return undefined;
  const [letter, color] = MARKS[query as keyof typeof MARKS];
  return new vscode.FileDecoration(letter, query, new vscode.ThemeColor(color));
}

export function createChangesTree(
  shown: ShownSession,
  memory: vscode.Memento,
  checks: Checks,
): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let byAgent = memory.get(GROUPING, false);
  let drawn = '';

  function getChildren(parent?: Row): Row[] {
    const { files } = parent ?? shown.changes;
    if (parent || !byAgent)
      return files.map((file) => ({ files: [file], agent: parent?.agent, isGroup: false }));
    return [...new Set(files.flatMap(({ agents }) => agents))].map((agent) => ({
      agent,
      files: files.filter(({ agents }) => agents.includes(agent)),
      isGroup: true,
    }));
  }

  const view = vscode.window.createTreeView<Row>('plnt.changes', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren,
      getTreeItem: (row) => (row.isGroup || !row.files[0] ? groupItem(row) : fileItem(row, row.files[0])),
    },
  });

  function describe(): void {
    const what = shown.session?.scripted ? 'scripted demo' : plural(shown.changes.files.length, 'file');
    const text = [what, CHECK_LABELS[checks.state().status].toLowerCase()].filter(Boolean).join(' · ');
    if (view.description !== text) view.description = text;
  }

  function update(): void {
    const { files } = shown.changes;
    setContext('hasChanges', files.length > 0);
    setContext('byAgent', byAgent);
    describe();
    const next = JSON.stringify([byAgent, files]);
    if (next === drawn) return;
    drawn = next;
    view.badge = { value: files.length, tooltip: `${plural(files.length, 'file')} to review` };
    changed.fire();
  }

  function group(value: boolean): Thenable<void> {
    byAgent = value;
    update();
    return memory.update(GROUPING, value);
  }

  return vscode.Disposable.from(
    view,
    shown.onDidChange(update),
    checks.onDidChange(describe),
    view.onDidChangeVisibility(() => reporting(shown.load)),
    vscode.window.registerFileDecorationProvider({ provideFileDecoration }),
    registerCommands({ groupByAgent: () => group(true), groupByFile: () => group(false) }),
  );
}
