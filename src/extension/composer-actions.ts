import * as vscode from 'vscode';
import { type Chip, folderFor, type Suggestion } from '../runtime/protocol/drafts.ts';
import { PlntError } from '../runtime/protocol/errors.ts';
import type { Handlers } from '../runtime/protocol/rpc.ts';
import type { ComposerActions } from '../runtime/protocol/sidebar.ts';
import { agentChoices, agentRows } from './context/agent-choices.ts';
import { chipAt, GIT_DIFF, PROBLEMS } from './context/chips.ts';
import { findMentions } from './context/mentions.ts';
import { pickAgent, pickContext, pickFolder } from './context/pickers.ts';
import type { Owner } from './drafts.ts';
import type { Page, SidebarParts } from './sidebar-actions.ts';

/** A page can name only what it could have been offered: nothing outside the open folders. */
function vetted({ kind, path, label, line }: Chip): Chip {
  const whole = [PROBLEMS, GIT_DIFF].find((chip) => chip.kind === kind);
  const chip = path && ['file', 'folder', 'symbol'].includes(kind) && chipAt(kind, path, label, line);
  if (whole) return whole;
  if (chip && chip.folder) return chip;
  throw new PlntError('forbidden', `"${label}" is not in an open folder.`);
}

/** What the message box of one page may ask for. */
export function composerActions(parts: SidebarParts, page: Page): Handlers<ComposerActions> {
  const { runtime, shown, chat, drafts, attachments, active, files } = parts;
  const owner = async (): Promise<Owner> => {
    await shown.load();
    return page.session();
  };

  async function mentions(
    query: string,
    early: (rows: Suggestion[]) => void,
    signal: AbortSignal,
  ): Promise<Suggestion[]> {
    const { folders, workspace, bound } = drafts.composing(await owner());
    const reach = folders.filter(({ path }) => !bound || path === workspace);
    return findMentions(
      files,
      { query, folders: reach, active: active.editor()?.document.uri },
      early,
      signal,
    );
  }
  const folderOf = async (text: string): Promise<string | null> =>
    folderFor(text, drafts.composing(await owner()));

  return {
    ask: async ({ text }) => drafts.send(await owner(), text),
    warm_up: chat.warmUp,
    suggest: async ({ trigger, query }, { onItem, signal }) =>
      trigger === '@'
        ? mentions(query, onItem, signal)
        : agentRows(await agentChoices(runtime, await folderOf('')), query),
    add_chip: async ({ chip }) => drafts.add(await owner(), [vetted(chip)]),
    remove_chip: async ({ key }) => drafts.remove(await owner(), key),
    add_image: async ({ image, thumbnail }) =>
      drafts.add(await owner(), [
        { ...(await attachments.keep({ ...image, kind: 'image' }, null)), thumbnail },
      ]),
    restore: async (given) => drafts.attach(await owner(), given.attachments),
    async take_offered() {
      const target = await owner();
      const { offered = '' } = drafts.composing(target).draft;
      drafts.update(target, { offered: undefined });
      return offered;
    },
    async pick({ what, text }) {
      const target = await owner();
      const { draft, folders } = drafts.composing(target);
      if (what === 'context') {
        const chip = await pickContext(mentions);
        if (chip) await drafts.add(target, [chip]);
      } else if (what === 'agent') {
        const picked = await pickAgent(agentChoices(runtime, await folderOf(text)), draft.bundle);
        if (picked) drafts.update(target, picked);
      } else if (target) {
        throw new PlntError(
          'conflict',
          'A session keeps its folder.',
          'Start a new chat to work on another.',
        );
      } else {
        const picked = await pickFolder(folders, draft.folder);
        if (picked) drafts.update(target, picked);
      }
    },
    async queued({ id, action }) {
      if (action === 'send') return chat.queue.release(id).then(() => '');
      const { text = '', chips = [], bundle } = chat.queue.take(id) ?? {};
      if (action === 'remove') return attachments.drop(chips).then(() => '');
      const target = await owner();
      if (bundle) drafts.update(target, { bundle });
      await drafts.add(target, chips, Infinity);
      return text;
    },
    set_approve_plan: async ({ on }) =>
      vscode.workspace.getConfiguration('plnt').update('run.approvePlan', on || undefined, true),
  };
}
