import { serialisable } from '../protocol/json.ts';
import type { ModelChoice } from './choose.ts';
import { badReply, cutOff, refusal } from './failures.ts';
import { streamJson } from './http.ts';
import { parseJson, systemWithSchema } from './json.ts';
import type { Message, ToolDefinition, Usage } from './model.ts';
import { isOpenAi, namedSchema, openaiCatalog, sparing } from './openai-common.ts';
import type { Call, Progress, Provider, RawCall, RawReply } from './provider.ts';
import { alternating, callsOf, dataUrl, imagesOf, NOTHING, resultsOf, resultText, textOf } from './reply.ts';

interface CallDelta {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
  /** Where Gemini puts the signature of its reasoning. */
  extra_content?: unknown;
}

interface Delta {
  content?: string | { text?: string }[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_text?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: CallDelta[] | null;
}

interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  cost?: number;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; usage?: ChatUsage | null }[];
  usage?: ChatUsage | null;
}

/** What goes back with the assistant's message: fields of the message, and of each of its calls. */
interface Replay {
  fields: Record<string, unknown>;
  calls: unknown[];
}

const PROVIDER = 'openai-chat';

export function openaiChat(choice: ModelChoice): Provider {
  const send = sparing({
    stream_options: /stream_options|include_usage/,
    response_format: /response_format|schema|grammar/i,
    max_tokens: /max_tokens/,
    max_completion_tokens: /max_completion_tokens/,
  });

  function stream({ name, request, room, traits }: Call, progress: Progress): Promise<RawReply> {
    const { tools, output_schema, grammar } = request;
    const schema = (traits.grammars && grammar) || output_schema;
    const body = {
      model: name,
      stream: true,
      stream_options: { include_usage: true },
      // A hosted model has its own limit, which may be below ours. A local one may never stop without ours.
      ...((choice.max_tokens ?? traits.local) && {
        [isOpenAi(choice) ? 'max_completion_tokens' : 'max_tokens']: room,
      }),
      ...(tools.length && { tools: tools.map(functionTool) }),
      // A grammar for the answer would rule out tool calls on most servers.
      ...(schema &&
        !tools.length && {
          response_format: { type: 'json_schema', json_schema: namedSchema(schema) },
        }),
      messages: [
        { role: 'system', content: systemWithSchema(request).toWellFormed() },
        ...alternating(request.messages).flatMap(chatMessages),
      ],
    };
    return send(body, (sent) =>
      readReply(choice, streamJson(choice, '/chat/completions', sent, progress), progress),
    );
  }
  return { ...openaiCatalog(choice), stream };
}

export function functionTool({ name, description, parameters }: ToolDefinition): object {
  return { type: 'function', function: { name, description, parameters } };
}

function chatMessages(message: Message): object[] {
  const text = textOf(message);
  if (message.role === 'user') {
    const results = resultsOf(message).map((result) => ({
      role: 'tool',
      tool_call_id: result.call_id,
      content: resultText(result),
    }));
    const images = imagesOf(message).map((image) => ({
      type: 'image_url',
      image_url: { url: dataUrl(image) },
    }));
    if (images.length)
      return [...results, { role: 'user', content: [...images, ...(text ? [{ type: 'text', text }] : [])] }];
    return text || !results.length ? [...results, { role: 'user', content: text || NOTHING }] : results;
  }
  const thought = message.content.find((part) => part.type === 'thinking');
  const replay = thought?.provider === PROVIDER ? (thought.raw as Replay) : undefined;
  const tool_calls = callsOf(message).map(({ id, name, args }, index) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
    extra_content: replay?.calls[index] ?? undefined,
  }));
  return [
    {
      role: 'assistant',
      ...(tool_calls.length
        ? { content: text, tool_calls, ...replay?.fields }
        : { content: text || NOTHING }),
    },
  ];
}

type OpenCall = RawCall & { args: string; index?: number; extra?: unknown };

async function readReply(
  choice: ModelChoice,
  chunks: AsyncIterable<Chunk>,
  progress: Progress,
): Promise<RawReply> {
  const calls: OpenCall[] = [];
  const details: Detail[] = [];
  let [text, thought, refused] = ['', '', ''];
  let finish: string | undefined;
  let replaysThought = false;
  for await (const chunk of chunks) {
    const first = chunk.choices?.[0];
    const usage = chunk.usage ?? first?.usage;
    if (usage) progress.usage(usageOf(usage));
    finish = first?.finish_reason || finish;
    const delta = first?.delta ?? first?.message ?? {};
    const reasoning = delta.reasoning_content || delta.reasoning || delta.reasoning_text || '';
    const piece = Array.isArray(delta.content)
      ? delta.content.map((part) => part.text ?? '').join('')
      : (delta.content ?? '');
    replaysThought ||= Boolean(delta.reasoning_content);
    thought += reasoning;
    text += piece;
    refused += delta.refusal ?? '';
    progress.thinking(reasoning);
    progress.text(piece);
    for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);
    for (const call of delta.tool_calls ?? []) progress.args(addToCalls(calls, call));
  }
  if (refused || finish === 'content_filter') throw refusal(refused);
  if (!finish) throw cutOff(choice);
  const cut = ['length', 'max_tokens', 'model_length'].includes(finish);
  if (
    !cut &&
    !/^(stop|eos|eos_token|end_turn|stop_sequence|tool_calls?|tool_use|function_call)$/i.test(finish)
  )
    throw badReply(choice, `stopped its reply with the reason "${finish}"`);

  const raw: Replay = {
    fields: {
      ...(replaysThought && { reasoning_content: thought }),
      ...(details.length && { reasoning_details: details }),
    },
    calls: calls.map(({ extra }) => extra ?? null),
  };
  const content: RawReply['content'] = [{ type: 'text', text }, ...calls];
  if (thought || details.length || raw.calls.some(Boolean))
    content.unshift({ type: 'thinking', text: thought, provider: PROVIDER, raw });
  return { content, stop: cut ? 'length' : 'end' };
}

/**
 * Adds a fragment to its call, and returns the piece of arguments in it. Servers leave out `index` or always send
 * 0, and send ids that are empty, repeated or new with each fragment, so no one field tells where a call starts.
 */
function addToCalls(calls: OpenCall[], { index, id, function: part, extra_content }: CallDelta): string {
  const args = part?.arguments ?? '';
  const piece = typeof args === 'string' ? args : JSON.stringify(serialisable(args));
  const open = calls.findLast((each) => index === undefined || each.index === index);
  const opens = piece.trimStart().startsWith('{');
  // Some gateways send an empty object as a placeholder, and then the arguments.
  if (open?.args === '{}' && opens && !part?.name) open.args = '';
  const other = (now: string | null | undefined, before = ''): boolean =>
    Boolean(now && before && now !== before);
  const complete = opens && open?.args.trimEnd().endsWith('}') && parseJson(open.args) !== undefined;
  const starts = complete || other(part?.name, open?.name) || (part?.name && other(id, open?.id));
  const call: OpenCall =
    open && !starts
      ? open
      : { type: 'tool_call', id: '', name: part?.name || (open?.name ?? ''), args: '', index };
  if (call !== open) calls.push(call);
  call.id ||= id ?? '';
  call.name ||= part?.name ?? '';
  call.extra ??= extra_content;
  call.args += piece;
  return piece;
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const field =
    detail.type === 'reasoning.summary' ? 'summary' : detail.type === 'reasoning.text' ? 'text' : undefined;
  if (!field || !last || last.type !== detail.type || last.index !== detail.index)
    return void details.push(detail);
  const given = Object.entries(detail).filter(([, value]) => value !== null && value !== '');
  Object.assign(last, Object.fromEntries(given), { [field]: (last[field] ?? '') + (detail[field] ?? '') });
}

function usageOf({
  prompt_tokens,
  completion_tokens,
  prompt_tokens_details: cache,
  cost,
}: ChatUsage): Partial<Usage> {
  return {
    prompt_tokens,
    completion_tokens,
    cached_tokens: cache?.cached_tokens,
    cache_write_tokens: cache?.cache_write_tokens,
    cost_usd: typeof cost === 'number' ? cost : undefined,
  };
}
