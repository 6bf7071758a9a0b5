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
import { composerActions } from './composer-actions.ts';
import { reporting } from './notices.ts';
import { approvesPlans } from './settings.ts';
import { type Page, sidebarActions, type SidebarParts } from './sidebar-actions.ts';

type Forwarded = Omit<SidebarApi, keyof SidebarActions>;

/** What one page of the chat may call, in the sidebar or in an editor tab. */
export function chatApi(parts: SidebarParts, page: Page): Client<SidebarApi> {
  const { runtime, shown, connection, chat, drafts } = parts;

  async function stateOf(): Promise<SidebarState> {
    const model = await connection.modelName();
    const [session_id, owner] = [page.id(), page.session()];
    // Until its session has loaded, a page must not show the empty chat's draft.
    const loading = session_id !== null && !owner;
    return {
      ...page.own(),
      ...drafts.composing(loading ? { session_id, folder: null } : owner),
      model,
      session_id,
      changes: session_id === shown.id ? shown.changes.files : [],
      reviewed: session_id === shown.id,
      queue: chat.queue.of(session_id),
      trusted: vscode.workspace.isTrusted,
      approve_plan: approvesPlans(),
    };
  }

  async function watch(send: (state: SidebarState) => void, signal: AbortSignal): Promise<void> {
    let last: string | undefined;
    const push = async (): Promise<void> => {
      const state = await stateOf();
      const json = JSON.stringify(state);
      if (json !== last && !signal.aborted) send(state);
      last = json;
    };
    const listener = page.onDidChange(() => void reporting(push));
    void reporting(push);
    void reporting(() => shown.load().then(push));
    if (!signal.aborted) await once(signal, 'abort');
    listener.dispose();
  }

  const forward: Client<Forwarded> = (name, input, options) =>
    SIDEBAR_OPERATIONS.includes(name)
      ? runtime.call(name, input as never, options as never)
      : Promise.reject(new PlntError('forbidden', `The sidebar may not call "${name}".`));

  return clientOf<SidebarActions, Forwarded>(
    {
      ...sidebarActions(parts, page),
      ...composerActions(parts, page),
      watch_state: (_input, { onItem, signal }) => watch(onItem, signal),
    },
    forward,
  );
}
