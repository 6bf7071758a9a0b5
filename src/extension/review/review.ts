import * as vscode from 'vscode';
import type { ChangedFile } from '../../runtime/protocol/changes.ts';
import type { CheckActions } from '../../runtime/protocol/checks.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import type { Handlers } from '../../runtime/protocol/rpc.ts';
import type { Chat } from '../chat.ts';
import { notify, registerCommands } from '../notices.ts';
import type { Runtime } from '../runtime.ts';
import type { ShownSession } from '../shown-session.ts';
import { createChangesTree, hunksOf, type Row } from './changes-tree.ts';
import { createChecks } from './checks.ts';
import { createConflicts } from './conflicts.ts';
import { cursorIn, focusDiff, step, takeHunk } from './cursor.ts';
import { createDecisions, type Seen } from './decisions.ts';
import { createDiffs, type Diffs } from './diffs.ts';
import { hunkCommenter } from './follow-up.ts';
import { createHunkThreads } from './hunk-threads.ts';
import { createSideDocuments } from './side-documents.ts';
import { followUserEdits } from './user-edits.ts';

export interface ReviewParts {
  runtime: Runtime;
  shown: ShownSession;
  chat: Chat;
  memory: vscode.Memento;
  log: vscode.LogOutputChannel;
}

export interface Review extends vscode.Disposable {
  diffs: Diffs;
  /** For the changes bar. */
  checks: Handlers<CheckActions>;
}

/** What a command is handed: a row of the view, a hunk's bar, an editor's document, or from a key nothing. */
type Source = Row | vscode.CommentThread | vscode.Uri | undefined;

type Command = (source: Source) => Promise<void>;

function documentOf(source: Source): vscode.Uri | undefined {
  if (source instanceof vscode.Uri) return source;
  return source && 'uri' in source ? source.uri : undefined;
}

const seenIn = (row: Omit<Row, 'isGroup'>): Seen => ({
  agent: row.agent,
  paths: row.files.map(({ path }) => path),
  hunks: hunksOf(row).map(({ id }) => id),
});

async function exportPatch({ runtime, shown }: ReviewParts): Promise<void> {
  await shown.load();
  const { id: session_id, root, changes } = shown;
  if (!session_id || !root || changes.files.length === 0)
    return notify('info', 'There are no changes to export.');
  const { base64 } = await runtime.call('patch', { session_id });
  const target = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(root, 'plnt.patch') });
  if (!target) return;
  await vscode.workspace.fs.writeFile(target, Buffer.from(base64, 'base64'));
  notify('info', `Saved ${target.fsPath}.`, {
    Open: () => vscode.commands.executeCommand('vscode.open', target),
  });
}

export function createReview(parts: ReviewParts): Review {
  const { runtime, shown, memory, log } = parts;
  const documents = createSideDocuments(runtime, shown, log);
  const diffs = createDiffs(shown, documents);
  const checks = createChecks(parts);
  const threads = createHunkThreads(documents, checks);
  const decisions = createDecisions(runtime, shown, diffs);
  const conflicts = createConflicts(parts, decisions, threads);
  const { accept, reject } = decisions;

  /** The files that a command is about, as the user saw them. */
  function rowOf(source: Source): Omit<Row, 'isGroup'> & { files: [ChangedFile, ...ChangedFile[]] } {
    const row = source && 'files' in source ? source : undefined;
    const [file = cursorIn(documents, documentOf(source))?.sides.file, ...others] = row?.files ?? [];
    if (file) return { agent: row?.agent, files: [file, ...others] };
    throw new PlntError('invalid', 'No change is in view.', 'Open a file from the Changes view first.');
  }

  async function onAll(decide: (seen: Seen) => Promise<void>, files: ChangedFile[]): Promise<void> {
    if (files.length > 0) return decide(seenIn({ files }));
    // Just after a reload nothing has been shown yet, so there is nothing to decide on.
    await diffs.openAll();
  }

  async function onHunk(decide: (seen: Seen) => Promise<void>, source: Source, moveOn = true): Promise<void> {
    const clicked = threads.hunkOf(source);
    if (clicked) {
      await focusDiff(documentOf(source));
      return decide(clicked);
    }
    // A bar can be clicked after it was withdrawn, and the cursor may be on quite another change.
    if (source && !(source instanceof vscode.Uri))
      throw new PlntError('not_found', 'That change has moved or is no longer pending.', 'Look at it again.');
    const cursor = cursorIn(documents);
    const id = cursor && takeHunk(cursor, moveOn);
    if (id) await decide({ paths: [cursor.sides.file.path], hunks: [id] });
  }

  async function onAgent(decide: (seen: Seen) => Promise<void>, source: Source): Promise<void> {
    if (source) return decide(seenIn(rowOf(source)));
    await shown.load();
    const { files } = shown.changes;
    const agents = [...new Set(files.flatMap((file) => file.agents))];
    const agent = await vscode.window.showQuickPick(agents, { title: 'Whose work?' });
    if (agent) await decide(seenIn({ files, agent }));
  }

  const acceptHunk: Command = (source) => onHunk(accept, source);
  const rejectHunk: Command = (source) => onHunk(reject, source);
  const comment = hunkCommenter(parts, documents);
  const commentOnHunk: Command = (source) => onHunk(comment, source, false);
  const resolveConflict: Command = (source) => conflicts.resolve(rowOf(source).files[0]);
  const redoConflict: Command = (source) => conflicts.redo(rowOf(source).files[0]);
  const acceptMerge: Command = (source) => conflicts.finish(documentOf(source));

  const registrations = vscode.Disposable.from(
    documents,
    diffs,
    threads,
    conflicts,
    checks,
    createChangesTree(shown, memory, checks),
    followUserEdits(shown, checks.touch),
    registerCommands({
      openChanges: diffs.openAll,
      openDiff: (source: Source) => diffs.openFile(rowOf(source).files[0], { preserveFocus: true }),
      openFile: (source: Source) => {
        const [{ path, from }] = rowOf(source).files;
        return (
          shown.root &&
          vscode.commands.executeCommand('vscode.open', vscode.Uri.joinPath(shown.root, from ?? path))
        );
      },
      acceptAll: () => onAll(accept, shown.changes.files),
      rejectAll: () => onAll(reject, shown.changes.files),
      acceptListed: () => onAll(accept, diffs.listed()),
      rejectListed: () => onAll(reject, diffs.listed()),
      acceptFile: (source: Source) => accept(seenIn(rowOf(source))),
      rejectFile: (source: Source) => reject(seenIn(rowOf(source))),
      acceptAgent: (source: Source) => onAgent(accept, source),
      rejectAgent: (source: Source) => onAgent(reject, source),
      acceptHunk,
      rejectHunk,
      commentOnHunk,
      nextChange: () => step(shown, documents, diffs, 1),
      previousChange: () => step(shown, documents, diffs, -1),
      undo: decisions.undo,
      exportPatch: () => exportPatch(parts),
      resolveConflict,
      redoConflict,
      acceptMerge,
      // A bar's buttons show their command's title, so they need commands with titles of their own.
      'bar.accept': acceptHunk,
      'bar.reject': rejectHunk,
      'bar.comment': commentOnHunk,
      'bar.resolve': resolveConflict,
      'bar.redo': redoConflict,
      'bar.merge': acceptMerge,
    }),
  );
  return { diffs, checks: checks.actions, dispose: () => void registrations.dispose() };
}
