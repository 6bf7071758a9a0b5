import * as vscode from 'vscode';
import { pathInside } from '../folders.ts';
import type { ShownSession } from '../shown-session.ts';

/**
 * Keeps the review true to the user's text, as they type and as other programs write their files.
 * `onAnyEdit` also hears of files that have no pending change.
 */
export function followUserEdits(shown: ShownSession, onAnyEdit: () => void): vscode.Disposable {
  let watched: { root: vscode.Uri; watcher: vscode.Disposable } | undefined;
  /** The changed file that each path belongs to. A renamed file has two paths. */
  let owners = new Map<string, string>();

  function onPath(path: string): void {
    const owner = owners.get(path);
    if (owner) shown.touch([owner]);
    else if (!path.startsWith('.git/')) onAnyEdit();
  }

  function onEdit(uri: vscode.Uri): void {
    const path = watched && pathInside(watched.root.fsPath, uri);
    if (path) onPath(path);
  }

  function watch(root: vscode.Uri): vscode.Disposable {
    const files = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(root, '**'));
    // A build fires thousands of events, so these are matched by name alone, without a look at the disk.
    const onDisk = ({ path }: vscode.Uri): void => onPath(path.slice(root.path.length + 1));
    return vscode.Disposable.from(
      files,
      files.onDidChange(onDisk),
      files.onDidCreate(onDisk),
      files.onDidDelete(onDisk),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onEdit(document.uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => onEdit(uri)),
      // The watcher skips what `files.watcherExclude` names, and reports a deleted folder without its files.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && shown.touch()),
    );
  }

  const listener = shown.onDidChange(() => {
    const { files } = shown.changes;
    owners = new Map(
      files.flatMap(({ path, from }) => [[path, path] as const, [from ?? path, path] as const]),
    );
    const root = files.length > 0 ? shown.root : null;
    if (root?.path === watched?.root.path) return;
    watched?.watcher.dispose();
    watched = root ? { root, watcher: watch(root) } : undefined;
  });
  return vscode.Disposable.from(listener, { dispose: () => void watched?.watcher.dispose() });
}
