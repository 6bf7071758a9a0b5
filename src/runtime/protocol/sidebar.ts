import type { ChangedFile } from './changes.ts';
import type { RuntimeApi } from './operations.ts';
import type { Signature } from './rpc.ts';

export interface SidebarState {
  /** The session on show. Null until the first message of a new one. */
  session_id: string | null;
  /** The open folder, as `list_sessions` takes it. */
  workspace: string | null;
  trusted: boolean;
  /** The connected model's name. Null shows the first-run screen. */
  model: string | null;
  screen: 'chat' | 'sessions';
  /** The changes of the session on show. */
  changes: ChangedFile[];
  /** Goes up whenever the message box should take the focus. */
  focus: number;
  /** Goes up when the runtime was restarted: streams have ended, and must be opened again. */
  epoch: number;
}

export type SidebarCommand =
  'open_folder' | 'manage_trust' | 'select_model' | 'play_demo' | 'accept_all' | 'reject_all';

type Action<Input> = Signature<Input, void>;

/** What the extension does for its webview. */
export interface SidebarActions {
  /** Sends the state at once and after each change. The first call tells the extension that the view is ready. */
  watch_state: Signature<Record<string, never>, void, SidebarState>;
  /** Shows a session, or with null an empty chat. */
  show_session: Action<{ session_id: string | null }>;
  /** Deletes a session, after asking if it has pending changes. */
  remove_session: Action<{ session_id: string }>;
  /** Sends a message to the session on show, which is made if need be. */
  ask: Action<{ text: string }>;
  /** Checks an Anthropic key and stores it. A wrong key is an error, and is not stored. */
  connect: Action<{ key: string }>;
  /** Opens a file of the session's workspace: its diff while it has changes, else the file. Lines count from 1. */
  open_file: Action<{ path: string; line?: number }>;
  /** Opens one file's diff, or with no path that of all files. */
  open_diff: Action<{ path?: string }>;
  /** Only `http` and `https`. */
  open_link: Action<{ url: string }>;
  copy_text: Action<{ text: string }>;
  run_command: Action<{ command: SidebarCommand }>;
}

/** The operations that the webview may call on the runtime. */
export const SIDEBAR_OPERATIONS = [
  'list_sessions',
  'list_installs',
  'get_session',
  'transcript',
  'events',
  'stream',
  'kill',
  'answer_approval',
  'answer_plan',
  'steer',
  'retry',
  'rewind',
  'rename_session',
] as const;

export type SidebarApi = SidebarActions & Pick<RuntimeApi, (typeof SIDEBAR_OPERATIONS)[number]>;
