import * as vscode from 'vscode';
import type { LineRange, Sides } from '../../runtime/protocol/changes.ts';
import type { ShownSession } from '../shown-session.ts';
import type { Diffs } from './diffs.ts';
import type { SideDocuments } from './side-documents.ts';
import { activeTab, type Address, addressOf, uriInTab } from './uris.ts';

/** Where the user is in a diff. */
export interface Cursor {
  editor: vscode.TextEditor;
  sides: Sides;
  side: Address['side'];
  line: number;
}

/** Undefined outside a diff, and while the diff is catching up with its file. */
export function cursorIn(documents: SideDocuments, uri = uriInTab(activeTab())): Cursor | undefined {
  const wanted = addressOf(uri)?.path;
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  for (const editor of [activeTextEditor, ...(wanted ? visibleTextEditors : [])]) {
    const address = addressOf(editor?.document.uri);
    const sides =
      editor && address && (wanted ?? address.path) === address.path && documents.displayed(editor.document);
    if (sides) return { editor, sides, side: address.side, line: editor.selection.active.line };
  }
  return undefined;
}

/** A click on a bar leaves the focus where it was, and the diff's keys would then edit or send a message. */
export async function focusDiff(uri: vscode.Uri | undefined): Promise<void> {
  if (uri && uri.toString() === uriInTab(activeTab())?.toString())
    await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
}

function distance({ start, end }: LineRange, line: number): number {
  return line < start ? start - line : Math.max(0, line - Math.max(start, end - 1));
}

function moveTo(editor: vscode.TextEditor, line: number): void {
  editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/**
 * The hunk nearest to the cursor, which with `moveOn` goes to the next one.
 * A hunk that is out of view is brought into view instead, to be seen first.
 */
export function takeHunk({ editor, sides, side, line }: Cursor, moveOn: boolean): string | undefined {
  const { places } = sides;
  const [place] = places.toSorted((a, b) => distance(a[side], line) - distance(b[side], line));
  if (!place) return undefined;
  const { start, end } = place[side];
  const inView = editor.visibleRanges.some((range) => start <= range.end.line + 1 && end >= range.start.line);
  const next = inView && moveOn ? (places[places.indexOf(place) + 1] ?? place) : place;
  moveTo(editor, next[side].start);
  return inView ? place.id : undefined;
}

/** Goes to the next or previous change, on into the next file, and round at the end. */
export async function step(
  shown: ShownSession,
  documents: SideDocuments,
  diffs: Diffs,
  by: 1 | -1,
): Promise<void> {
  await shown.load();
  const cursor = cursorIn(documents);
  if (cursor) {
    const last = cursor.editor.document.lineCount - 1;
    const starts = cursor.sides.places.map((place) => Math.min(place[cursor.side].start, last));
    const line =
      by > 0 ? starts.find((start) => start > cursor.line) : starts.findLast((start) => start < cursor.line);
    if (line !== undefined) return moveTo(cursor.editor, line);
  }
  const { files } = shown.changes;
  const index = files.findIndex(({ path }) => path === cursor?.sides.file.path);
  const file = files.at(index < 0 ? Math.min(0, by) : (index + by) % files.length);
  if (!file) return;
  const place = (await documents.fetch(file.path))?.places.at(Math.min(0, by));
  await diffs.openFile(file, { line: place?.after.start });
}
