import { diffLines } from 'diff';
import * as vscode from 'vscode';
import type { EditorApi } from '../runtime/protocol/editor.ts';
import type { Handlers } from '../runtime/protocol/rpc.ts';
import { pathInside } from './folders.ts';

const DIFF_TIMEOUT_MS = 200;

function unsavedDocuments(folder: string): { path: string; document: vscode.TextDocument }[] {
  return vscode.workspace.textDocuments.flatMap((document) => {
    const path = document.isDirty && pathInside(folder, document.uri);
    return path ? [{ path, document }] : [];
  });
}

/** Replaces only the lines that differ, so that cursors, folds and breakpoints elsewhere stay put. */
function editsTo(document: vscode.TextDocument, text: string): vscode.TextEdit[] {
  const before = document.getText();
  const parts = diffLines(before, text, { timeout: DIFF_TIMEOUT_MS }) ?? [
    { value: before, added: false, removed: true },
    { value: text, added: true, removed: false },
  ];
  const spans: { start: number; end: number; text: string }[] = [];
  let offset = 0;
  for (const { value, added, removed } of parts) {
    const start = offset;
    if (!added) offset += value.length;
    if (!added && !removed) continue;
    const last = spans.at(-1);
    const inserted = added ? value : '';
    if (last?.end === start) Object.assign(last, { end: offset, text: last.text + inserted });
    else spans.push({ start, end: offset, text: inserted });
  }
  return spans.map(({ start, end, text }) =>
    vscode.TextEdit.replace(new vscode.Range(document.positionAt(start), document.positionAt(end)), text),
  );
}

export const bufferHandlers: Handlers<Pick<EditorApi, 'unsaved_buffers' | 'edit_buffer'>> = {
  unsaved_buffers: ({ folder }) =>
    unsavedDocuments(folder).map(({ path, document }) => ({ path, text: document.getText() })),

  edit_buffer: async ({ folder, path, expected, text }) => {
    const document = unsavedDocuments(folder).find((open) => open.path === path)?.document;
    if (document?.getText() !== expected) return false;
    // The edit carries the document's version, so VS Code refuses it if a keystroke gets there first.
    const edit = new vscode.WorkspaceEdit();
    edit.set(document.uri, editsTo(document, text));
    return await vscode.workspace.applyEdit(edit);
  },
};
