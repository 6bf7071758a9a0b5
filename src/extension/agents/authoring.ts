import path from 'node:path';
import * as vscode from 'vscode';
import { causeOfFault } from '../../runtime/protocol/agents-view.ts';
import { pathInside } from '../folders.ts';
import { notify, reporting } from '../notices.ts';
import type { Overview } from './overview.ts';

/** The editor cuts a range down to its line. */
const LINE_END = 10_000;

/** Helps whoever edits an agent's files, once the agents have been loaded: faults are marked where they are. */
export function followAuthoring(overview: Overview, upgrade: (name: string) => unknown): vscode.Disposable {
  const diagnostics = vscode.languages.createDiagnosticCollection('plnt');
  /** A mark must go when its file is mended, by whichever program. */
  const watchers = new Map<string, vscode.Disposable>();
  const reload = (): void => void overview.load().catch(() => {});

  function watch(file: string): vscode.Disposable {
    const beside = new vscode.RelativePattern(vscode.Uri.file(path.dirname(file)), '*');
    const watcher = vscode.workspace.createFileSystemWatcher(beside, true);
    const onEvent = (uri: vscode.Uri): unknown => uri.fsPath === vscode.Uri.file(file).fsPath && reload();
    return vscode.Disposable.from(watcher, watcher.onDidChange(onEvent), watcher.onDidDelete(onEvent));
  }

  function mark(): void {
    const faults = (overview.latest().overview?.errors ?? []).flatMap((fault) =>
      fault.file && fault.line ? { file: fault.file, line: fault.line - 1, text: causeOfFault(fault) } : [],
    );
    diagnostics.clear();
    diagnostics.set(
      faults.map(({ file, line, text }): [vscode.Uri, vscode.Diagnostic[]] => {
        const range = new vscode.Range(line, 0, line, LINE_END);
        return [
          vscode.Uri.file(file),
          [Object.assign(new vscode.Diagnostic(range, text), { source: 'plnt' })],
        ];
      }),
    );
    for (const { file } of faults) if (!watchers.has(file)) watchers.set(file, watch(file));
    for (const [file, watcher] of watchers) {
      if (faults.some((fault) => fault.file === file)) continue;
      watcher.dispose();
      watchers.delete(file);
    }
  }

  async function onSave({ uri }: vscode.TextDocument): Promise<void> {
    const known = overview.latest().overview;
    if (!known) return;
    const holds = (source: string | null): boolean =>
      source !== null && pathInside(source, uri) !== undefined;
    const edited = known.installs.find(({ source }) => holds(source));
    if (
      !edited &&
      ![...known.project_bundles, ...known.servers].some((item) => holds(item.path)) &&
      !holds(known.servers_file)
    )
      return;
    const { installs } = await overview.load();
    // An install is frozen, which its author would otherwise find out by running the old one. It is said once.
    if (
      edited?.upgrade === null &&
      installs.some((install) => install.name === edited.name && install.upgrade)
    )
      notify(
        'info',
        `The source of ${edited.name} has changed. The installed copy runs until you upgrade it.`,
        {
          Upgrade: () => upgrade(edited.name),
        },
      );
  }

  return vscode.Disposable.from(
    diagnostics,
    overview.onDidLoad(mark),
    vscode.workspace.onDidSaveTextDocument((document) => reporting(() => onSave(document))),
    { dispose: () => void vscode.Disposable.from(...watchers.values()).dispose() },
  );
}
