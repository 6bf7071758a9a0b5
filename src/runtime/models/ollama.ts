import { serialisable } from '../protocol/json.ts';
import type { OfferedModel } from '../protocol/models.ts';
import { isLoopback, type ModelChoice } from './choose.ts';
import { cutOff } from './failures.ts';
import { fetchJson, streamJson } from './http.ts';
import { systemWithSchema } from './json.ts';
import type { Message } from './model.ts';
import { functionTool } from './openai-chat.ts';
import type { Attempt, Call, Progress, Provider, RawCall, RawReply, Traits } from './provider.ts';
import { alternating, callsOf, imagesOf, NOTHING, resultsOf, resultText, textOf } from './reply.ts';

interface Chunk {
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments: unknown } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

interface Shown {
  parameters?: string;
  capabilities?: string[];
  model_info?: Record<string, unknown>;
  /** Set for a model that runs in Ollama's cloud. */
  remote_host?: string;
}

/** Ollama's own default is 4096 on most machines, which no task fits. Its memory use grows with this. */
const DEFAULT_NUM_CTX = 32_768;

export function ollama(choice: ModelChoice): Provider {
  async function list(attempt: Attempt): Promise<OfferedModel[]> {
    const { models } = await fetchJson<{ models?: { name: string }[] }>(
      choice,
      '/api/tags',
      undefined,
      attempt,
    );
    return (models ?? []).map(({ name }) => ({ id: name, name, context_tokens: null }));
  }

  async function traits(name: string, attempt: Attempt): Promise<Traits> {
    const shown = await fetchJson<Shown>(choice, '/api/show', { model: name }, attempt);
    const { model_info: info = {} } = shown;
    const trained = Number(info[`${String(info['general.architecture'])}.context_length`]) || undefined;
    const local = isLoopback(choice.url) && !shown.remote_host && !/[:-]cloud$/.test(name);
    const own = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? '')?.[1]) || undefined;
    const wanted = choice.num_ctx ?? own ?? (shown.remote_host ? trained : undefined) ?? DEFAULT_NUM_CTX;
    return {
      window: Math.min(wanted, trained ?? wanted),
      local,
      toolsAsText: shown.capabilities?.includes('tools') === false,
      textOnly: shown.capabilities?.includes('vision') === false,
    };
  }

  async function stream({ name, request, room, traits }: Call, progress: Progress): Promise<RawReply> {
    const { tools, output_schema, grammar } = request;
    const body = {
      model: name,
      stream: true,
      // Left on, these two drop the oldest messages, the task among them, without a word.
      truncate: false,
      shift: false,
      options: { num_ctx: traits.window ?? choice.num_ctx ?? DEFAULT_NUM_CTX, num_predict: room },
      // A grammar for the answer would rule out tool calls.
      ...(tools.length ? { tools: tools.map(functionTool) } : { format: grammar ?? output_schema }),
      messages: [
        { role: 'system', content: systemWithSchema(request).toWellFormed() },
        ...alternating(request.messages).flatMap(ollamaMessages),
      ],
    };
    const calls: RawCall[] = [];
    let [text, thought] = ['', ''];
    for await (const chunk of streamJson<Chunk>(choice, '/api/chat', body, progress)) {
      const { content = '', thinking = '', tool_calls = [] } = chunk.message ?? {};
      thought += thinking;
      text += content;
      progress.thinking(thinking);
      progress.text(content);
      for (const { id = '', function: call } of tool_calls) {
        calls.push({ type: 'tool_call', id, name: call.name, args: call.arguments });
        progress.args(JSON.stringify(serialisable(call)));
      }
      if (!chunk.done) continue;
      const { prompt_eval_count: prompt_tokens = 0, eval_count: completion_tokens = 0 } = chunk;
      progress.usage({ prompt_tokens, completion_tokens });
      const parts: RawReply['content'] = [{ type: 'text', text }, ...calls];
      if (thought) parts.unshift({ type: 'thinking', text: thought, provider: 'ollama', raw: null });
      const full = prompt_tokens + completion_tokens >= body.options.num_ctx - 1;
      return { content: parts, stop: chunk.done_reason !== 'length' ? 'end' : full ? 'context' : 'length' };
    }
    throw cutOff(choice);
  }
  return { list, traits, stream };
}

function ollamaMessages(message: Message): object[] {
  const text = textOf(message);
  if (message.role === 'user') {
    const results = resultsOf(message).map((result) => ({
      role: 'tool',
      tool_name: result.tool,
      tool_call_id: result.call_id,
      content: resultText(result),
    }));
    const images = imagesOf(message).map(({ base64 }) => base64);
    if (images.length) return [...results, { role: 'user', content: text, images }];
    return text || !results.length ? [...results, { role: 'user', content: text || NOTHING }] : results;
  }
  const thought = message.content.find((part) => part.type === 'thinking');
  const tool_calls = callsOf(message).map(({ id, name, args }) => ({
    id,
    function: { name, arguments: args },
  }));
  return [
    {
      role: 'assistant',
      content: text,
      thinking: thought?.provider === 'ollama' ? thought.text : undefined,
      ...(tool_calls.length && { tool_calls }),
    },
  ];
}
