import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import { openFolders, pathInside } from './folders.ts';
import type { SidebarParts } from './sidebar-actions.ts';

/** Models shorten `app/store.py` to `store.py`. These are the files that `name` may stand for. */
async function filesEndingIn({ files }: SidebarParts, root: string, name: string): Promise<string[]> {
  const folder = openFolders().find((open) => open.path === root);
  const entries = folder ? await files.entries(folder, false) : [];
  return entries.map((entry) => entry.path).filter((file) => file.endsWith(`/${name}`));
}

/** Opens a file that a reply names. `name` comes from a model's text, so it opens nothing outside the session's folder. */
export async function openReference(parts: SidebarParts, name: string, line?: number): Promise<void> {
  const { shown, review } = parts;
  const missing = new PlntError('not_found', `There is no file "${name}" in this session's folder.`);
  const root = shown.root?.fsPath;
  if (!root) throw missing;
  const uri = vscode.Uri.file(path.resolve(root, name));
  const inside = pathInside(root, uri);
  const index = line === undefined ? undefined : Math.max(0, line - 1);
  const file = shown.changes.files.find((changed) => changed.path === name || changed.path === inside);
  if (file) return review.diffs.openFile(file, { line: index });
  if (!inside) throw missing;
  if (!existsSync(uri.fsPath)) {
    const found = await filesEndingIn(parts, root, inside);
    if (found.length === 0) throw missing;
    const meant =
      found.length === 1
        ? found[0]
        : await vscode.window.showQuickPick(found.sort(), { title: `Which ${name}?` });
    return meant === undefined ? undefined : openReference(parts, meant, line);
  }
  if (statSync(uri.fsPath).isDirectory()) return vscode.commands.executeCommand('revealInExplorer', uri);
  const selection = index === undefined ? undefined : new vscode.Range(index, 0, index, 0);
  await vscode.commands.executeCommand('vscode.open', uri, { selection });
}
