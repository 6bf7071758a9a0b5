import * as vscode from 'vscode';
import type { LineRange, Sides } from '../../runtime/protocol/changes.ts';
import { CHECK_LABELS } from '../../runtime/protocol/check-text.ts';
import { reporting } from '../notices.ts';
import type { Checks } from './checks.ts';
import type { Seen } from './decisions.ts';
import { traitsOf } from './describe.ts';
import type { SideDocuments } from './side-documents.ts';
import { addressOf, uriInTab } from './uris.ts';

/** Each thread is a widget, so in a file with very many hunks only those near the view get one. */
const MAX_THREADS = 30;
const BEYOND_VIEW = 2;
const SETTLE_MS = 20;

interface Bar {
  /** The bar goes under these lines, or with none above the file. */
  lines?: LineRange;
  label: string;
  /** A second line of text. */
  note: string;
  /** The manifest gives each kind its buttons. */
  kind: 'hunk' | 'conflict' | 'merge';
}

/** Accept and Reject under each hunk. Comment threads are the one stable way to put buttons into a diff. */
export interface HunkThreads extends vscode.Disposable {
  hunkOf: (thread: unknown) => Seen | undefined;
  createBar: (uri: vscode.Uri, bar: Bar) => vscode.CommentThread;
}

function barOf(
  { file, places }: Sides,
  place: Sides['places'][number],
  index: number,
  isAlone: boolean,
): Bar {
  const agents = file.hunks.find(({ id }) => id === place.id)?.agents ?? file.agents;
  const isWhole =
    file.status !== 'modified' || file.kind !== 'text' || place.before.end + place.after.end === 0;
  // VS Code scrolls past what is above line 1: a deleted file's lines inline, and a new file's bar among all files.
  const isTopHidden = file.status === 'deleted' || (file.status === 'added' && !isAlone);
  const what = (isWhole && traitsOf(file).join(', ')) || `change ${index + 1} of ${places.length}`;
  return {
    lines: isWhole && !isTopHidden ? undefined : place.after,
    label: place.conflict ? 'Conflict' : what.replace(/^./, (letter) => letter.toUpperCase()),
    note: `by ${agents.join(', ')}${place.conflict ? ', where you have edited too' : ''}`,
    kind: place.conflict ? 'conflict' : 'hunk',
  };
}

/** Which hunks get a bar, by their index. */
function nearView({ places }: Sides, view: readonly vscode.Range[]): number[] {
  const all = [...places.keys()];
  if (places.length <= MAX_THREADS) return all;
  const above = (line = 0): number => places.findLastIndex(({ after }) => after.end < line) + 1;
  const start = Math.max(0, above(view[0]?.start.line) - BEYOND_VIEW);
  return all.slice(start, Math.min(start + MAX_THREADS, above(view.at(-1)?.end.line) + 1 + BEYOND_VIEW));
}

/**
 * The window draws a new thread only once it has the answer to a question of its own, and a thread that is removed
 * before that stays on screen for good. After one round trip it has asked, and after two it has the answer.
 */
async function untilDrawn(): Promise<void> {
  await vscode.commands.executeCommand('noop');
  await vscode.commands.executeCommand('noop');
}

export function createHunkThreads(documents: SideDocuments, checks: Checks): HunkThreads {
  let controller: vscode.CommentController | undefined;
  let timer: NodeJS.Timeout | undefined;
  let drawing = Promise.resolve();
  const targets = new WeakMap<object, Seen>();
  const drawn = new Map<
    vscode.TextDocument,
    { version: number; threads: Map<string, vscode.CommentThread> }
  >();

  function createBar(uri: vscode.Uri, { lines, label, note, kind }: Bar): vscode.CommentThread {
    controller ??= vscode.comments.createCommentController('plnt', 'plnt');
    const line = Math.max(0, (lines?.end ?? 0) - 1);
    const range = lines && new vscode.Range(line, 0, line, 0);
    // A thread with no comment has a bin that only removes the bar, and one with a body opens the Comments panel.
    const comment = { author: { name: note }, body: '', mode: vscode.CommentMode.Preview };
    const thread = controller.createCommentThread(uri, range as vscode.Range, [comment]);
    const collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return Object.assign(thread, { label, contextValue: kind, collapsibleState, canReply: false });
  }

  function erase(document: vscode.TextDocument): void {
    for (const thread of drawn.get(document)?.threads.values() ?? []) thread.dispose();
    drawn.delete(document);
  }

  /** A thread belongs to its document, so all the editors that show one are served together. */
  function draw(document: vscode.TextDocument): void {
    // Reloading a document moves its threads about.
    if (drawn.get(document)?.version !== document.version) erase(document);
    const sides = documents.displayed(document);
    if (!sides) return;
    const wanted = vscode.window.visibleTextEditors.flatMap((editor) =>
      editor.document === document ? nearView(sides, editor.visibleRanges) : [],
    );
    const isAlone = vscode.window.tabGroups.all.some(
      ({ activeTab }) => uriInTab(activeTab)?.toString() === document.uri.toString(),
    );
    const { status } = checks.state();
    const proof = status === 'blocked' ? '' : CHECK_LABELS[status].toLowerCase();
    const old = drawn.get(document)?.threads ?? new Map<string, vscode.CommentThread>();
    const threads = new Map<string, vscode.CommentThread>();
    for (const index of new Set(wanted)) {
      const place = sides.places[index]!;
      const { label: what, ...bar } = barOf(sides, place, index, isAlone);
      const label = proof ? `${what} · ${proof}` : what;
      const key = JSON.stringify([place.id, bar]);
      const thread = old.get(key) ?? createBar(document.uri, { label, ...bar });
      if (thread.label !== label) thread.label = label;
      old.delete(key);
      threads.set(key, thread);
      targets.set(thread, { paths: [sides.file.path], hunks: [place.id] });
    }
    for (const thread of old.values()) thread.dispose();
    drawn.set(document, { version: document.version, threads });
  }

  async function drawAll(): Promise<void> {
    timer = undefined;
    const visible = new Set(vscode.window.visibleTextEditors.map(({ document }) => document));
    for (const document of drawn.keys()) if (!visible.has(document)) erase(document);
    for (const document of visible) if (addressOf(document.uri)?.side === 'after') draw(document);
    if (drawn.size > 0) await untilDrawn();
  }

  function redraw(): void {
    timer ??= setTimeout(() => void (drawing = drawing.then(() => reporting(drawAll))), SETTLE_MS);
  }

  const registrations = vscode.Disposable.from(
    documents.onDidChange(redraw),
    checks.onDidChange(redraw),
    vscode.window.tabGroups.onDidChangeTabs(redraw),
    vscode.window.onDidChangeVisibleTextEditors(redraw),
    vscode.window.onDidChangeTextEditorVisibleRanges(
      ({ textEditor }) => drawn.has(textEditor.document) && redraw(),
    ),
  );
  return {
    createBar,
    hunkOf: (thread) => targets.get(thread as object),
    dispose: () => {
      clearTimeout(timer);
      registrations.dispose();
      controller?.dispose();
    },
  };
}
