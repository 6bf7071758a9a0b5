import { createHash } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import type { ChangedFile, LineRange } from '../../runtime/protocol/changes.ts';
import { inEditorLines } from '../../runtime/protocol/editor-lines.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { confirm, reporting } from '../notices.ts';
import type { Decisions } from './decisions.ts';
import { followUp } from './follow-up.ts';
import type { HunkThreads } from './hunk-threads.ts';
import type { ReviewParts } from './review.ts';
import { registerTextFiles, stamp } from './text-files.ts';
import { activeTab, addressOf, allTabs, MERGE_SCHEME, uriInTab, uriOf } from './uris.ts';

const GUIDE = {
  kind: 'merge',
  label: 'Conflict',
  note: 'Edit this side into the text that you want',
} as const;

/** A merge in progress. It is kept with the workspace's state, so that a reload loses no typing. */
interface Draft {
  before: string | null;
  text: string;
  mtime: number;
  clashes: LineRange[];
}

export interface Conflicts extends vscode.Disposable {
  /** Opens the user's text beside an editable copy of the result. Their file is not touched until `finish`. */
  resolve: (file: ChangedFile) => Promise<void>;
  finish: (uri?: vscode.Uri) => Promise<void>;
  redo: (file: ChangedFile) => Promise<void>;
}

export function createConflicts(parts: ReviewParts, decisions: Decisions, threads: HunkThreads): Conflicts {
  const { runtime, shown, memory } = parts;
  const bars = new Map<string, vscode.CommentThread[]>();

  const keyOf = (uri: vscode.Uri | undefined): string => `merge ${addressOf(uri, MERGE_SCHEME)?.draft}`;
  const draftOf = (uri: vscode.Uri | undefined): Draft | undefined => memory.get<Draft>(keyOf(uri));

  const files = registerTextFiles(
    MERGE_SCHEME,
    (uri) => {
      const draft = draftOf(uri);
      if (addressOf(uri, MERGE_SCHEME)?.side === 'after') return draft && { ...draft, writable: true };
      return draft && { text: draft.before ?? '', mtime: 0 };
    },
    (uri, text) => memory.update(keyOf(uri), { ...draftOf(uri), text, mtime: stamp() }),
  );

  /** Not before an editor shows the draft: one that is still taking it up may draw a thread twice, or not at all. */
  function drawBars({ document: { uri } }: vscode.TextEditor): void {
    if (addressOf(uri, MERGE_SCHEME)?.side !== 'after' || bars.has(keyOf(uri))) return;
    bars.set(
      keyOf(uri),
      draftOf(uri)?.clashes.map((lines) => threads.createBar(uri, { ...GUIDE, lines })) ?? [],
    );
  }

  async function discard(uri: vscode.Uri | undefined): Promise<void> {
    const key = keyOf(uri);
    if (!draftOf(uri) || allTabs().some((tab) => keyOf(uriInTab(tab)) === key)) return;
    for (const bar of bars.get(key) ?? []) bar.dispose();
    bars.delete(key);
    await memory.update(key, undefined);
  }

  async function resolve(file: ChangedFile): Promise<void> {
    const { id: session_id, root } = shown;
    if (!session_id || !root) return;
    if (file.kind !== 'text') {
      throw new PlntError(
        'invalid',
        `${file.path} is not text, so it can't be merged.`,
        'Reject the change to keep your file, or have an agent redo it.',
      );
    }
    const { before, after, places } = inEditorLines(
      await runtime.call('sides', { session_id, path: file.path }),
    );
    if (after === null) {
      const loss = 'An agent deleted this file, and you have edited it since. To keep it, reject the change.';
      if (!(await confirm(`Delete ${file.path}?`, loss, 'Delete'))) return;
      await decisions.decide(() =>
        runtime.call('resolve_conflict', { session_id, path: file.path, before, text: null }),
      );
      return;
    }
    // The same conflict leads back to the same draft, and one that has moved on leaves the old draft open.
    const draft = createHash('sha256')
      .update(JSON.stringify([session_id, file.path, before, after]))
      .digest('hex');
    const [left, right] = (['before', 'after'] as const).map((side) =>
      uriOf(root, file, { session_id, side, draft }),
    );
    const clashes = places.filter(({ conflict }) => conflict).map((place) => place.after);
    if (!draftOf(right))
      await memory.update(keyOf(right), { before, text: after, mtime: stamp(), clashes } satisfies Draft);
    const line = clashes[0]?.start ?? 0;
    const title = `${path.posix.basename(file.path)} (yours ↔ merged)`;
    const options = { preview: false, selection: new vscode.Range(line, 0, line, 0) };
    await vscode.commands.executeCommand('vscode.diff', left, right, title, options);
  }

  async function finish(uri = uriInTab(activeTab())): Promise<void> {
    const address = addressOf(uri, MERGE_SCHEME);
    const draft = draftOf(uri);
    if (!uri || !address || !draft) return;
    const { session_id, path } = address;
    const document = await vscode.workspace.openTextDocument(uri);
    if (shown.id !== session_id) await shown.show(session_id);
    const input = { session_id, path, before: draft.before, text: document.getText() };
    const { conflicts } = await decisions.decide(() => runtime.call('resolve_conflict', input));
    if (conflicts.length > 0) return;
    // Saved only so that the tab closes without a question.
    await document.save();
    await vscode.window.tabGroups.close(allTabs().filter((tab) => keyOf(uriInTab(tab)) === keyOf(uri)));
  }

  // An extension host that starts again finds its editors open.
  vscode.window.visibleTextEditors.forEach(drawBars);
  const registrations = vscode.Disposable.from(
    files,
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(drawBars)),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) =>
      closed.forEach((tab) => void reporting(() => discard(uriInTab(tab)))),
    ),
  );
  return {
    resolve,
    finish,
    redo: (file) =>
      followUp(
        parts,
        `I edited ${file.path}, and your change to it now clashes with mine. Redo it on the current text, and keep my edits.`,
      ),
    dispose: () => void registrations.dispose(),
  };
}
