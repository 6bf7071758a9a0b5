import path from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../../runtime/protocol/attachments.ts';
import type { Chip } from '../../runtime/protocol/drafts.ts';
import { isSecretName } from '../../runtime/protocol/secret-names.ts';
import { folderOf, realPathOf } from '../folders.ts';
import { REVIEW_SCHEME } from '../review/uris.ts';
import { linesOf } from './excerpts.ts';

export const PROBLEMS: Chip = { kind: 'problems', label: 'Problems' };
export const GIT_DIFF: Chip = { kind: 'diff', label: 'Git diff' };

/** A chip for something at an absolute path. */
export function chipAt(kind: Chip['kind'], file: string, label = path.basename(file), line?: number): Chip {
  const secret = (kind !== 'folder' && isSecretName(path.basename(realPathOf(file)))) || undefined;
  return { kind, label, path: file, line, folder: folderOf(vscode.Uri.file(file)), secret };
}

/** The file that a document is, or that one side of a diff stands for. */
export function fileOf({ uri }: vscode.TextDocument): string | undefined {
  return ['file', 'git', REVIEW_SCHEME].includes(uri.scheme)
    ? uri.with({ scheme: 'file' }).fsPath
    : undefined;
}

/** First and last line, from 0. A selection that ends at the start of a line does not take that line. */
function extentOf({ start, end }: vscode.Range): [number, number] {
  return [start.line, end.character === 0 && end.line > start.line ? end.line - 1 : end.line];
}

export function selectionChip({ document, selection }: vscode.TextEditor): Chip {
  const [first, last] = extentOf(selection);
  const label = `${path.posix.basename(document.uri.path)}:${first + 1}${last > first ? `-${last + 1}` : ''}`;
  const file = fileOf(document);
  return file ? chipAt('selection', file, label, first + 1) : { kind: 'selection', label };
}

/** Whole lines are sent, so that the agents see the selection in its place. */
export function selectionOf(editor: vscode.TextEditor): Attachment {
  const { document, selection } = editor;
  const { label, path: file } = selectionChip(editor);
  const lines = linesOf(document, ...extentOf(selection));
  const where = file && realPathOf(file);
  const part = document.getText(selection).trim();
  const exact = selection.isSingleLine && part !== lines.text.trim();
  const text = exact ? `${lines.text}\n(Selected in this line: ${part})` : lines.text;
  return { kind: 'selection', label, excerpts: [{ path: where, line: lines.line, text }] };
}
