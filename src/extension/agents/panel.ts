import { once } from 'node:events';
import * as vscode from 'vscode';
import type { AgentsState, AgentsViewApi, EntryId } from '../../runtime/protocol/agents-view.ts';
import { clientOf, type Handlers } from '../../runtime/protocol/rpc.ts';
import type { Parts } from '../parts.ts';
import { attachWebview } from '../webview.ts';
import type { Overview } from './overview.ts';

const VIEW = 'plnt.agents';
const SETTLE_MS = 200;
const PROJECT_FILES =
  '**/{.plnt/**,.claude/**,.agents/**,.github/agents/**,.github/skills/**,mcp.json,.mcp.json}';

export type ViewActions = Handlers<Omit<AgentsViewApi, 'watch_state'>>;

export interface Panel extends vscode.Disposable {
  show: (id?: EntryId) => void;
}

/** The Agents view, as an editor tab. While it is on show, it follows whatever could change what it lists. */
export function createPanel(
  { context, runtime, shown }: Parts,
  overview: Overview,
  actions: () => ViewActions,
): Panel {
  const asked = new vscode.EventEmitter<void>();
  let panel: vscode.WebviewPanel | undefined;
  let wanted: AgentsState['wanted'] = null;
  let timer: NodeJS.Timeout | undefined;

  function refresh(): void {
    clearTimeout(timer);
    // The view shows a failure.
    if (panel?.visible) timer = setTimeout(() => void overview.load().catch(() => {}), SETTLE_MS);
  }

  async function watch(send: (state: AgentsState) => void, signal: AbortSignal): Promise<void> {
    const push = (): void =>
      send({
        ...overview.latest(),
        folder: overview.workspace() ?? null,
        trusted: vscode.workspace.isTrusted,
        wanted,
      });
    const listeners = vscode.Disposable.from(overview.onDidLoad(push), asked.event(push));
    push();
    if (!signal.aborted) await once(signal, 'abort');
    listeners.dispose();
  }

  function adopt(opened: vscode.WebviewPanel): void {
    panel?.dispose();
    panel = opened;
    opened.iconPath = vscode.Uri.joinPath(context.extensionUri, 'media', 'icon.png');
    const api = clientOf<AgentsViewApi>({
      ...actions(),
      watch_state: (_input, { onItem, signal }) => watch(onItem, signal),
    });
    const files = vscode.workspace.createFileSystemWatcher(PROJECT_FILES);
    let { running } = shown;
    const registrations = vscode.Disposable.from(
      attachWebview(opened.webview, context.extensionUri, 'agents', api),
      files,
      // A run can have stored an approval.
      shown.onDidChange(() => running !== (running = shown.running) && refresh()),
      ...[
        opened.onDidChangeViewState,
        files.onDidCreate,
        files.onDidChange,
        files.onDidDelete,
        runtime.onDidRestart,
        vscode.window.onDidChangeWindowState,
        vscode.workspace.onDidSaveTextDocument,
        vscode.workspace.onDidChangeConfiguration,
        vscode.workspace.onDidChangeWorkspaceFolders,
        vscode.workspace.onDidGrantWorkspaceTrust,
      ].map((event: vscode.Event<unknown>) => event(refresh)),
    );
    opened.onDidDispose(() => {
      registrations.dispose();
      clearTimeout(timer);
      [panel, wanted] = [undefined, null];
    });
    overview.load().catch(() => {});
  }

  function show(id?: EntryId): void {
    if (id) wanted = { id, turn: Date.now() };
    asked.fire();
    if (panel) return (panel.reveal(), refresh());
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    adopt(vscode.window.createWebviewPanel(VIEW, 'Agents', vscode.ViewColumn.Active, options));
  }

  const serializer = vscode.window.registerWebviewPanelSerializer(VIEW, {
    deserializeWebviewPanel: (restored) => Promise.resolve(adopt(restored)),
  });
  return { show, dispose: () => void vscode.Disposable.from(serializer, asked).dispose() };
}
