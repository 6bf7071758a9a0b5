import path from 'node:path';
import * as vscode from 'vscode';
import type { EditorApi } from '../runtime/protocol/editor.ts';
import { explain } from '../runtime/protocol/errors.ts';
import { plural } from '../runtime/protocol/format.ts';
import { clientOf } from '../runtime/protocol/rpc.ts';
import { createAgents } from './agents/agents.ts';
import { bufferHandlers } from './buffers.ts';
import { registerChatCommands } from './chat-commands.ts';
import { createChat } from './chat.ts';
import { createActiveEditor } from './context/active-editor.ts';
import { createAttachments } from './context/attachments.ts';
import { registerEditorCommands } from './context/editor-commands.ts';
import { createFileIndex } from './context/file-index.ts';
import { createDrafts } from './drafts.ts';
import { createHistory } from './history.ts';
import { languageModelHandlers } from './language-models.ts';
import { checkModel } from './models/check.ts';
import { createConnection } from './models/connection.ts';
import { selectModel } from './models/select.ts';
import { notify, registerCommands, setContext } from './notices.ts';
import { createReview } from './review/review.ts';
import { findRipgrep } from './ripgrep.ts';
import { createRuntime } from './runtime.ts';
import { runSettings, watchSettings } from './settings.ts';
import { createShownSession } from './shown-session.ts';
import { createSidebar } from './sidebar.ts';
import { createStatus } from './status/status.ts';

/** Only registers things: the runtime starts with the first call that needs it. */
export function activate(context: vscode.ExtensionContext): object | undefined {
  context.subscriptions.push(watchSettings());
  const log = vscode.window.createOutputChannel('plnt', { log: true });
  const connection = createConnection(context.secrets, process.env);
  let ripgrep = process.env.PLNT_RIPGREP;
  const editor = clientOf<EditorApi>({
    ...bufferHandlers,
    ...languageModelHandlers,
    settings: async () => ({
      ...runSettings(),
      ...(await connection.variables()),
      PLNT_RIPGREP: (ripgrep ??= findRipgrep(vscode.env.appRoot)),
    }),
  });
  const runtime = createRuntime({
    extensionPath: context.extensionPath,
    environment: process.env,
    editor,
    log,
  });
  const memory = context.workspaceState;
  const shown = createShownSession(runtime, memory, log);
  const attachments = createAttachments(context.storageUri ?? context.globalStorageUri, process.env);
  const chat = createChat({ runtime, shown, connection, attachments, memory });
  const active = createActiveEditor();
  const drafts = createDrafts({ chat, attachments, active, memory });
  const history = createHistory({ runtime, shown, chat, drafts, attachments });
  const packaged = `dist/node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`;
  const files = createFileIndex(
    () => (ripgrep ??= findRipgrep(vscode.env.appRoot)) ?? path.join(context.extensionPath, packaged),
  );
  const review = createReview({ runtime, shown, chat, log, memory });
  const chatParts = { runtime, shown, connection, chat, drafts, attachments, active, files, history, review };
  const sidebar = createSidebar(context.extensionUri, chatParts);
  const parts = { context, log, runtime, connection, shown, chat, sidebar };
  const agents = createAgents(parts);
  const status = createStatus(parts);

  context.subscriptions.push(
    agents,
    status,
    sidebar,
    review,
    shown,
    runtime,
    connection,
    active,
    registerEditorCommands(chatParts, sidebar),
    registerChatCommands(chatParts, sidebar),
    vscode.workspace.onDidCreateFiles(files.expire),
    vscode.workspace.onDidRenameFiles(files.expire),
    vscode.workspace.onDidDeleteFiles(files.expire),
    shown.onDidChange(() => setContext('hasSession', shown.id !== null)),
    shown.onDidChange(() => setContext('running', shown.running)),
    runtime.onDidGiveUp((error) =>
      notify('error', explain(error), { 'Show Log': () => log.show(), Restart: runtime.restart }),
    ),
    registerCommands({
      ask: () => sidebar.reveal('chat').then(chat.warmUp),
      newChat: () => Promise.all([shown.show(null), sidebar.reveal('chat')]),
      showSessions: sidebar.toggleSessions,
      playDemo: () => Promise.all([sidebar.reveal('chat'), chat.playDemo()]),
      stop: () => chat.stop(sidebar.activeTab()),
      selectModel: () => selectModel(runtime, connection),
      checkModel: () => checkModel(runtime, connection),
      forgetKey: async () =>
        notify(
          'info',
          (await connection.forgetKey()) ? 'The key is deleted.' : 'No key is stored for this model.',
        ),
      forgetApprovals: async () =>
        notify(
          'info',
          `Withdrew ${plural((await runtime.call('forget_approvals', {})).forgotten, 'approval')}.`,
        ),
      openSettings: () =>
        vscode.commands.executeCommand('workbench.action.openSettings', `@ext:${context.extension.id}`),
      showLog: () => log.show(),
      restartRuntime: runtime.restart,
    }),
  );

  // Whatever is returned can be reached by every other extension, so only tests get these.
  const testing = context.extensionMode === vscode.ExtensionMode.Test;
  return testing ? { ...parts, ...chatParts, editor, agents, status } : undefined;
}
