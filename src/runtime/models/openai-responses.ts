import type { ModelChoice } from './choose.ts';
import { cutOff, fromServer, refusal } from './failures.ts';
import { streamJson } from './http.ts';
import { systemWithSchema } from './json.ts';
import type { Message } from './model.ts';
import { namedSchema, openaiCatalog, sparing } from './openai-common.ts';
import type { Call, Progress, Provider, RawReply } from './provider.ts';
import { dataUrl, NOTHING, resultText } from './reply.ts';
import { mending } from './retry.ts';

type Item =
  | { type: 'message'; content: { text?: string; refusal?: string }[] }
  | { type: 'function_call'; call_id: string; name: string; arguments: string }
  | { type: 'reasoning'; summary?: { text: string }[]; encrypted_content?: string | null };

interface Event {
  type: string;
  delta?: string;
  item?: Item;
  summary_index?: number;
  response?: {
    output?: Item[];
    error?: unknown;
    incomplete_details?: { reason?: string } | null;
    usage?: {
      input_tokens: number;
      output_tokens: number;
      input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
    } | null;
  };
}

const PROVIDER = 'openai-responses';

export function openaiResponses(choice: ModelChoice): Provider {
  const send = sparing({
    reasoning: /reasoning\.(summary|effort)|reasoning summar|'reasoning'/i,
    include: /encrypted content is not supported|'include'/i,
    text: /text\.format|response_format/,
  });
  /** Reasoning that the server could not decrypt, as after a change of key or model. */
  const refused = new WeakSet<object>();

  function stream({ name, request, room, traits }: Call, progress: Progress): Promise<RawReply> {
    const { tools, output_schema, effort, messages } = request;
    const once = (): Promise<RawReply> => {
      const body = {
        model: name,
        stream: true,
        // Nothing is kept on the server, so reasoning travels with the conversation, encrypted.
        store: false,
        include: ['reasoning.encrypted_content'],
        reasoning: { summary: 'auto', effort },
        ...((choice.max_tokens ?? traits.local) && { max_output_tokens: room }),
        ...(tools.length && { tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })) }),
        ...(output_schema && { text: { format: { type: 'json_schema', ...namedSchema(output_schema) } } }),
        instructions: systemWithSchema(request).toWellFormed(),
        input: messages.flatMap((message) => itemsOf(message, refused)),
      };
      return send(body, (sent) =>
        readReply(choice, streamJson(choice, '/responses', sent, progress), progress),
      );
    };
    let mended = false;
    return mending(once, (said) => {
      if (mended || !/encrypted content|type 'reasoning'/i.test(said)) return false;
      for (const { content } of messages)
        for (const part of content) if (part.type === 'thinking') refused.add(part);
      return (mended = true);
    });
  }
  return { ...openaiCatalog(choice), stream };
}

function itemsOf({ role, content }: Message, refused: WeakSet<object>): unknown[] {
  const said = (text: string): object => ({
    type: 'message',
    role,
    content: [{ type: role === 'user' ? 'input_text' : 'output_text', text: text.toWellFormed() }],
  });
  const items = content.flatMap((part): unknown => {
    switch (part.type) {
      case 'text':
        return part.text.trim() ? said(part.text) : [];
      case 'image':
        return {
          type: 'message',
          role,
          content: [{ type: 'input_image', image_url: dataUrl(part), detail: 'auto' }],
        };
      case 'thinking':
        return part.provider === PROVIDER && part.raw && !refused.has(part) ? part.raw : [];
      case 'tool_call':
        return {
          type: 'function_call',
          call_id: part.id,
          name: part.name,
          arguments: JSON.stringify(part.args),
        };
      case 'tool_result':
        return { type: 'function_call_output', call_id: part.call_id, output: resultText(part) };
    }
  });
  return items.length ? items : [said(NOTHING)];
}

async function readReply(
  choice: ModelChoice,
  events: AsyncIterable<Event>,
  progress: Progress,
): Promise<RawReply> {
  const items: Item[] = [];
  for await (const event of events) {
    const { type, delta = '', response } = event;
    if (response?.usage) {
      const { input_tokens, output_tokens, input_tokens_details: cache } = response.usage;
      progress.usage({ prompt_tokens: input_tokens, completion_tokens: output_tokens, ...cache });
    }
    switch (type) {
      case 'response.output_text.delta':
        progress.text(delta);
        break;
      case 'response.reasoning_summary_part.added':
        if (event.summary_index) progress.thinking('\n\n');
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        progress.thinking(delta);
        break;
      case 'response.function_call_arguments.delta':
        progress.args(delta);
        break;
      case 'response.output_item.done':
        if (event.item) items.push(event.item);
        break;
      case 'error':
      case 'response.failed':
        throw fromServer(choice, { body: response ?? event });
      case 'response.completed':
      case 'response.incomplete':
        if (response?.incomplete_details?.reason === 'content_filter') throw refusal(undefined);
        return {
          content: (items.length ? items : (response?.output ?? [])).flatMap(partsOf),
          stop: type === 'response.completed' ? 'end' : 'length',
        };
    }
  }
  throw cutOff(choice);
}

function partsOf(item: Item): RawReply['content'] {
  switch (item.type) {
    case 'message': {
      const refused = item.content.find((part) => part.refusal);
      if (refused) throw refusal(refused.refusal);
      return [{ type: 'text', text: item.content.map((part) => part.text ?? '').join('') }];
    }
    case 'function_call':
      return [{ type: 'tool_call', id: item.call_id, name: item.name, args: item.arguments }];
    case 'reasoning': {
      const text = (item.summary ?? []).map((part) => part.text).join('\n\n');
      // Without its content, the item would be looked for on the server, which has not kept it.
      return [{ type: 'thinking', text, provider: PROVIDER, raw: item.encrypted_content ? item : null }];
    }
    default:
      return [];
  }
}
