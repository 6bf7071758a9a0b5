import type * as vscode from 'vscode';
import type { Chat } from './chat.ts';
import type { Connection } from './models/connection.ts';
import type { Runtime } from './runtime.ts';
import type { ShownSession } from './shown-session.ts';
import type { Sidebar } from './sidebar.ts';

/** What the features that stand beside the chat are built on. */
export interface Parts {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  runtime: Runtime;
  connection: Connection;
  shown: ShownSession;
  chat: Chat;
  sidebar: Sidebar;
}
