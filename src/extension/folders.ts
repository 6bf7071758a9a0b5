import { realpathSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { OpenFolder } from '../runtime/protocol/drafts.ts';

export function openFolders(): OpenFolder[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ name, uri }) => ({ name, path: uri.fsPath }));
}

/** The open folder that holds a file. */
export function folderOf(uri: vscode.Uri): string | undefined {
  return uri.scheme === 'file' ? vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath : undefined;
}

/** The folder that a new session works on: with several open, the one that holds the active file. */
export function openFolder(editor = vscode.window.activeTextEditor): string | null {
  const active = editor?.document.uri.with({ scheme: 'file', query: '' });
  return (active && folderOf(active)) ?? openFolders()[0]?.path ?? null;
}

/** Follows links as far as the path exists. */
export function realPathOf(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(realPathOf(parent), path.basename(file));
  }
}

/** The file's path inside `folder`, with `/`, whichever links either was reached by. Undefined if it is outside. */
export function pathInside(folder: string, uri: vscode.Uri): string | undefined {
  if (uri.scheme !== 'file') return undefined;
  const relative = path.relative(realPathOf(folder), realPathOf(uri.fsPath));
  const parts = relative.split(path.sep);
  return parts[0] === '..' || path.isAbsolute(relative) ? undefined : parts.join('/');
}

/** A session's folder under the name that this window knows it by, so that no file is opened twice. */
export function rootOf(folder: string): vscode.Uri {
  const open = vscode.workspace.workspaceFolders?.find(({ uri }) => pathInside(folder, uri) === '');
  return open?.uri ?? vscode.Uri.file(folder);
}
