import os from 'node:os';
import * as vscode from 'vscode';
import { plural } from '../runtime/protocol/format.ts';
import { toMarkdown } from '../runtime/protocol/markdown.ts';
import type { SessionSummary } from '../runtime/protocol/transcript.ts';
import type { Chat } from './chat.ts';
import type { Attachments } from './context/attachments.ts';
import type { Drafts } from './drafts.ts';
import { openFolders, rootOf } from './folders.ts';
import { confirm } from './notices.ts';
import type { Runtime } from './runtime.ts';
import type { ShownSession } from './shown-session.ts';

/** The sessions of this window's folders. */
export interface History {
  /** Newest first. With no folder open, those of every folder. */
  list: (limit: number, query?: string) => Promise<SessionSummary[]>;
  rename: (session_id: string, title: string) => Promise<void>;
  /** Asks first if that would lose work. */
  remove: (session_id: string) => Promise<void>;
  /** Asks where to save it, and then opens it. */
  exportMarkdown: (session_id: string) => Promise<void>;
  onDidRename: vscode.Event<SessionSummary>;
}

interface Parts {
  runtime: Runtime;
  shown: ShownSession;
  chat: Chat;
  drafts: Drafts;
  attachments: Attachments;
}

function fileNameOf(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['session'];
  return `${words.slice(0, 8).join('-')}.md`;
}

export function createHistory({ runtime: { call }, shown, chat, drafts, attachments }: Parts): History {
  const renamed = new vscode.EventEmitter<SessionSummary>();
  return {
    async list(limit, query) {
      const folders = openFolders().map(({ path }) => path);
      const lists = await Promise.all(
        (folders.length ? folders : [undefined]).map((workspace) =>
          call('list_sessions', { limit, workspace, query }),
        ),
      );
      const all = lists.flatMap(({ sessions }) => sessions);
      return all.sort((a, b) => b.updated_at - a.updated_at).slice(0, limit);
    },

    rename: async (session_id, title) => renamed.fire(await call('rename_session', { session_id, title })),

    async remove(session_id) {
      const session = await call('get_session', { session_id });
      const { title, pending, running, seq } = session;
      const queued = chat.queue.of(session_id);
      const loss = [
        running && 'It is running, and will be stopped.',
        pending > 0 && `Its changes to ${plural(pending, 'file')} have not been accepted, and will be lost.`,
        queued.length > 0 && `${plural(queued.length, 'queued message')} will be lost.`,
      ].filter(Boolean);
      if (loss.length > 0 && !(await confirm(`Delete "${title}"?`, loss.join(' '), 'Delete'))) return;
      await attachments.drop(queued.flatMap(({ id }) => chat.queue.take(id)?.chips ?? []));
      if (running) {
        await call('kill', { session_id });
        await call('stream', { session_id, after: seq, until_idle: true });
      }
      await call('delete_session', { session_id });
      if (shown.id === session_id) await shown.show(null);
      await drafts.forget(session);
    },

    async exportMarkdown(session_id) {
      const transcript = await call('transcript', { session_id });
      const { folder, scripted, title } = transcript;
      const place = folder && !scripted ? rootOf(folder) : vscode.Uri.file(os.homedir());
      const defaultUri = vscode.Uri.joinPath(place, fileNameOf(title));
      const target = await vscode.window.showSaveDialog({ defaultUri, title: 'Export the session' });
      if (!target) return;
      await vscode.workspace.fs.writeFile(target, Buffer.from(toMarkdown(transcript)));
      await vscode.commands.executeCommand('vscode.open', target);
    },
    onDidRename: renamed.event,
  };
}
