import { once } from 'node:events';
import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import { type Client, clientOf } from '../runtime/protocol/rpc.ts';
import {
  SIDEBAR_OPERATIONS,
  type SidebarActions,
  type SidebarApi,
  type SidebarState,
} from '../runtime/protocol/sidebar.ts';
import { openFolder } from './folders.ts';
import { notify, reporting } from './notices.ts';
import { sidebarActions, type SidebarParts } from './sidebar-actions.ts';
import { attachWebview } from './webview.ts';

const VIEW = 'plnt.chat';

type Forwarded = Omit<SidebarApi, keyof SidebarActions>;

export interface Sidebar extends vscode.Disposable {
  /** Brings the sidebar up on a screen. The chat's message box takes the focus. */
  reveal: (screen: SidebarState['screen']) => Promise<void>;
  /** Goes to the list of sessions, or back from it. */
  toggleSessions: () => Promise<void>;
  /** What the webview may call. */
  api: Client<SidebarApi>;
}

export function createSidebar(extensionUri: vscode.Uri, parts: SidebarParts): Sidebar {
  const { runtime, shown, connection } = parts;
  const changed = new vscode.EventEmitter<void>();
  const own: Pick<SidebarState, 'screen' | 'focus' | 'epoch'> = { screen: 'chat', focus: 0, epoch: 0 };
  let visible = (): boolean => false;

  const update = (values: Partial<typeof own> = {}): void => {
    Object.assign(own, values);
    changed.fire();
  };

  async function watch(send: (state: SidebarState) => void, signal: AbortSignal): Promise<void> {
    let last: string | undefined;
    const push = async (): Promise<void> => {
      const model = await connection.modelName();
      const state = {
        ...own,
        model,
        session_id: shown.id,
        changes: shown.changes.files,
        workspace: openFolder(),
        trusted: vscode.workspace.isTrusted,
      };
      const json = JSON.stringify(state);
      if (json !== last && !signal.aborted) send(state);
      last = json;
    };
    const listener = changed.event(() => void reporting(push));
    void reporting(push);
    void reporting(shown.load);
    if (!signal.aborted) await once(signal, 'abort');
    listener.dispose();
  }

  const forward: Client<Forwarded> = (name, input, options) =>
    SIDEBAR_OPERATIONS.includes(name)
      ? runtime.call(name, input as never, options as never)
      : Promise.reject(new PlntError('forbidden', `The sidebar may not call "${name}".`));

  const api = clientOf<SidebarActions, Forwarded>(
    {
      ...sidebarActions(parts),
      watch_state: (_input, { onItem, signal }) => watch(onItem, signal),
      show_session: async ({ session_id }) => {
        const showing = shown.show(session_id);
        update({ screen: 'chat' });
        await showing;
      },
    },
    forward,
  );

  function resolveWebviewView(view: vscode.WebviewView): void {
    const link = attachWebview(view.webview, extensionUri, 'sidebar', api);
    view.onDidDispose(() => {
      link.dispose();
      visible = () => false;
    });
    visible = () => view.visible;
  }

  async function reveal(screen: SidebarState['screen']): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    update({ screen, focus: own.focus + (screen === 'chat' ? 1 : 0) });
  }

  const registrations = vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider(
      VIEW,
      { resolveWebviewView },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    shown.onDidRequestApproval(({ agent_id }) => {
      if (!visible())
        notify('info', `${agent_id} waits for you to allow a command.`, { Show: () => reveal('chat') });
    }),
    runtime.onDidRestart(() => update({ epoch: own.epoch + 1 })),
    ...[
      shown.onDidChange,
      connection.onDidChange,
      vscode.workspace.onDidGrantWorkspaceTrust,
      vscode.workspace.onDidChangeWorkspaceFolders,
      vscode.window.onDidChangeActiveTextEditor,
    ].map((event) => event(() => update())),
  );
  return {
    api,
    reveal,
    toggleSessions: () => reveal(own.screen === 'sessions' && visible() ? 'chat' : 'sessions'),
    dispose: () => void registrations.dispose(),
  };
}
