import * as vscode from 'vscode';
import { PlntError } from '../runtime/protocol/errors.ts';
import { plural } from '../runtime/protocol/format.ts';
import { openFolder } from './folders.ts';
import { type Connection, noModel } from './models/connection.ts';
import { confirm } from './notices.ts';
import type { Runtime } from './runtime.ts';
import type { ShownSession } from './shown-session.ts';

export interface Chat {
  /** Sends a message to the session on show, which is made if need be. */
  ask: (text: string) => Promise<void>;
  playDemo: () => Promise<void>;
  stop: () => Promise<void>;
  remove: (session_id: string) => Promise<void>;
}

export function createChat({ call }: Runtime, shown: ShownSession, connection: Connection): Chat {
  async function begin(workspace: string | null, text: string): Promise<void> {
    const { session_id } = await call('create_session', { workspace });
    try {
      await call('send_message', { session_id, text });
    } catch (error) {
      await call('delete_session', { session_id });
      throw error;
    }
    await shown.show(session_id, true);
  }

  async function ask(text: string): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      throw new PlntError(
        'forbidden',
        'Agents run commands, so they work only in a folder that you trust.',
        'Run "Workspaces: Manage Workspace Trust" and trust this folder.',
      );
    }
    if (!(await connection.modelName())) throw noModel();
    await shown.load();
    // The demo's scripted model has nothing more to say, so a message after it is the start of real work.
    if (!shown.session || shown.session.scripted) return begin(openFolder(), text);
    await call('send_message', { session_id: shown.session.session_id, text });
  }

  async function remove(session_id: string): Promise<void> {
    const { title, pending } = await call('get_session', { session_id });
    const loss = `Its changes to ${plural(pending, 'file')} have not been accepted, and will be lost.`;
    if (pending > 0 && !(await confirm(`Delete "${title}"?`, loss, 'Delete'))) return;
    await call('delete_session', { session_id });
    if (shown.id === session_id) await shown.show(null);
  }

  return {
    ask,
    remove,
    playDemo: async () => shown.show((await call('play_demo', {})).session_id, true),
    stop: async () => void (shown.id && (await call('kill', { session_id: shown.id }))),
  };
}
