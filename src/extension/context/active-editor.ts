import * as vscode from 'vscode';
import { type Chip, keyOf } from '../../runtime/protocol/drafts.ts';
import { chipAt, fileOf, selectionChip } from './chips.ts';

/** A selection changes many times a second while it is dragged. */
const SETTLE_MS = 80;

/** The file and the selection that go with a message unless the user takes them off. */
export interface ActiveEditor extends vscode.Disposable {
  /** The last text editor that had the focus, while it is in sight. */
  editor: () => vscode.TextEditor | undefined;
  chips: () => Chip[];
  /** Takes a chip off until the user moves to another file or selection. */
  dismiss: (key: string) => void;
  onDidChange: vscode.Event<void>;
}

export function createActiveEditor(): ActiveEditor {
  const changed = new vscode.EventEmitter<void>();
  let last: vscode.TextEditor | undefined;
  let dismissed: string[] = [];
  let timer: NodeJS.Timeout | undefined;

  function editor(): vscode.TextEditor | undefined {
    const active = vscode.window.activeTextEditor;
    if (active && (fileOf(active.document) || active.document.isUntitled)) last = active;
    return last && vscode.window.visibleTextEditors.includes(last) ? last : undefined;
  }

  /** A chip's label is part of it here, so that a longer selection from the same line comes back. */
  const nameOf = (chip: Chip): string => keyOf(chip) + chip.label;

  function all(): Chip[] {
    const current = editor();
    if (!current || !vscode.workspace.getConfiguration('plnt').get('context.activeEditor')) return [];
    const { uri } = current.document;
    return [
      ...(uri.scheme === 'file' ? [chipAt('file', uri.fsPath)] : []),
      ...(current.selection.isEmpty ? [] : [selectionChip(current)]),
    ].filter(({ secret }) => !secret);
  }

  function settle(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      const present = all().map(nameOf);
      dismissed = dismissed.filter((name) => present.includes(name));
      changed.fire();
    }, SETTLE_MS);
  }

  const listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(settle),
    vscode.window.onDidChangeVisibleTextEditors(settle),
    vscode.window.onDidChangeTextEditorSelection(settle),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration('plnt.context') && settle(),
    ),
    { dispose: () => clearTimeout(timer) },
  );
  return {
    editor,
    chips: () => all().filter((chip) => !dismissed.includes(nameOf(chip))),
    dismiss(key) {
      dismissed.push(
        ...all()
          .filter((chip) => keyOf(chip) === key)
          .map(nameOf),
      );
      changed.fire();
    },
    onDidChange: changed.event,
    dispose: () => void listeners.dispose(),
  };
}
