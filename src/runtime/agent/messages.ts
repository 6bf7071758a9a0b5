import type { ImagePart, Message, ReplyPart, ToolCallPart, ToolResultPart } from '../models/model.ts';
import { isTooDeep, TOO_DEEP } from '../protocol/json.ts';

/** A cautious figure for code. Estimates that use it are corrected by what the provider counts. */
export const CHARS_PER_TOKEN = 3;

export function userMessage(text: string, images: readonly ImagePart[] = []): Message {
  return { role: 'user', content: [...images, { type: 'text', text }] };
}

export function textOf(parts: readonly ReplyPart[], type: 'text' | 'thinking' = 'text'): string {
  return parts
    .map((part) => (part.type === type ? part.text : ''))
    .join(type === 'text' ? '' : '\n')
    .trim();
}

export function resultFor(call: ToolCallPart, ok: boolean, output: string): ToolResultPart {
  return { type: 'tool_result', call_id: call.id, tool: call.name, ok, output };
}

/** A message as plain text, one piece for each part. Thinking is left out. */
export function piecesOf(message: Message): string[] {
  return message.content.flatMap((part) => {
    switch (part.type) {
      case 'text':
        return `[${message.role}] ${part.text}`;
      case 'tool_call':
        return `[call] ${part.name} ${JSON.stringify(part.args)}`;
      case 'tool_result':
        return `[${part.tool} ${part.ok ? 'result' : 'failed'}] ${part.output}`;
      case 'image':
        return '[user] (an image)';
      case 'thinking':
        return [];
    }
  });
}

export function estimateTokens(pieces: readonly string[]): number {
  return Math.ceil(pieces.reduce((sum, piece) => sum + piece.length, 0) / CHARS_PER_TOKEN);
}

/** The JSON value that a reply consists of. Models often put it in a code fence. */
export function parseJsonReply(text: string): unknown {
  const value: unknown = JSON.parse(/^```\w*([^]*)```$/.exec(text)?.[1] ?? text);
  if (isTooDeep(value)) throw new Error(`it is ${TOO_DEEP}`);
  return value;
}
