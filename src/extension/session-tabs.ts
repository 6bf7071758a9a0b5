import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import { TAB_SESSION } from '../runtime/protocol/sidebar.ts';
import type { Session } from '../runtime/protocol/transcript.ts';
import { chatApi } from './chat-page.ts';
import type { Page, SidebarParts } from './sidebar-actions.ts';
import { attachWebview } from './webview.ts';

const TYPE = 'plnt.session';
const MAX_TITLE_LENGTH = 32;

/** Chats in editor tabs. Each stays with its session, whatever the sidebar shows. */
export interface SessionTabs extends vscode.Disposable {
  open: (session_id: string) => Promise<void>;
  active: () => string | undefined;
  shows: (session_id: string) => boolean;
  onDidChangeVisibility: vscode.Event<void>;
}

function titleOf(title: string): string {
  const characters = [...(title || 'plnt')];
  return characters.slice(0, MAX_TITLE_LENGTH).join('') + (characters.length > MAX_TITLE_LENGTH ? '…' : '');
}

export function createSessionTabs(extensionUri: vscode.Uri, parts: SidebarParts, sidebar: Page): SessionTabs {
  const { runtime, history } = parts;
  const visibility = new vscode.EventEmitter<void>();
  const panels = new Map<string, vscode.WebviewPanel>();

  function adopt(panel: vscode.WebviewPanel, session: Session, focus: number): void {
    const { session_id, title } = session;
    const api = chatApi(parts, {
      ...sidebar,
      id: () => session_id,
      session: () => session,
      own: () => ({ ...sidebar.own(), place: 'tab', screen: 'chat', focus, runs: [] }),
    });
    panels.get(session_id)?.dispose();
    panels.set(session_id, panel);
    panel.title = titleOf(title);
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media/icon.png');
    const link = attachWebview(panel.webview, extensionUri, 'sidebar', api);
    panel.onDidChangeViewState(() => visibility.fire());
    panel.onDidDispose(() => {
      link.dispose();
      panels.delete(session_id);
      visibility.fire();
    });
    visibility.fire();
  }

  async function deserializeWebviewPanel(
    panel: vscode.WebviewPanel,
    saved?: [string, unknown][],
  ): Promise<void> {
    try {
      const session_id = String(new Map(saved).get(TAB_SESSION));
      adopt(panel, await runtime.call('get_session', { session_id }), 0);
    } catch (error) {
      if (!(error instanceof PlntError && error.code === 'not_found')) throw error;
      panel.dispose();
    }
  }

  const registrations = vscode.Disposable.from(
    vscode.window.registerWebviewPanelSerializer(TYPE, { deserializeWebviewPanel }),
    runtime.onDidDeleteSession((session_id) => void panels.get(session_id)?.dispose()),
    history.onDidRename(({ session_id, title }) => {
      const panel = panels.get(session_id);
      if (panel) panel.title = titleOf(title);
    }),
  );
  return {
    async open(session_id) {
      const session = await runtime.call('get_session', { session_id });
      const known = panels.get(session_id);
      if (known) return known.reveal();
      const options = { retainContextWhenHidden: true, enableFindWidget: true };
      adopt(vscode.window.createWebviewPanel(TYPE, '', vscode.ViewColumn.Active, options), session, 1);
    },
    active: () => [...panels].find(([, panel]) => panel.active)?.[0],
    shows: (session_id) => panels.get(session_id)?.visible ?? false,
    onDidChangeVisibility: visibility.event,
    dispose: () => void registrations.dispose(),
  };
}
