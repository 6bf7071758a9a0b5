import { BaseAnthropic, type ClientOptions } from '@anthropic-ai/sdk/client';
import { APIError } from '@anthropic-ai/sdk/core/error';
import {
  type ContentBlock,
  type MessageCreateParamsStreaming,
  type MessageDeltaUsage,
  Messages,
  type RawMessageDeltaEvent,
} from '@anthropic-ai/sdk/resources/messages/messages';
import { Models } from '@anthropic-ai/sdk/resources/models';
import type { OfferedModel } from '../protocol/models.ts';
import { type Allowances, anthropicMessage, anthropicRequest, isCurrentClaude } from './anthropic-request.ts';
import type { ModelChoice } from './choose.ts';
import { badReply, cutOff, failure, fromServer, notJson, refusal } from './failures.ts';
import { send } from './http.ts';
import { responseOf } from './light-fetch.ts';
import type { Attempt, Call, Progress, Provider, RawReply } from './provider.ts';
import { mending } from './retry.ts';

const MAX_PAUSES = 5;

export function anthropic(choice: ModelChoice): Provider {
  const allowed: Allowances = { refused: new WeakSet(), constrain: true };

  function stream(call: Call, progress: Progress): Promise<RawReply> {
    const thoughts = call.request.messages.flatMap(({ content }) =>
      content.filter((part) => part.type === 'thinking'),
    );
    let thinks = thoughts.some((part) => !allowed.refused.has(part));
    let constrains = allowed.constrain && Boolean(call.request.output_schema);
    const mend = (said: string): boolean => {
      // A block is bound to its account and to all that came before it. Dropping every block so far is allowed.
      if (thinks && /signature|different conversation/i.test(said)) {
        for (const part of thoughts) allowed.refused.add(part);
        thinks = false;
      } else if (constrains && /output_config|schema|grammar/i.test(said))
        allowed.constrain = constrains = false;
      else return false;
      return true;
    };
    return mending(() => withClient(choice, progress, (client) => converse(client, call, progress)), mend);
  }

  async function converse(client: BaseAnthropic, call: Call, progress: Progress): Promise<RawReply> {
    const request = anthropicRequest(call, allowed);
    const content: RawReply['content'] = [];
    const counts: Counts[] = [];
    for (let pauses = 0; pauses <= MAX_PAUSES; pauses++) {
      const paused = pauses ? [anthropicMessage({ role: 'assistant', content }, allowed.refused)] : [];
      const turn = await readTurn(
        client,
        { ...request, messages: [...request.messages, ...paused] },
        progress,
        counts,
      );
      if (!turn) throw cutOff(choice);
      content.push(...turn.content);
      if (turn.stop_reason !== 'pause_turn') return { content, stop: stopOf(choice, turn) };
    }
    throw badReply(choice, 'kept pausing its reply');
  }

  async function list(client: BaseAnthropic): Promise<OfferedModel[]> {
    const { data } = await new Models(client).list({ limit: 1000 });
    return data
      .filter(({ lifecycle }) => lifecycle !== 'retired')
      .map(({ id, display_name, max_input_tokens }) => ({
        id,
        name: display_name ?? id,
        context_tokens: max_input_tokens ?? null,
      }));
  }

  return {
    stream,
    list: (attempt) => withClient(choice, attempt, list),
    // Known by name, as asking would add a round trip to every run.
    traits: (name) =>
      Promise.resolve({
        window: isCurrentClaude(name) ? 1_000_000 : name.includes('claude') ? 200_000 : undefined,
      }),
  };
}

type Counts = Record<
  'input_tokens' | 'output_tokens' | 'cache_read_input_tokens' | 'cache_creation_input_tokens',
  number
>;
type Ending = Pick<RawMessageDeltaEvent.Delta, 'stop_reason' | 'stop_details'>;

/** Undefined when the stream ends early. Adds the request's token counts to `counts` as they arrive. */
async function readTurn(
  client: BaseAnthropic,
  request: MessageCreateParamsStreaming,
  progress: Progress,
  counts: Counts[],
): Promise<(Ending & Pick<RawReply, 'content'>) | undefined> {
  const blocks = new Map<number, ContentBlock & { json?: string }>();
  let ending: Ending = { stop_reason: null, stop_details: null };
  const own: Counts = {
    input_tokens: 0,
    output_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 0,
  };
  counts.push(own);
  const count = (usage: Partial<MessageDeltaUsage> | undefined): void => {
    if (!usage) return;
    for (const key of Object.keys(own) as (keyof Counts)[]) own[key] = usage[key] ?? own[key];
    const sum = (key: keyof Counts): number => counts.reduce((total, each) => total + each[key], 0);
    const [cached_tokens, cache_write_tokens] = [
      sum('cache_read_input_tokens'),
      sum('cache_creation_input_tokens'),
    ];
    const prompt_tokens = sum('input_tokens') + cached_tokens + cache_write_tokens;
    progress.usage({
      prompt_tokens,
      completion_tokens: sum('output_tokens'),
      cached_tokens,
      cache_write_tokens,
    });
  };

  for await (const event of await new Messages(client).create(request)) {
    if (event.type === 'message_start') count(event.message.usage);
    else if (event.type === 'content_block_start') blocks.set(event.index, event.content_block);
    else if (event.type === 'content_block_delta') {
      const [block, delta] = [blocks.get(event.index), event.delta];
      if (block?.type === 'text' && delta.type === 'text_delta') {
        block.text += delta.text;
        progress.text(delta.text);
      } else if (block?.type === 'tool_use' && delta.type === 'input_json_delta') {
        block.json = (block.json ?? '') + delta.partial_json;
        progress.args(delta.partial_json);
      } else if (block?.type === 'thinking' && delta.type === 'thinking_delta') {
        block.thinking += delta.thinking;
        progress.thinking(delta.thinking);
      } else if (block?.type === 'thinking' && delta.type === 'signature_delta')
        block.signature = delta.signature;
    } else if (event.type === 'message_delta') {
      ending = event.delta;
      count(event.usage);
    } else if (event.type === 'message_stop')
      return { ...ending, content: [...blocks.values()].flatMap(partOf) };
  }
  return undefined;
}

function partOf(block: ContentBlock & { json?: string }): RawReply['content'] {
  switch (block.type) {
    case 'text':
      return [{ type: 'text', text: block.text }];
    case 'tool_use':
      return [{ type: 'tool_call', id: block.id, name: block.name, args: block.json || block.input }];
    case 'thinking':
      return [{ type: 'thinking', text: block.thinking, provider: 'anthropic', raw: block }];
    case 'redacted_thinking':
      return [{ type: 'thinking', text: '', provider: 'anthropic', raw: block }];
    default:
      return [];
  }
}

function stopOf(choice: ModelChoice, { stop_reason, stop_details }: Ending): RawReply['stop'] {
  switch (stop_reason) {
    case 'end_turn':
    case 'stop_sequence':
    case 'tool_use':
      return 'end';
    case 'max_tokens':
      return 'length';
    case 'model_context_window_exceeded':
      return 'context';
    case 'refusal':
      throw refusal(stop_details?.explanation ?? stop_details?.category);
    case 'schema_enforcement_failed':
      throw badReply(choice, 'could not make the reply fit its schema');
    case null:
      throw cutOff(choice);
    default:
      throw failure(
        'bad_reply',
        `The model stopped for a reason that plnt does not know: ${stop_reason}.`,
        'Try again, or update plnt.',
      );
  }
}

/** Lends a client that is bound to one attempt, and turns the SDK's errors into ours. */
async function withClient<T>(
  choice: ModelChoice,
  attempt: Attempt,
  use: (client: BaseAnthropic) => Promise<T>,
): Promise<T> {
  const client = new BaseAnthropic({
    // Every option that the SDK would otherwise take from the environment or a profile is given.
    baseURL: choice.url,
    apiKey: choice.key ?? 'none',
    webhookKey: null,
    logLevel: 'off',
    openTelemetry: false,
    maxRetries: 0,
    streamIdleTimeout: null,
    fetch: async (url, init) => {
      const headers = Object.fromEntries(init?.headers as Headers);
      const body = init?.body as string | undefined;
      return responseOf(await send(choice, { url: url as string, headers, body }, attempt));
    },
  });
  // ANTHROPIC_CUSTOM_HEADERS has no option, and may hold a credential that is meant for another address.
  (client as unknown as { _options: ClientOptions })._options.defaultHeaders = undefined;
  try {
    return await use(client);
  } catch (error) {
    if (error instanceof SyntaxError) throw notJson(choice);
    if (!(error instanceof APIError)) throw error;
    const { cause, status, error: body, headers } = error as APIError;
    throw cause instanceof Error
      ? cause
      : fromServer(choice, { status, body, header: (name) => headers?.get(name) });
  }
}
