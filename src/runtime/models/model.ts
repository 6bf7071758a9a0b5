import { PlntError } from '../protocol/errors.ts';
import type { Payload } from '../protocol/events.ts';

export type JsonSchema = Record<string, unknown>;

export interface TextPart {
  type: 'text';
  text: string;
}

export interface ImagePart {
  type: 'image';
  media_type: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';
  base64: string;
}

export interface ToolCallPart {
  type: 'tool_call';
  /** Unique in the conversation. */
  id: string;
  name: string;
  args: unknown;
  /** Set when the arguments were not JSON. The call is answered with this error and is not run. */
  error?: string;
}

export interface ThinkingPart {
  type: 'thinking';
  /** The summary to show, which may be empty. */
  text: string;
  /** The provider that made the block. It gets `raw` back untouched; others skip the block. */
  provider: string;
  raw: unknown;
}

export interface ToolResultPart {
  type: 'tool_result';
  call_id: string;
  tool: string;
  ok: boolean;
  output: string;
}

export type ReplyPart = TextPart | ToolCallPart | ThinkingPart;

/** Plain JSON. In a user message, tool results come first. */
export type Message =
  | { role: 'user'; content: (ToolResultPart | TextPart | ImagePart)[] }
  | { role: 'assistant'; content: ReplyPart[] };

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface ModelRequest {
  system: string;
  /** Starts and ends with a user message. */
  messages: readonly Message[];
  tools: readonly ToolDefinition[];
  /** Constrains the reply's text to JSON of this shape, where the server can. The caller still validates it. */
  output_schema?: JsonSchema;
  /** A narrower `output_schema`, for a server that compiles all of JSON Schema to a grammar. It is not shown to the model. */
  grammar?: JsonSchema;
  /** `low` for calls that the user waits on. */
  effort?: 'low';
}

export interface Usage {
  /** All input, cache reads and writes included. */
  prompt_tokens: number;
  completion_tokens: number;
  cached_tokens: number;
  cache_write_tokens: number;
  cost_usd: number | null;
}

export interface ModelReply {
  /** No tool calls unless `stop` is `tool_calls`. */
  content: ReplyPart[];
  /** `length`: cut off by the output limit. `context`: cut off because the window is full. */
  stop: 'end' | 'tool_calls' | 'length' | 'context';
}

export interface CallHooks {
  signal: AbortSignal;
  onText: (text: string) => void;
  onThinking: (text: string) => void;
  /** What was streamed so far is void. */
  onRetry: (retry: Omit<Payload<'model_retry'>, 'step'>) => void;
  /** Called once for each attempt that the provider bills, even one that fails or is aborted. */
  onUsage: (usage: Usage) => void;
}

export interface Model {
  readonly provider: string;
  readonly name: string;
  /** How many tokens the input may have, once room for a reply is set aside. */
  inputLimit: (signal: AbortSignal) => Promise<number>;
  /** Streams one reply, with retries. Throws a `ModelError`, or the signal's reason. */
  generate: (request: ModelRequest, hooks: CallHooks) => Promise<ModelReply>;
}

/** The parent's slot also serves bundles that hint `small`. */
export type Models = Record<'parent' | 'agent' | 'deep', Model>;

export type ModelErrorKind =
  | 'auth'
  | 'not_found'
  | 'rate_limit'
  | 'spend_limit'
  | 'overloaded'
  | 'unreachable'
  | 'stalled'
  | 'bad_reply'
  | 'bad_request'
  | 'context_overflow'
  | 'refusal';

export class ModelError extends PlntError {
  readonly kind: ModelErrorKind;

  constructor(kind: ModelErrorKind, message: string, hint: string) {
    super('unavailable', message, hint);
    this.kind = kind;
  }
}
