import * as vscode from 'vscode';
import type { Attachment } from '../runtime/protocol/attachments.ts';
import type { Client } from '../runtime/protocol/rpc.ts';
import type { OtherRun, SidebarApi, SidebarState } from '../runtime/protocol/sidebar.ts';
import { chatApi } from './chat-page.ts';
import { createSessionTabs } from './session-tabs.ts';
import type { Page, SidebarParts } from './sidebar-actions.ts';
import { attachWebview } from './webview.ts';

const VIEW = 'plnt.chat';

export interface Sidebar extends vscode.Disposable {
  /** Brings the sidebar up on a screen, with the focus in its message box or search box. */
  reveal: (screen: SidebarState['screen']) => Promise<void>;
  /** Goes to the list of sessions, or back from it. */
  toggleSessions: () => Promise<void>;
  /** Opens an empty chat whose messages go to this agent. */
  useAgent: (slug: string) => Promise<void>;
  /** Adds to what is in the message box of the session on show. */
  setDraft: (text: string, attachments: Attachment[]) => Promise<void>;
  openTab: (session_id: string) => Promise<void>;
  /** The session in the active editor tab, if that is one of plnt's. */
  activeTab: () => string | undefined;
  /** Whether a session's chat is in sight, in the sidebar or in an editor tab. */
  shows: (session_id: string) => boolean;
  /** `shows` may now answer otherwise. */
  onDidChangeVisibility: vscode.Event<void>;
  setBadge: (badge: vscode.ViewBadge | undefined) => void;
  /** This window's runs. Those that are not on show are listed above the chat. */
  setRuns: (runs: OtherRun[]) => void;
  /** What the webview may call. */
  api: Client<SidebarApi>;
}

export function createSidebar(extensionUri: vscode.Uri, parts: SidebarParts): Sidebar {
  const { runtime, shown, connection, chat, drafts, active } = parts;
  const changed = new vscode.EventEmitter<void>();
  const visibility = new vscode.EventEmitter<void>();
  const own: ReturnType<Page['own']> = { place: 'sidebar', screen: 'chat', focus: 0, epoch: 0, runs: [] };
  let view: vscode.WebviewView | undefined;
  let badge: vscode.ViewBadge | undefined;
  let inSight: string | null = null;

  function update(values: Partial<typeof own> = {}): void {
    Object.assign(own, values);
    changed.fire();
    const before = inSight;
    inSight = view?.visible && own.screen === 'chat' ? shown.id : null;
    if (inSight !== before) visibility.fire();
  }

  async function reveal(screen: SidebarState['screen']): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    update({ screen, focus: own.focus + 1 });
  }

  const page: Page = {
    id: () => shown.id,
    session: () => shown.session,
    own: () => own,
    onDidChange: changed.event,
    show: async (session_id) => void (await Promise.all([shown.show(session_id), reveal('chat')])),
    openTab: (session_id) => tabs.open(session_id),
  };
  const api = chatApi(parts, page);
  const tabs = createSessionTabs(extensionUri, parts, page);

  function resolveWebviewView(resolved: vscode.WebviewView): void {
    view = Object.assign(resolved, { badge });
    const link = attachWebview(resolved.webview, extensionUri, 'sidebar', api);
    resolved.onDidChangeVisibility(() => update());
    resolved.onDidDispose(() => {
      link.dispose();
      if (view === resolved) view = undefined;
      update();
    });
    update();
  }

  const registrations = vscode.Disposable.from(
    tabs,
    tabs.onDidChangeVisibility(() => visibility.fire()),
    vscode.window.registerWebviewViewProvider(
      VIEW,
      { resolveWebviewView },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    runtime.onDidRestart(() => update({ epoch: own.epoch + 1 })),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('plnt.run') && update()),
    ...[
      shown.onDidChange,
      connection.onDidChange,
      drafts.onDidChange,
      chat.queue.onDidChange,
      active.onDidChange,
      vscode.workspace.onDidGrantWorkspaceTrust,
      vscode.workspace.onDidChangeWorkspaceFolders,
    ].map((event) => event(() => update())),
  );
  return {
    api,
    reveal,
    toggleSessions: () => reveal(own.screen === 'sessions' && view?.visible ? 'chat' : 'sessions'),
    async useAgent(bundle) {
      drafts.update(null, { bundle });
      await page.show(null);
    },
    async setDraft(text, attachments) {
      await shown.load();
      drafts.offer(shown.session, text);
      await Promise.all([drafts.attach(shown.session, attachments), reveal('chat')]);
    },
    openTab: tabs.open,
    activeTab: tabs.active,
    shows: (session_id) => session_id === inSight || tabs.shows(session_id),
    onDidChangeVisibility: visibility.event,
    setBadge(next) {
      badge = next;
      if (view) view.badge = next;
    },
    setRuns: (runs) => update({ runs }),
    dispose: () => void registrations.dispose(),
  };
}
