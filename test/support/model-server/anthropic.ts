import { badToolName, digest, pieces, sse, subschemas, unknownKey } from './wire.ts';

const MODELS = [
  'claude-sonnet-5-6',
  'claude-opus-5-6',
  'claude-fable-5-2',
  'claude-haiku-5-5',
  'claude-haiku-4-5',
];
const FIELDS =
  'model max_tokens messages system tools tool_choice thinking output_config cache_control stream metadata';
const SCHEMA_KEYWORDS =
  'type properties required additionalProperties items minItems enum const anyOf allOf $ref $defs description title format default';
const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
/** The text of each paused turn: no other assistant turn may come last. */
const paused = new Set();
/** The id of each call that came with thinking. */
const afterThinking = new Set();

const blocksOf = (content = []) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;
const textOf = (content) =>
  blocksOf(content)
    .filter(({ type }) => type === 'text')
    .map(({ text }) => text)
    .join('\n');
const isThinking = ({ type }) => type === 'thinking' || type === 'redacted_thinking';

/** Binds a thinking block to its text and to all that came before it, but for cache marks and other thinking. */
function signature(body, index, thinking) {
  const bare = (content) =>
    blocksOf(content).flatMap((b) => (isThinking(b) ? [] : { ...b, cache_control: undefined }));
  const messages = body.messages.slice(0, index).map(({ role, content }) => [role, bare(content)]);
  return digest([bare(body.system), bare(body.tools), messages, thinking]);
}

function leadsBack(root, ref, seen = []) {
  if (seen.includes(ref)) return true;
  const target = root.$defs?.[ref.replace('#/$defs/', '')];
  return [...subschemas(target)].some(({ $ref }) => $ref && leadsBack(root, $ref, [...seen, ref]));
}

/** The limits on all the schemas of one request that are enforced. */
function checkComplexity(schemas) {
  const fields = schemas
    .flatMap((schema) => [...subschemas(schema)])
    .flatMap(({ properties = {}, required = [] }) =>
      Object.entries(properties).map(([name, { anyOf, type }]) => ({
        optional: !required.includes(name),
        union: Boolean(anyOf) || Array.isArray(type),
      })),
    );
  if (fields.filter(({ optional }) => optional).length > 24) return 'too many optional parameters';
  if (fields.filter(({ union }) => union).length > 16) return 'too many parameters with union types';
}

/** Thinking may be dropped from the front of a conversation, but not from its middle. */
function checkThinkingGaps(body) {
  let kept = false;
  for (const [index, { content }] of body.messages.entries()) {
    if (blocksOf(content).some(isThinking)) kept = true;
    else if (kept && blocksOf(content).some(({ id }) => afterThinking.has(id)))
      return `messages.${index}: a \`thinking\` block was removed from the middle of the conversation`;
  }
}

function checkSchema(schema) {
  for (const node of subschemas(schema)) {
    const keyword = unknownKey(node, SCHEMA_KEYWORDS);
    if (keyword) return `the keyword "${keyword}" is not supported`;
    if (node.minItems > 1) return '"minItems" above 1 is not supported';
    if (node.$ref && (!node.$ref.startsWith('#/') || leadsBack(schema, node.$ref)))
      return 'recursive and external references are not supported';
    if ([node.type].flat().includes('object') && node.additionalProperties !== false)
      return '"additionalProperties" must be false';
  }
}

function checkMessage(body, index) {
  const blocks = blocksOf(body.messages[index].content);
  if (!blocks.length) return 'all messages must have non-empty content';
  for (const [at, block] of blocks.entries()) {
    if (block.type === 'text' && !block.text.trim())
      return 'text content blocks must contain non-whitespace text';
    if (![block.text, block.content].every((text) => typeof text !== 'string' || text.isWellFormed()))
      return 'The request body is not valid JSON: no low surrogate in string';
    if (block.type === 'tool_use' && !/^[\w-]+$/.test(block.id))
      return 'tool_use.id: should match ^[a-zA-Z0-9_-]+$';
    if (block.type === 'tool_use' && block.input?.constructor !== Object)
      return 'tool_use.input: Input should be a valid dictionary';
    if (block.type === 'tool_result' && at && blocks[at - 1].type !== 'tool_result')
      return '`tool_result` blocks must come first';
    if (block.type === 'tool_result' && block.is_error && !block.content)
      return 'tool_result: content cannot be empty if `is_error` is true';
    if (block.type === 'thinking' && block.signature !== signature(body, index, block.thinking))
      return 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
  }
}

export const anthropic = {
  path: '/v1/messages',
  contentType: 'text/event-stream',
  models: MODELS,
  env: (url, key) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key }),
  error: (status, message, code) => ({
    type: 'error',
    error: {
      type: ERROR_TYPES[status] ?? 'api_error',
      message,
      ...(code && { details: { error_code: code } }),
    },
  }),
  tooLong: (size, window) => `prompt is too long: ${size} tokens > ${window} maximum`,
  garbage: 'event: content_block_delta\ndata: {"type":"content_block_del\n\n',
  streamError: (type) => sse({ type: 'error', error: { type, message: 'Scripted failure' } }),

  lookUp(path, _body, { window = 1_000_000 }) {
    const data = MODELS.map((id) => ({
      type: 'model',
      id,
      display_name: id,
      lifecycle: 'active',
      max_input_tokens: window,
      max_tokens: 128_000,
    }));
    if (path === '/v1/models') return { data, has_more: false, first_id: MODELS[0], last_id: MODELS.at(-1) };
    return data.find(({ id }) => path === `/v1/models/${id}`);
  },

  parse: (body) => ({
    system: textOf(body.system),
    tools: body.tools ?? [],
    structured: Boolean(body.output_config?.format),
    turns: body.messages.map(({ role, content }) => ({
      role,
      text: textOf(content),
      images: blocksOf(content).filter(
        ({ type, source }) => type === 'image' && source.media_type && source.data,
      ).length,
      paused: paused.has(textOf(content)),
      calls: blocksOf(content)
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name, input }) => ({ id, name, args: input })),
      results: blocksOf(content)
        .filter(({ type }) => type === 'tool_result')
        .map((block) => ({ id: block.tool_use_id, ok: !block.is_error, output: textOf(block.content) })),
    })),
  }),

  check(body, headers) {
    const { tools = [], thinking, output_config: output } = body;
    if (!headers['anthropic-version']) return 'anthropic-version: header is required';
    const extra = unknownKey(body, FIELDS);
    if (extra) return `${extra}: Extra inputs are not permitted`;
    if (!body.stream) return 'This server only streams.';
    if (!(body.max_tokens >= 1 && body.max_tokens <= 128_000)) return 'max_tokens: must be from 1 to 128000';
    if (['any', 'tool'].includes(body.tool_choice?.type))
      return 'tool_choice: forced tool use is not supported';
    if (thinking?.budget_tokens) return 'thinking.budget_tokens is not supported for this model';
    if (body.model === 'claude-haiku-4-5' && (thinking?.type === 'adaptive' || output?.effort))
      return 'adaptive thinking and effort are not supported on this model';
    if (blocksOf(body.system).some(({ text }) => !text.trim()))
      return 'system: text blocks must be non-empty';
    const marked = [
      body,
      ...tools,
      ...[body.system, ...body.messages.map((m) => m.content)].flatMap((c) => blocksOf(c)),
    ];
    if (marked.filter((block) => block.cache_control).length > 4)
      return 'A maximum of 4 blocks with cache_control';
    if (tools.some((tool) => tool.input_schema?.type !== 'object'))
      return 'tools: input_schema.type must be "object"';
    const strict = tools.filter((tool) => tool.strict).map((tool) => tool.input_schema);
    if (strict.length > 20) return 'tools: too many strict tools';
    const schemas = [output?.format?.schema, ...strict];
    const unsupported = schemas.map(checkSchema).find(Boolean) ?? checkComplexity(schemas);
    if (unsupported) return `schema: ${unsupported}`;
    for (const index of body.messages.keys()) {
      const problem = checkMessage(body, index);
      if (problem) return `messages.${index}: ${problem}`;
    }
    return checkThinkingGaps(body) ?? badToolName(tools.map(({ name }) => name));
  },

  frames({ thinking, text, calls, usage, stop, stopDetails = null }, body, { nextId }) {
    const blocks = [];
    if (thinking !== undefined) {
      const deltas = pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece }));
      deltas.push({ type: 'signature_delta', signature: signature(body, body.messages.length, thinking) });
      blocks.push([{ type: 'thinking', thinking: '', signature: '' }, deltas]);
    }
    if (text)
      blocks.push([
        { type: 'text', text: '' },
        pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
      ]);
    for (const { id = `toolu_${nextId()}_${process.hrtime.bigint().toString(36)}`, name, args } of calls) {
      const deltas = pieces(args).map((piece) => ({ type: 'input_json_delta', partial_json: piece }));
      if (thinking !== undefined) afterThinking.add(id);
      blocks.push([{ type: 'tool_use', id, name, input: {} }, deltas]);
    }
    if (stop === 'pause_turn') paused.add(text);
    const message = {
      id: `msg_${nextId()}`,
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
      stop_reason: null,
      usage: {
        input_tokens: usage.input,
        cache_read_input_tokens: usage.cache_read,
        cache_creation_input_tokens: usage.cache_write,
        output_tokens: 1,
      },
    };
    const content = [
      { type: 'message_start', message },
      { type: 'ping' },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
    ];
    const ending = [
      {
        type: 'message_delta',
        delta: { stop_reason: stop, stop_sequence: null, stop_details: stopDetails },
        usage: { input_tokens: null, cache_read_input_tokens: null, output_tokens: usage.output },
      },
      { type: 'message_stop' },
    ];
    return { content: content.map((event) => sse(event)), ending: ending.map((event) => sse(event)) };
  },
};
