import * as vscode from 'vscode';
import type { LineRange, Sides } from '../../runtime/protocol/changes.ts';
import { CHECK_LABELS } from '../../runtime/protocol/check-text.ts';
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
function nearView({ places }: Sides, view: readonly vscode.Range[]): LineRange {
  if (places.length <= MAX_THREADS) return { start: 0, end: places.length };
  const above = (line = 0): number => places.findLastIndex(({ after }) => after.end < line) + 1;
  const start = Math.max(0, above(view[0]?.start.line) - BEYOND_VIEW);
  return { start, end: Math.min(start + MAX_THREADS, above(view.at(-1)?.end.line) + 1 + BEYOND_VIEW) };
}

export function createHunkThreads(documents: SideDocuments, checks: Checks): HunkThreads {
  let controller: vscode.CommentController | undefined;
  let timer: NodeJS.Timeout | undefined;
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

  function draw({ document, visibleRanges }: vscode.TextEditor): void {
    // Reloading a document moves its threads about.
    if (drawn.get(document)?.version !== document.version) erase(document);
    const sides = documents.displayed(document);
    if (!sides) return;
    const { start: from, end: to } = nearView(sides, visibleRanges);
    const isAlone = vscode.window.tabGroups.all.some(
      ({ activeTab }) => uriInTab(activeTab)?.toString() === document.uri.toString(),
    );
    const { status } = checks.state();
    const proof = status === 'blocked' ? '' : CHECK_LABELS[status].toLowerCase();
    const old = drawn.get(document)?.threads ?? new Map<string, vscode.CommentThread>();
    const threads = new Map<string, vscode.CommentThread>();
    sides.places.slice(from, to).forEach((place, offset) => {
      const { label: what, ...bar } = barOf(sides, place, from + offset, isAlone);
      const label = proof ? `${what} · ${proof}` : what;
      const key = JSON.stringify([place.id, bar]);
      const thread = old.get(key) ?? createBar(document.uri, { label, ...bar });
      if (thread.label !== label) thread.label = label;
      old.delete(key);
      threads.set(key, thread);
      targets.set(thread, { paths: [sides.file.path], hunks: [place.id] });
    });
    for (const thread of old.values()) thread.dispose();
    drawn.set(document, { version: document.version, threads });
  }

  function redraw(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      const editors = vscode.window.visibleTextEditors.filter(
        ({ document }) => addressOf(document.uri)?.side === 'after',
      );
      for (const document of drawn.keys())
        if (!editors.some((editor) => editor.document === document)) erase(document);
      editors.forEach(draw);
    }, SETTLE_MS);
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
