import path from 'node:path';
import * as vscode from 'vscode';
import type { ChangedFile } from '../../runtime/protocol/changes.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { notify, reporting, setContext } from '../notices.ts';
import type { ShownSession } from '../shown-session.ts';
import { traitsOf } from './describe.ts';
import type { SideDocuments } from './side-documents.ts';
import { activeTab, type Address, addressOf, allTabs, uriInTab, uriOf } from './uris.ts';

const ALL_TITLE = 'plnt: all changes';
/** VS Code loads every file of an all-files diff before it shows the first. */
const MAX_LISTED = 20;
const TYPING_MS = 30_000;

interface OpenOptions extends vscode.TextDocumentShowOptions {
  /** On the right side, from 0. The first change if not given. */
  line?: number;
}

export interface Diffs extends vscode.Disposable {
  openFile: (file: ChangedFile, options?: OpenOptions) => Promise<void>;
  openAll: () => Promise<void>;
  /** The files that the all-files diff was opened with. */
  listed: () => ChangedFile[];
  /** Runs a decision, then moves the diff that the user was in on to what is left. */
  advancing: <T>(decide: () => Promise<T>) => Promise<T>;
}

const isAllFiles = (tab: vscode.Tab | undefined): boolean => !!tab?.label.startsWith(ALL_TITLE);

export function createDiffs(shown: ShownSession, documents: SideDocuments): Diffs {
  let listed = new Set<string>();
  let typedAt = 0;
  let deciding = 0;

  const pending = (name: string): ChangedFile | undefined =>
    shown.changes.files.find((file) => file.path === name);

  function sideUri(file: ChangedFile, side: Address['side']): vscode.Uri {
    if (!shown.id || !shown.root) throw new Error('No session is on show.');
    return uriOf(shown.root, file, { session_id: shown.id, side });
  }

  async function openFile(file: ChangedFile, { line, ...options }: OpenOptions = {}): Promise<void> {
    const uris = [sideUri(file, 'before'), sideUri(file, 'after')];
    const at = line ?? (await documents.fetch(file.path))?.places[0]?.after.start ?? 0;
    const title = `${path.posix.basename(file.path)} (${traitsOf(file).join(', ') || 'proposed'})`;
    const selection = new vscode.Range(at, 0, at, 0);
    await vscode.commands.executeCommand('vscode.diff', ...uris, title, { ...options, selection });
  }

  async function openAll(): Promise<void> {
    await shown.load();
    const { files } = shown.changes;
    if (files.length === 0) return notify('info', 'There are no changes to review.');
    const page = files.slice(0, MAX_LISTED);
    const old = allTabs().filter(isAllFiles);
    listed = new Set(page.map((file) => file.path));
    // A deleted file keeps its empty right side, which carries the buttons.
    const resources = page.map((file) => [
      sideUri(file, 'after').with({ scheme: 'file', query: '' }),
      file.status === 'added' && !file.conflict ? undefined : sideUri(file, 'before'),
      sideUri(file, 'after'),
    ]);
    const pages = Math.ceil(files.length / MAX_LISTED);
    const title = pages > 1 ? `${ALL_TITLE}, page 1 of ${pages}` : ALL_TITLE;
    await close(old);
    await vscode.commands.executeCommand('vscode.changes', title, resources);
  }

  async function close(tabs: vscode.Tab[]): Promise<void> {
    // A tab that went in the meantime makes `close` throw, and needs no closing.
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true).then(undefined, () => {});
  }

  function isFinished(tab: vscode.Tab): boolean {
    if (isAllFiles(tab))
      return listed.size > 0 ? ![...listed].some(pending) : shown.changes.files.length === 0;
    const address = addressOf(uriInTab(tab));
    return !!address && (address.session_id !== shown.id || !pending(address.path));
  }

  async function closeFinished(): Promise<void> {
    await shown.load();
    if (deciding === 0) await close(allTabs().filter(isFinished));
  }

  async function advancing<T>(decide: () => Promise<T>): Promise<T> {
    const tab = activeTab();
    const name = addressOf(uriInTab(tab))?.path;
    const following = shown.changes.files.slice(
      shown.changes.files.findIndex((file) => file.path === name) + 1,
    );
    deciding++;
    try {
      const result = await decide();
      const { files } = shown.changes;
      const next = following.map((file) => pending(file.path)).find(Boolean) ?? files[0];
      const page = files.slice(0, MAX_LISTED);
      const moved = page.length !== listed.size || page.some((file) => !listed.has(file.path));
      if (next && tab === activeTab()) {
        if (name && !pending(name)) await openFile(next);
        else if (isAllFiles(tab) && moved) await openAll();
      }
      return result;
    } finally {
      deciding--;
      await closeFinished();
    }
  }

  /** The all-files diff has a fixed list, and opening it anew would take the focus and the user's place. */
  function offerUnlisted(paths: ReadonlySet<string>): void {
    const { length } = [...paths].filter((name) => pending(name) && !listed.has(name));
    if (length === 0 || listed.size === 0) return;
    const message = `The run changed ${plural(length, 'file')} that this diff does not list.`;
    notify('info', message, { 'Show All Changes': openAll });
  }

  /** Only a single diff can open without taking the focus, and it must not cover a file that is being edited. */
  async function present(paths: ReadonlySet<string>): Promise<void> {
    const file = shown.changes.files.find((changed) => paths.has(changed.path));
    // Fetched first, so that the user cannot open something between the look at their tabs and the diff.
    if (file) await documents.fetch(file.path);
    const tab = activeTab();
    if (isAllFiles(tab)) return offerUnlisted(paths);
    if (!file || addressOf(uriInTab(tab))) return;
    const editing =
      !!tab &&
      (tab.isDirty || tab.input instanceof vscode.TabInputTerminal || Date.now() - typedAt < TYPING_MS);
    await openFile(file, { preserveFocus: true, viewColumn: editing ? vscode.ViewColumn.Beside : undefined });
  }

  function onTabs(): void {
    const tab = activeTab();
    const address = addressOf(uriInTab(tab));
    setContext('diff', isAllFiles(tab) ? 'all' : address ? 'file' : false);
    setContext('conflict', !!address && !!pending(address.path)?.conflict);
  }

  const registrations = vscode.Disposable.from(
    shown.onDidChange(() => {
      onTabs();
      void reporting(closeFinished);
    }),
    shown.onDidFinishRun((paths) => void reporting(() => present(paths))),
    vscode.window.tabGroups.onDidChangeTabs(onTabs),
    vscode.window.tabGroups.onDidChangeTabGroups(onTabs),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isDirty && document === vscode.window.activeTextEditor?.document) typedAt = Date.now();
    }),
    // A restored tab may belong to a session that is no longer on show.
    vscode.workspace.onDidOpenTextDocument(({ uri }) => {
      const address = addressOf(uri);
      if (address && address.session_id !== shown.id) void reporting(closeFinished);
    }),
  );
  return {
    openFile,
    openAll,
    advancing,
    listed: () => shown.changes.files.filter((file) => listed.size === 0 || listed.has(file.path)),
    dispose: () => void registrations.dispose(),
  };
}
