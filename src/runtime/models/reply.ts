import { clip } from '../protocol/format.ts';
import { isObject, isTooDeep, TOO_DEEP } from '../protocol/json.ts';
import { parseJson } from './json.ts';
import type {
  ImagePart,
  Message,
  ModelReply,
  ModelRequest,
  ReplyPart,
  ToolCallPart,
  ToolResultPart,
} from './model.ts';
import type { RawCall, RawReply } from './provider.ts';
import { splitCalls, withoutThinking } from './text-calls.ts';

/** Makes of any server's reply one that is safe to act on and to send back. */
export function settleReply({ content: parts, stop }: RawReply, request: ModelRequest): ModelReply {
  const whole = stop === 'end';
  const parsed = parts.some(({ type }) => type === 'tool_call');
  const used = new Set(request.messages.flatMap((message) => callsOf(message).map(({ id }) => id)));
  const content = parts.flatMap((part): ReplyPart[] => {
    if (part.type === 'thinking') return [part];
    // The arguments of a call that was cut off can look complete.
    if (part.type === 'tool_call') return whole ? [settleCall(part, used)] : [];
    const said = withoutThinking(part.text);
    const { text, calls } =
      request.tools.length && !parsed ? splitCalls(said, request, whole) : { text: said, calls: [] };
    const written = whole ? calls.map((call) => settleCall(call, used)) : [];
    return text.trim() ? [{ type: 'text', text }, ...written] : written;
  });
  // Reasoning that led to nothing can't be sent back.
  while (content.at(-1)?.type === 'thinking') content.pop();
  return { content, stop: content.some(({ type }) => type === 'tool_call') ? 'tool_calls' : stop };
}

function settleCall({ id, name, args }: RawCall, used: Set<string>): ToolCallPart {
  // Nine letters and digits is the one form of id that every server takes.
  while (!/^[\w-]{1,40}$/.test(id) || used.has(id))
    id = Math.random().toString(36).slice(2, 11).padEnd(9, '0');
  used.add(id);
  const call = {
    type: 'tool_call',
    id,
    name: name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
  } as const;
  const value = typeof args === 'string' ? parseJson(args.trim() || '{}') : (args ?? {});
  // No tool, event or later request gets to see such arguments.
  if (isTooDeep(value))
    return {
      ...call,
      args: {},
      error: `The arguments are ${TOO_DEEP}. Send the call again with flatter ones.`,
    };
  if (isObject(value)) return { ...call, args: value };
  const sent = clip(typeof args === 'string' ? args : JSON.stringify(args), 300);
  return {
    ...call,
    args: {},
    error: `The arguments are not a valid JSON object. Send the call again. They were: ${sent}`,
  };
}

export function textOf({ content }: { content: readonly Message['content'][number][] }): string {
  return content.flatMap((part) => (part.type === 'text' ? part.text.toWellFormed() : [])).join('\n\n');
}

export function callsOf({ content }: Pick<Message, 'content'>): ToolCallPart[] {
  return content.filter((part) => part.type === 'tool_call');
}

export function imagesOf({ content }: Message): ImagePart[] {
  return content.filter((part) => part.type === 'image');
}

export function dataUrl({ media_type, base64 }: ImagePart): string {
  return `data:${media_type};base64,${base64}`;
}

export function resultsOf({ content }: Message): ToolResultPart[] {
  return content.filter((part) => part.type === 'tool_result');
}

/** Many chat templates refuse two user messages in a row. */
export function alternating(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== 'user' || message.role !== 'user') joined.push(message);
    else joined.splice(-1, 1, { role: 'user', content: [...last.content, ...message.content] });
  }
  return joined;
}

/** Stands in for an empty message or result, which servers refuse. */
export const NOTHING = '(empty)';

/** A result for a protocol that has no flag for failure. */
export function resultText({ ok, output }: ToolResultPart): string {
  return `${ok ? '' : 'Error: '}${output.toWellFormed() || NOTHING}`;
}
