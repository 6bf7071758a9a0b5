import * as vscode from 'vscode';
import type { LineRange, Sides } from '../../runtime/protocol/changes.ts';
import { traitsOf } from './describe.ts';
import type { SideDocuments } from './side-documents.ts';
import { addressOf } from './uris.ts';

/** Each thread is a widget, so in a file with very many hunks only those near the view get one. */
const MAX_THREADS = 30;
const SETTLE_MS = 20;

export interface HunkTarget {
  path: string;
  id: string;
}

/** Accept and Reject under each hunk. Comment threads are the one stable way to put buttons into a diff. */
export interface HunkThreads extends vscode.Disposable {
  hunkOf: (thread: unknown) => HunkTarget | undefined;
  /** A bar with a label and the buttons that the manifest gives `contextValue`. */
  createBar: (uri: vscode.Uri, lines: LineRange, label: string, contextValue: string) => vscode.CommentThread;
}

function labelOf({ file, places }: Sides, index: number): string {
  const place = places[index];
  const agents = file.hunks.find(({ id }) => id === place?.id)?.agents ?? file.agents;
  const count = places.length > 1 ? `${index + 1} of ${places.length}` : '';
  const parts = [
    place?.conflict ? 'Conflict' : '',
    count,
    agents.join(', '),
    ...(index === 0 ? traitsOf(file) : []),
  ];
  return parts.filter(Boolean).join(' · ');
}

export function createHunkThreads(documents: SideDocuments): HunkThreads {
  let controller: vscode.CommentController | undefined;
  let timer: NodeJS.Timeout | undefined;
  const targets = new WeakMap<object, HunkTarget>();
  const drawn = new Map<
    vscode.TextDocument,
    { version: number; threads: Map<string, vscode.CommentThread> }
  >();

  const createBar: HunkThreads['createBar'] = (uri, lines, label, contextValue) => {
    controller ??= vscode.comments.createCommentController('plnt', 'plnt');
    const line = Math.max(0, lines.end - 1);
    const thread = controller.createCommentThread(uri, new vscode.Range(line, 0, line, 0), []);
    const collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return Object.assign(thread, { label, contextValue, collapsibleState, canReply: false });
  };

  function erase(document: vscode.TextDocument): void {
    for (const thread of drawn.get(document)?.threads.values() ?? []) thread.dispose();
    drawn.delete(document);
  }

  function draw({ document, visibleRanges }: vscode.TextEditor): void {
    // Reloading a document moves its threads about.
    if (drawn.get(document)?.version !== document.version) erase(document);
    const sides = documents.displayed(document);
    if (!sides) return;
    const top = visibleRanges[0]?.start.line ?? 0;
    const first = sides.places.findLastIndex(({ after }) => after.end < top);
    const from = Math.max(0, Math.min(first - 5, sides.places.length - MAX_THREADS));
    const old = drawn.get(document)?.threads ?? new Map<string, vscode.CommentThread>();
    const threads = new Map<string, vscode.CommentThread>();
    sides.places.slice(from, from + MAX_THREADS).forEach(({ id, after, conflict }, offset) => {
      const label = labelOf(sides, from + offset);
      const kind = conflict ? 'conflict' : 'hunk';
      const key = `${id} ${after.end} ${kind}`;
      const thread = old.get(key) ?? createBar(document.uri, after, label, kind);
      if (thread.label !== label) thread.label = label;
      old.delete(key);
      threads.set(key, thread);
      targets.set(thread, { path: sides.file.path, id });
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
