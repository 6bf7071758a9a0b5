import * as vscode from 'vscode';
import { MAX_EXCERPT_LENGTH } from '../../runtime/protocol/attachment-facts.ts';
import type { Attachment } from '../../runtime/protocol/attachments.ts';
import type { LineRange, Sides } from '../../runtime/protocol/changes.ts';
import { editorLines } from '../../runtime/protocol/editor-lines.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { clip } from '../../runtime/protocol/format.ts';
import type { Seen } from './decisions.ts';
import { traitsOf } from './describe.ts';
import type { ReviewParts } from './review.ts';
import type { SideDocuments } from './side-documents.ts';

const CONTEXT_LINES = 3;

/** Sends a message about the pending changes to their own session. */
export async function followUp(
  { shown, chat }: ReviewParts,
  text: string,
  ...attachments: Attachment[]
): Promise<void> {
  if (shown.session?.scripted)
    throw new PlntError('conflict', 'The demo takes no messages.', 'Connect a model, and start a new chat.');
  const { queued } = await chat.ask(text, { attachments, session_id: shown.id ?? undefined });
  if (queued) vscode.window.setStatusBarMessage('Queued until the run has ended.', 5000);
}

/** The hunk as in a diff, with the lines round it. */
function attachmentOf({ file, before, after }: Sides, place: Sides['places'][number]): Attachment {
  const quote = (sign: string, text: string | null, { start, end }: LineRange): string[] =>
    editorLines(text)
      .slice(start, end)
      .map((line) => sign + line.replace(/[\r\n]+$/, ''));
  const { start, end } = place.after;
  const agents = file.hunks.find(({ id }) => id === place.id)?.agents ?? file.agents;
  const lines = [
    `@@ ${[`pending change by ${agents.join(', ')}`, ...traitsOf(file)].join(', ')} @@`,
    ...quote(' ', after, { start: Math.max(0, start - CONTEXT_LINES), end: start }),
    ...quote('-', before, place.before),
    ...quote('+', after, place.after),
    ...quote(' ', after, { start: end, end: end + CONTEXT_LINES }),
  ];
  const text = clip(lines.join('\n'), MAX_EXCERPT_LENGTH / 2);
  return {
    kind: 'hunk',
    label: `${file.path.split('/').at(-1)}:${start + 1}`,
    excerpts: [{ path: file.path, line: start + 1, text }],
  };
}

/** Asks what should change in a hunk, and has the agents revise it. The hunk stays pending meanwhile. */
export function hunkCommenter(parts: ReviewParts, documents: SideDocuments): (seen: Seen) => Promise<void> {
  /** A comment that could not be sent, to start from the next time. */
  let unsent: string | undefined;
  return async ({ paths: [path = ''], hunks: [id] }) => {
    const session_id = parts.shown.id;
    const sides = await documents.fetch(path);
    const place = sides?.places.find((each) => each.id === id);
    if (!sides || !place) throw new PlntError('not_found', 'That change is no longer pending.');
    const hunk = attachmentOf(sides, place);
    const comment = await vscode.window.showInputBox({
      title: `Revise the change at ${hunk.label}`,
      placeHolder: 'What should be different?',
      prompt: 'The agents get your comment with this change.',
      value: unsent,
      ignoreFocusOut: true,
    });
    if (!comment?.trim()) return;
    unsent = comment;
    if (parts.shown.id !== session_id) await parts.shown.show(session_id);
    await followUp(parts, `Revise this change: ${comment.trim()}`, hunk);
    unsent = undefined;
  };
}
