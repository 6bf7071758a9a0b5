import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import type {
  ContentBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
} from '@anthropic-ai/sdk/resources/messages/messages';
import { isObject } from '../protocol/json.ts';
import { describesObject, subschemas, systemWithSchema } from './json.ts';
import type { JsonSchema, Message, ThinkingPart } from './model.ts';
import type { Call, RawReply } from './provider.ts';
import { NOTHING } from './reply.ts';

const CACHE = { type: 'ephemeral' } as const;

/** Claude 4.6 and later, which have adaptive thinking and a window of a million tokens. */
export function isCurrentClaude(name: string): boolean {
  return /claude-[a-z]+-([5-9](?!\d)|4-[6-9](?!\d))/.test(name);
}

export interface Allowances {
  /** Thinking blocks that the server has refused. */
  refused: WeakSet<ThinkingPart>;
  /** False once the server has refused a schema. */
  constrain: boolean;
}

/** Depends on nothing but its arguments, so each request of a conversation extends the one before. */
export function anthropicRequest(
  { name, request, room }: Call,
  allowed: Allowances,
): MessageCreateParamsStreaming {
  const current = isCurrentClaude(name);
  const schema = allowed.constrain && request.output_schema ? constrained(request.output_schema) : undefined;
  const system = (schema ? request.system : systemWithSchema(request)).toWellFormed();
  const effort = current ? request.effort : undefined;
  return {
    model: name,
    max_tokens: room,
    stream: true,
    ...(system.trim() && { system: [{ type: 'text', text: system, cache_control: CACHE }] }),
    // Only a conversation with tools is sent again, so only there does writing it to the cache pay.
    ...(request.tools.length && {
      cache_control: CACHE,
      tools: request.tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: 'object' },
      })),
    }),
    ...(current && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...((schema ?? effort) && {
      output_config: { effort, format: schema && { type: 'json_schema', schema } },
    }),
    messages: request.messages.map((message) => anthropicMessage(message, allowed.refused)),
  };
}

export function anthropicMessage(
  { role, content }: Message | { role: 'assistant'; content: RawReply['content'] },
  refused: Allowances['refused'],
): MessageParam {
  const blocks = content.flatMap((part): ContentBlockParam | [] => {
    switch (part.type) {
      case 'text':
        return part.text.trim() ? { type: 'text', text: part.text.toWellFormed() } : [];
      case 'image':
        return { type: 'image', source: { type: 'base64', media_type: part.media_type, data: part.base64 } };
      case 'thinking':
        return part.provider === 'anthropic' && !refused.has(part) ? (part.raw as ContentBlockParam) : [];
      case 'tool_call':
        return {
          type: 'tool_use',
          id: part.id,
          name: part.name,
          input: isObject(part.args) ? part.args : {},
        };
      case 'tool_result': {
        const output = part.output.trim() ? part.output.toWellFormed() : NOTHING;
        return {
          type: 'tool_result',
          tool_use_id: part.call_id,
          content: output,
          ...(!part.ok && { is_error: true }),
        };
      }
    }
  });
  return { role, content: blocks.length ? blocks : [{ type: 'text', text: NOTHING }] };
}

/** The schema in the subset that the API enforces, unless that subset would rule out valid answers. */
function constrained(schema: JsonSchema): JsonSchema | undefined {
  const expressible = (node: JsonSchema): boolean =>
    ['type', 'enum', 'const', 'anyOf', 'oneOf', 'allOf'].some((keyword) => keyword in node) &&
    !('$ref' in node) &&
    (!describesObject(node) || (isObject(node.properties) && !node.additionalProperties));
  return subschemas(schema).every(expressible) ? transformJSONSchema(schema) : undefined;
}
