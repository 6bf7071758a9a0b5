import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import type { Handlers } from '../runtime/protocol/rpc.ts';
import type {
  ComposerActions,
  SidebarActions,
  SidebarCommand,
  SidebarState,
} from '../runtime/protocol/sidebar.ts';
import type { Chat } from './chat.ts';
import type { ActiveEditor } from './context/active-editor.ts';
import type { Attachments } from './context/attachments.ts';
import type { FileIndex } from './context/file-index.ts';
import type { Drafts, Owner } from './drafts.ts';
import type { History } from './history.ts';
import { connectKey } from './models/check.ts';
import type { Connection } from './models/connection.ts';
import { openReference } from './references.ts';
import type { Review } from './review/review.ts';
import type { Runtime } from './runtime.ts';
import type { ShownSession } from './shown-session.ts';

export interface SidebarParts {
  runtime: Runtime;
  shown: ShownSession;
  connection: Connection;
  chat: Chat;
  drafts: Drafts;
  attachments: Attachments;
  active: ActiveEditor;
  files: FileIndex;
  history: History;
  review: Review;
}

/** One place where a chat is drawn: the sidebar, or an editor tab. */
export interface Page {
  id: () => string | null;
  /** Null also while it loads. */
  session: () => Owner;
  own: () => Pick<SidebarState, 'place' | 'screen' | 'focus' | 'epoch' | 'runs'>;
  onDidChange: vscode.Event<void>;
  /** Shows a session in the sidebar. */
  show: (session_id: string | null) => Promise<void>;
  openTab: (session_id: string) => Promise<void>;
}

const COMMANDS: Record<SidebarCommand, string> = {
  open_folder:
    process.platform === 'darwin'
      ? 'workbench.action.files.openFileFolder'
      : 'workbench.action.files.openFolder',
  manage_trust: 'workbench.trust.manage',
  select_model: 'plnt.selectModel',
  play_demo: 'plnt.playDemo',
  accept_all: 'plnt.acceptAll',
  reject_all: 'plnt.rejectAll',
};

/** What a page may ask for, apart from its message box. */
export function sidebarActions(
  parts: SidebarParts,
  page: Page,
): Handlers<Omit<SidebarActions, 'watch_state' | keyof ComposerActions>> {
  const { runtime, shown, connection, history, review } = parts;
  /** The review follows the session on show, so a tab that reaches for it has its own shown first. */
  const reviewing = async (): Promise<void> =>
    page.id() === shown.id ? shown.load() : shown.show(page.id());
  return {
    ...review.checks,
    show_session: ({ session_id }) => page.show(session_id),
    history: ({ limit, query }) => history.list(limit, query),
    rename_session: ({ session_id, title }) => history.rename(session_id, title),
    remove_session: ({ session_id }) => history.remove(session_id),
    export_session: ({ session_id }) => history.exportMarkdown(session_id),
    open_tab: ({ session_id }) => page.openTab(session_id),
    connect: ({ key }) => connectKey(runtime, connection, key),
    open_file: ({ path, line }) => reviewing().then(() => openReference(parts, path, line)),
    open_diff: ({ path }) =>
      reviewing().then(() => (path === undefined ? review.diffs.openAll() : openReference(parts, path))),
    open_link: async ({ url }) => {
      if (!/^https?:\/\//i.test(url))
        throw new PlntError('forbidden', 'Only http and https links can be opened.');
      await vscode.env.openExternal(vscode.Uri.parse(url, true));
    },
    copy_text: async ({ text }) => vscode.env.clipboard.writeText(text),
    run_command: async ({ command }) => {
      if (!Object.hasOwn(COMMANDS, command))
        throw new PlntError('not_found', `There is no command "${command}".`);
      await vscode.commands.executeCommand(COMMANDS[command]);
    },
  };
}
