import * as vscode from 'vscode';
import { MAX_ATTACHMENTS } from '../runtime/protocol/attachment-facts.ts';
import type { Attachment } from '../runtime/protocol/attachments.ts';
import {
  activeChips,
  type Chip,
  type Composing,
  type Draft,
  folderFor,
  keyOf,
} from '../runtime/protocol/drafts.ts';
import { PlntError } from '../runtime/protocol/errors.ts';
import type { Session } from '../runtime/protocol/transcript.ts';
import type { Chat } from './chat.ts';
import type { ActiveEditor } from './context/active-editor.ts';
import type { Attachments } from './context/attachments.ts';
import { selectionOf } from './context/chips.ts';
import { openFolder, openFolders, rootOf } from './folders.ts';

const REMEMBERED = 'drafts';
const NEW = 'new';

/** Whose draft: a session's, or with null that of the empty chat. */
export type Owner = Pick<Session, 'session_id' | 'folder'> | null;

/** Each session's unsent message, less its text. */
export interface Drafts {
  composing: (owner: Owner) => Composing;
  update: (owner: Owner, values: Partial<Omit<Draft, 'chips'>>) => void;
  /** A chip replaces one that stands for the same thing. */
  add: (owner: Owner, chips: Chip[], limit?: number) => Promise<void>;
  attach: (owner: Owner, attachments: Attachment[]) => Promise<void>;
  /** Has the sidebar add `text` to what is in its message box. */
  offer: (owner: Owner, text: string) => void;
  /** By `keyOf`. It may be one of the active editor's. */
  remove: (owner: Owner, key: string) => Promise<void>;
  /** Sends the text with all that the composer shows. The chips stay if that fails. */
  send: (owner: Owner, text: string) => ReturnType<Chat['ask']>;
  forget: (owner: Owner) => Promise<void>;
  onDidChange: vscode.Event<void>;
}

interface Parts {
  chat: Chat;
  attachments: Attachments;
  active: ActiveEditor;
  memory: vscode.Memento;
}

export function createDrafts({ chat, attachments, active, memory }: Parts): Drafts {
  const changed = new vscode.EventEmitter<void>();
  const drafts = new Map(memory.get<[string, Draft][]>(REMEMBERED, []));
  const get = (owner: Owner): Draft => drafts.get(owner?.session_id ?? NEW) ?? { chips: [] };

  function update(owner: Owner, values: Partial<Draft>): void {
    const draft = { ...get(owner), ...values };
    const id = owner?.session_id ?? NEW;
    if (draft.chips.length || draft.bundle || draft.folder || draft.offered) drafts.set(id, draft);
    else drafts.delete(id);
    void memory.update(REMEMBERED, [...drafts]);
    changed.fire();
  }

  function take(owner: Owner, gone: (chip: Chip) => boolean, added: Chip[] = []): Promise<void> {
    const { chips } = get(owner);
    const next = [...chips.filter((chip) => !gone(chip)), ...added];
    update(owner, { chips: next });
    return attachments.drop(chips.filter(gone));
  }

  async function add(owner: Owner, chips: Chip[], limit = MAX_ATTACHMENTS): Promise<void> {
    const added = new Map(chips.map((chip) => [keyOf(chip), chip]));
    if (new Set([...get(owner).chips.map(keyOf), ...added.keys()]).size > limit) {
      await attachments.drop(chips);
      const message = `A message may have at most ${MAX_ATTACHMENTS} attachments.`;
      throw new PlntError('invalid', message, 'Mention a folder in place of its files.');
    }
    await take(owner, (chip) => added.has(keyOf(chip)), [...added.values()]);
  }

  function composing(owner: Owner): Composing {
    const workspace = owner ? owner.folder && rootOf(owner.folder).fsPath : openFolder(active.editor());
    return { draft: get(owner), folders: openFolders(), workspace, bound: !!owner, active: active.chips() };
  }

  const send: Drafts['send'] = async (owner, text) => {
    const state = composing(owner);
    const { chips, bundle } = state.draft;
    const folder = folderFor(text, state);
    const editor = active.editor();
    const all = await Promise.all([
      ...chips.map((chip) => attachments.resolve(chip, folder)),
      ...activeChips(folder, state).map(async (chip) =>
        chip.kind === 'selection' && editor ? selectionOf(editor) : attachments.resolve(chip, folder),
      ),
    ]);
    const session_id = owner?.session_id ?? null;
    const sent = await chat.ask(text, { session_id, folder, bundle, attachments: all });
    await take(owner, (chip) => chips.includes(chip));
    if (!owner) {
      update({ session_id: sent.session_id, folder }, { bundle, chips: get(null).chips });
      update(null, { chips: [], bundle: undefined, folder: undefined });
    }
    return sent;
  };

  return {
    composing,
    update,
    add,
    send,
    attach: async (owner, given) =>
      add(owner, await Promise.all(given.map((item) => attachments.keep(item, owner?.folder ?? null)))),
    offer: (owner, text) => update(owner, { offered: [get(owner).offered, text].filter(Boolean).join('\n') }),
    remove(owner, key) {
      active.dismiss(key);
      return take(owner, (chip) => keyOf(chip) === key);
    },
    forget(owner) {
      update(owner, { bundle: undefined, folder: undefined, offered: undefined });
      return take(owner, () => true);
    },
    onDidChange: changed.event,
  };
}
