import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import { plural } from '../runtime/protocol/format.ts';
import type { ComposerActions } from '../runtime/protocol/sidebar.ts';
import { plain } from './context/pickers.ts';
import { notify, registerCommands } from './notices.ts';
import { approvesPlans } from './settings.ts';
import type { SidebarParts } from './sidebar-actions.ts';
import type { Sidebar } from './sidebar.ts';

const MAX_LISTED = 200;
const QUEUE_ACTIONS = { send: 'Send now', edit: 'Edit', remove: 'Remove' } as const;

/** The palette's way to what the chat and the list of sessions offer. */
export function registerChatCommands(parts: SidebarParts, sidebar: Sidebar): vscode.Disposable {
  const { runtime, shown, chat, drafts, history } = parts;

  async function pickSession(title: string): Promise<string | undefined> {
    const sessions = await history.list(MAX_LISTED);
    if (sessions.length === 0) throw new PlntError('not_found', 'There are no sessions here yet.');
    const items = sessions.map(({ session_id, title, running, pending, updated_at }) => ({
      session_id,
      label: plain(title || 'Untitled'),
      description: running
        ? 'running'
        : pending
          ? `${plural(pending, 'file')} to review`
          : new Date(updated_at * 1000).toLocaleString(),
    }));
    return (await vscode.window.showQuickPick(items, { title }))?.session_id;
  }

  /** Acts on the session of the active tab, else on the one on show, else on one that the user picks. */
  const onSession = (title: string, act: (session_id: string) => unknown) => async () => {
    const session_id = sidebar.activeTab() ?? shown.id ?? (await pickSession(title));
    if (session_id) await act(session_id);
  };

  /** The chat's own menu means the chat under it, whichever tab is active. */
  const onShown = (act: (session_id: string) => unknown) => () => shown.id && act(shown.id);

  async function rename(session_id: string): Promise<void> {
    const title = await vscode.window.showInputBox({
      title: 'Rename the session',
      value: (await runtime.call('get_session', { session_id })).title,
      validateInput: (value) => (value.trim() ? undefined : 'The title is empty.'),
    });
    if (title) await history.rename(session_id, title);
  }

  async function pick(what: ComposerActions['pick']['input']['what']): Promise<void> {
    await shown.load();
    if (shown.session && (what === 'folder' || shown.session.scripted)) await shown.show(null);
    await sidebar.api('pick', { what, text: '' });
    await sidebar.reveal('chat');
  }

  async function sendMessage(): Promise<void> {
    const prompt = 'While a run is going, the message waits for it to end.';
    const text = await vscode.window.showInputBox({ title: 'Send a message', prompt });
    if (!text) return;
    await shown.load();
    if (shown.session?.scripted) await shown.show(null);
    const sending = drafts.send(shown.session, text).catch(async (error: unknown) => {
      // The input box has closed, so the text waits in the message box.
      await sidebar.setDraft(text, []);
      throw error;
    });
    await Promise.all([sending, sidebar.reveal('chat')]);
  }

  async function showQueue(): Promise<void> {
    const messages = chat.queue.of(shown.id).map((message) => ({ ...message, label: plain(message.text) }));
    if (messages.length === 0) return notify('info', 'No message is queued in this session.');
    const message = await vscode.window.showQuickPick(messages, { title: 'Queued messages' });
    if (!message) return;
    const actions = (['send', 'edit', 'remove'] as const)
      .filter((action) => action !== 'send' || message.held)
      .map((action) => ({ action, label: QUEUE_ACTIONS[action] }));
    const picked = await vscode.window.showQuickPick(actions, { title: message.label });
    const text = picked && (await sidebar.api('queued', { id: message.id, action: picked.action }));
    if (text) await sidebar.setDraft(text, []);
  }

  return registerCommands({
    addContext: () => pick('context'),
    selectAgent: () => pick('agent'),
    selectFolder: () => pick('folder'),
    sendMessage,
    showQueue,
    toggleApprovePlan: async () => {
      await sidebar.api('set_approve_plan', { on: !approvesPlans() });
      const now = approvesPlans() ? 'plans wait for your approval' : 'plans run at once';
      vscode.window.setStatusBarMessage(`plnt: ${now}`, 4000);
    },
    switchSession: async () => {
      const session_id = await pickSession('Switch to a session');
      if (session_id) await Promise.all([shown.show(session_id), sidebar.reveal('chat')]);
    },
    // Always asked for, since a deleted session can't be brought back.
    deleteSession: async () => {
      const session_id = await pickSession('Delete a session');
      if (session_id) await history.remove(session_id);
    },
    renameSession: onSession('Rename a session', rename),
    exportSession: onSession('Export a session', history.exportMarkdown),
    openInTab: onSession('Open a session in an editor tab', sidebar.openTab),
    'menu.renameSession': onShown(rename),
    'menu.exportSession': onShown(history.exportMarkdown),
    'menu.openInTab': onShown(sidebar.openTab),
  });
}
