import { realpathSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';

/** The folder that a new session works on: with several open, the one that holds the active file. */
export function openFolder(): string | null {
  const active = vscode.window.activeTextEditor?.document.uri.with({ scheme: 'file', query: '' });
  const folder =
    (active && vscode.workspace.getWorkspaceFolder(active)) ?? vscode.workspace.workspaceFolders?.[0];
  return folder?.uri.scheme === 'file' ? folder.uri.fsPath : null;
}

/** Follows links as far as the path exists. */
function resolved(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(resolved(parent), path.basename(file));
  }
}

/** The file's path inside `folder`, with `/`, whichever links either was reached by. Undefined if it is outside. */
export function pathInside(folder: string, uri: vscode.Uri): string | undefined {
  if (uri.scheme !== 'file') return undefined;
  const relative = path.relative(resolved(folder), resolved(uri.fsPath));
  const parts = relative.split(path.sep);
  return parts[0] === '..' || path.isAbsolute(relative) ? undefined : parts.join('/');
}

/** A session's folder under the name that this window knows it by, so that no file is opened twice. */
export function rootOf(folder: string): vscode.Uri {
  const open = vscode.workspace.workspaceFolders?.find(({ uri }) => pathInside(folder, uri) === '');
  return open?.uri ?? vscode.Uri.file(folder);
}
