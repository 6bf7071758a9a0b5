import type { Attachment } from './attachments.ts';

/** Stands for an attachment in a message that is not sent yet. It stays small, whatever it stands for. */
export interface Chip {
  kind: Attachment['kind'];
  label: string;
  /** Absolute. */
  path?: string;
  /** Counted from 1. */
  line?: number;
  /** The open folder that holds `path`. */
  folder?: string;
  /** Names content that was taken when the chip was made. Without it, the content is taken on sending. */
  stored?: string;
  /** A `data:` address. */
  thumbnail?: string;
  /** A `.env` or key file, which agents get only if the user's settings include it. */
  secret?: boolean;
}

/** All of an unsent message but its text, which the page keeps. */
export interface Draft {
  chips: Chip[];
  /** The agent that takes the messages. Without one, the parent plans them. */
  bundle?: string;
  /** The folder that the user picked for a new session. */
  folder?: string;
  /** Text that waits to be put into the message box. */
  offered?: string;
}

export interface QueuedMessage {
  id: string;
  text: string;
  chips: Chip[];
  bundle?: string;
  /** The run before it did not end in an answer, so it goes only when the user says so. */
  held: boolean;
}

export interface OpenFolder {
  name: string;
  path: string;
}

/** What decides where a message goes, and what goes with it. */
export interface Composing {
  draft: Draft;
  folders: OpenFolder[];
  /** The session's folder. For a new session, the one that holds the active file. */
  workspace: string | null;
  /** The session exists, so its folder is settled. */
  bound: boolean;
  /** The active file and selection, less what the user took off. */
  active: Chip[];
}

/** Equal for chips that stand for the same thing. */
export function keyOf({ kind, label, path, line, stored }: Chip): string {
  return JSON.stringify(path === undefined ? [kind, stored] : [kind, path, line, kind === 'symbol' && label]);
}

/** Whether `name` stands in the text as a word or a path's start, and is not part of a longer name. */
function names(text: string, name: string, asPath: boolean): boolean {
  const literal = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const end = asPath ? String.raw`[/\\]` : String.raw`(?![\p{L}\p{N}_-]|\.[\p{L}\p{N}])`;
  return new RegExp(String.raw`(?<![\p{L}\p{N}_./\\-])${literal}${end}`, 'iu').test(text);
}

/** The folder that a message works on: the one picked, else the one it mentions, else the active one. */
export function folderFor(text: string, { draft, folders, workspace, bound }: Composing): string | null {
  if (bound || folders.length < 2) return workspace;
  const only = (test: (folder: OpenFolder) => boolean): string | undefined => {
    const [found, ...others] = folders.filter(test);
    return others.length ? undefined : found?.path;
  };
  const mentioned = (asPath: boolean): string | undefined =>
    only(({ name, path }) => names(text, name, asPath) || names(text, path, asPath));
  return (
    only(({ path }) => path === draft.folder) ??
    draft.chips.find(({ folder }) => folders.some(({ path }) => path === folder))?.folder ??
    mentioned(true) ??
    mentioned(false) ??
    workspace
  );
}

/** The open folder that a follow-up names although its session works on another. */
export function strayFolder(text: string, { folders, workspace, bound }: Composing): OpenFolder | undefined {
  if (!bound || folders.length < 2) return undefined;
  return folders.find(({ name, path }) => path !== workspace && names(text, name, true));
}

/** The editor adds by itself only what is in the message's own folder, or in no file at all. */
export function activeChips(folder: string | null, { draft, active }: Composing): Chip[] {
  const chosen = new Set(draft.chips.map(keyOf));
  return active.filter(
    (chip) => (chip.path === undefined || chip.folder === folder) && !chosen.has(keyOf(chip)),
  );
}

/** One row of the list that `@` or `/` opens. */
export interface Suggestion {
  /** A codicon's name. */
  icon: string;
  label: string;
  detail: string;
  /** Which characters of the label matched. */
  marks: number[];
  /** Replaces what was typed after `@` or `/`. */
  insert: string;
  chip?: Chip;
}
