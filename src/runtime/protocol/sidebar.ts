import type { Attachment } from './attachments.ts';
import type { ChangedFile } from './changes.ts';
import type { CheckActions } from './checks.ts';
import type { Chip, Composing, QueuedMessage, Suggestion } from './drafts.ts';
import type { RuntimeApi } from './operations.ts';
import type { Signature } from './rpc.ts';
import type { SessionSummary } from './transcript.ts';

/** The key under which a tab's page remembers its session, so that the tab can be restored. */
export const TAB_SESSION = 'session';

export interface OtherRun {
  session_id: string;
  title: string;
  /** `waiting` is for the user. A run that has ended is listed until it has been looked at. */
  status: 'running' | 'waiting' | 'finished' | 'failed';
}

export interface SidebarState extends Composing {
  place: 'sidebar' | 'tab';
  /** The session on show. Null until the first message of a new one. */
  session_id: string | null;
  trusted: boolean;
  /** The connected model's name. Null shows the first-run screen. */
  model: string | null;
  screen: 'chat' | 'sessions';
  /** Whether the window's review is on this session. Only then are its `changes` known. */
  reviewed: boolean;
  changes: ChangedFile[];
  queue: QueuedMessage[];
  runs: OtherRun[];
  approve_plan: boolean;
  /** Goes up whenever the message box or the search box should take the focus. */
  focus: number;
  /** Goes up when the runtime was restarted: streams have ended, and must be opened again. */
  epoch: number;
}

export type SidebarCommand =
  'open_folder' | 'manage_trust' | 'select_model' | 'play_demo' | 'accept_all' | 'reject_all';

type Action<Input> = Signature<Input, void>;

/** What the extension does for a page's message box. */
export interface ComposerActions {
  /** Sends the text with its chips to the page's session, which is made if need be. A running one queues it. */
  ask: Signature<{ text: string }, { session_id: string }>;
  /** The user has begun to write a message. */
  warm_up: Action<Record<string, never>>;
  /** An item is the start of the output, sent ahead while symbols are looked up. */
  suggest: Signature<{ trigger: '@' | '/'; query: string }, Suggestion[], Suggestion[]>;
  add_chip: Action<{ chip: Chip }>;
  /** By `keyOf`. */
  remove_chip: Action<{ key: string }>;
  add_image: Action<{ image: Omit<Extract<Attachment, { kind: 'image' }>, 'kind'>; thumbnail: string }>;
  /** Puts the attachments of a rewound turn back. */
  restore: Action<{ attachments: Attachment[] }>;
  /** Gives the draft's `offered` text, once. */
  take_offered: Signature<Record<string, never>, string>;
  /** Has the user choose in a quick pick. `text` is what is in the box. */
  pick: Action<{ what: 'context' | 'agent' | 'folder'; text: string }>;
  /** `edit` moves the message's chips into the draft, and gives its text. */
  queued: Signature<{ id: string; action: 'send' | 'edit' | 'remove' }, string>;
  set_approve_plan: Action<{ on: boolean }>;
}

/** What the extension does for its webview. */
export interface SidebarActions extends ComposerActions, CheckActions {
  /** Sends the state at once and after each change. The first call tells the extension that the view is ready. */
  watch_state: Signature<Record<string, never>, void, SidebarState>;
  /** Shows a session, or with null an empty chat. */
  show_session: Action<{ session_id: string | null }>;
  /** Deletes a session, after asking if it has pending changes. */
  remove_session: Action<{ session_id: string }>;
  /** The sessions of the open folders, newest first. */
  history: Signature<{ limit: number; query?: string }, SessionSummary[]>;
  rename_session: Action<{ session_id: string; title: string }>;
  /** Saves a session as Markdown, where the user says. */
  export_session: Action<{ session_id: string }>;
  open_tab: Action<{ session_id: string }>;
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
] as const;

export type SidebarApi = SidebarActions & Pick<RuntimeApi, (typeof SIDEBAR_OPERATIONS)[number]>;
