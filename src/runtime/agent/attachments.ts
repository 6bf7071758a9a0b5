import type { ImagePart, ToolCallPart, ToolResultPart } from '../models/model.ts';
import type { Attachment, Excerpt } from '../protocol/attachments.ts';
import { ATTACHED } from './notes.ts';
import { type CallScope, runCalls } from './run-calls.ts';
import { fit } from './summarize.ts';

const READERS = { file: 'read_file', folder: 'list_files' };

export function imagesOf(attachments: readonly Attachment[]): ImagePart[] {
  return attachments.flatMap((item) =>
    item.kind === 'image' ? { type: 'image' as const, media_type: item.media_type, base64: item.base64 } : [],
  );
}

function describeExcerpt({ path, line, text }: Excerpt): string {
  return path === undefined ? text : `${path}${line ? `, from line ${line}` : ''}:\n${text}`;
}

/**
 * The attachments as text for one agent. Files and folders go through the agent's own tools, as step 0: it gets
 * just what it would have got by asking, and has then read them.
 */
export async function readAttachments(
  attachments: readonly Attachment[],
  scope: CallScope,
): Promise<{ text: string; results: ToolResultPart[] }> {
  const calls = new Map<Attachment, ToolCallPart>();
  for (const item of attachments) {
    if (!('path' in item) || !scope.tools.some(({ name }) => name === READERS[item.kind])) continue;
    const id = `attached-${calls.size + 1}`;
    calls.set(item, { type: 'tool_call', id, name: READERS[item.kind], args: { path: item.path } });
  }
  const results = calls.size ? await runCalls([...calls.values()], scope) : [];
  const pieces = attachments.flatMap((item) => {
    if (item.kind === 'image') return [];
    const read = results.find(({ call_id }) => call_id === calls.get(item)?.id)?.output;
    const body =
      'path' in item ? `${item.path}\n${read ?? ''}` : item.excerpts.map(describeExcerpt).join('\n\n');
    return `<${item.kind} label=${JSON.stringify(item.label)}>\n${body}\n</${item.kind}>`;
  });
  return { text: pieces.length ? `${ATTACHED}\n\n${fit(pieces, scope.outputRoom * 1.5)}` : '', results };
}
