import { badToolName, digest, pieces, sse, subschemas, unknownKey } from './wire.ts';

const MODELS = ['scripted', 'scripted-large'];
const data = (value) => sse(value, null);

const partsOf = (content) => ({
  text: content.flatMap((part) => part.text ?? []).join('\n'),
  images: content.filter(({ image_url: image }) => /^data:image\/\w+;base64,./.test(image?.url ?? image))
    .length,
});

function checkSchema(format) {
  if (!format?.strict) return undefined;
  for (const { type, properties = {}, required = [], additionalProperties } of subschemas(format.schema)) {
    if (
      type === 'object' &&
      (additionalProperties !== false || Object.keys(properties).some((key) => !required.includes(key)))
    )
      return 'Invalid schema: in strict mode, objects must be closed and every property required.';
  }
}

function shared(api) {
  return {
    contentType: 'text/event-stream',
    models: MODELS,
    env: (url, key) => ({
      PLNT_MODEL_PROVIDER: 'openai',
      PLNT_MODEL_API: api,
      PLNT_MODEL: MODELS[0],
      PLNT_MODEL_URL: `${url}/v1`,
      PLNT_MODEL_API_KEY: key,
    }),
    error: (status, message, code = null) => ({
      error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', code },
    }),
    tooLong: (size, window) =>
      `This model's maximum context length is ${window} tokens. However, your messages resulted in ${size} tokens.`,
    garbage: 'data: {"choices":[{"del\n\n',
    lookUp: (path) =>
      path === '/v1/models' && { object: 'list', data: MODELS.map((id) => ({ id, object: 'model' })) },
  };
}

export const chat = {
  ...shared('chat'),
  path: '/v1/chat/completions',
  streamError: (type) => data({ error: { type, message: 'Scripted failure' } }),

  parse: ({ messages, tools = [], response_format }) => ({
    system: messages[0].role === 'system' ? messages[0].content : '',
    tools: tools.map((tool) => tool.function),
    structured: Boolean(response_format),
    turns: messages.flatMap(({ role, content, tool_calls = [], tool_call_id: id }) => {
      if (role === 'system') return [];
      if (role === 'tool')
        return { role: 'user', results: [{ id, ok: !content.startsWith('Error: '), output: content }] };
      const calls = tool_calls.map(({ id, function: f }) => ({
        id,
        name: f.name,
        args: JSON.parse(f.arguments),
      }));
      return { role, calls, ...(Array.isArray(content) ? partsOf(content) : { text: content ?? '' }) };
    }),
  }),

  check(body) {
    const extra = unknownKey(
      body,
      'model messages stream stream_options tools response_format max_tokens max_completion_tokens',
    );
    if (extra) return `Unrecognized request argument supplied: ${extra}`;
    if (body.tools?.length === 0) return "Invalid 'tools': empty array.";
    for (const [index, { role, content, tool_calls }] of body.messages.entries()) {
      if (tool_calls?.length === 0) return `Invalid 'messages[${index}].tool_calls': empty array.`;
      if (role !== 'system' && !content && !tool_calls) return `Invalid 'messages[${index}].content': empty.`;
      if (role === 'user' && body.messages[index - 1]?.role === 'user')
        return 'Conversation roles must alternate.';
    }
    return (
      checkSchema(body.response_format?.json_schema) ??
      badToolName((body.tools ?? []).map((t) => t.function.name))
    );
  },

  frames({ thinking, text, calls, usage, stop }, body, { nextId }) {
    const chunk = (delta, finish_reason = null) =>
      data({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] });
    const content = [
      ': a comment\n\n',
      chunk({ role: 'assistant', content: null }),
      ...pieces(thinking).map((piece) => chunk({ reasoning_content: piece })),
      ...pieces(text).map((piece) => chunk({ content: piece })),
      ...calls.flatMap(({ id = `call_${nextId()}`, name, args }, index) => [
        chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
        ...pieces(args).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const reason =
      { end_turn: 'stop', tool_use: 'tool_calls', max_tokens: 'length', refusal: 'content_filter' }[stop] ??
      stop;
    const counts = {
      prompt_tokens: usage.input + usage.cache_read,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cache_read },
    };
    const told = body.stream_options?.include_usage ? data({ choices: [], usage: counts }) : '';
    return { content, ending: [chunk({}, reason), told, 'data: [DONE]\n\n'] };
  },
};

export const responses = {
  ...shared('responses'),
  path: '/v1/responses',
  streamError: (code) =>
    sse({
      type: 'response.failed',
      response: { status: 'failed', error: { code, message: 'Scripted failure' } },
    }),

  parse: ({ instructions = '', input, tools = [], text }) => ({
    system: instructions,
    tools,
    structured: Boolean(text?.format),
    turns: input.map(
      ({ type, role = 'assistant', content = [], call_id: id, name, arguments: args, output }) => {
        if (type === 'function_call') return { role, calls: [{ id, name, args: JSON.parse(args) }] };
        if (type === 'function_call_output')
          return { role: 'user', results: [{ id, ok: !output.startsWith('Error: '), output }] };
        return { role, ...partsOf(content) };
      },
    ),
  }),

  check(body) {
    const extra = unknownKey(
      body,
      'model instructions input stream store include reasoning tools text max_output_tokens',
    );
    if (extra) return `Unknown parameter: '${extra}'.`;
    for (const [index, item] of body.input.entries()) {
      const wanted = item.role === 'assistant' ? 'output_text' : 'input_text';
      if (
        item.type === 'message' &&
        item.content.some(({ type }) => type !== wanted && type !== 'input_image')
      )
        return `input[${index}]: expected '${wanted}'.`;
      if (item.type !== 'reasoning') continue;
      if (item.encrypted_content !== digest(item.summary))
        return 'The encrypted content could not be verified.';
      const next = body.input[index + 1];
      if (next?.type !== 'function_call' && next?.role !== 'assistant')
        return "An item of type 'reasoning' was provided without its required following item.";
    }
    // Unless it is turned off, a function's schema is held to strict mode.
    const formats = [
      body.text?.format,
      ...(body.tools ?? []).map((t) => ({ strict: t.strict ?? true, schema: t.parameters })),
    ];
    return formats.map(checkSchema).find(Boolean) ?? badToolName((body.tools ?? []).map(({ name }) => name));
  },

  frames({ thinking, text, calls, usage, stop }, body, { nextId }) {
    const items = [];
    if (thinking !== undefined) {
      const summary = thinking ? [{ type: 'summary_text', text: thinking }] : [];
      const encrypted_content = body.include?.includes('reasoning.encrypted_content')
        ? digest(summary)
        : null;
      items.push([
        { type: 'reasoning', id: `rs_${nextId()}`, summary, encrypted_content },
        'reasoning_summary_text',
        thinking,
      ]);
    }
    if (text)
      items.push([
        { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] },
        'output_text',
        text,
      ]);
    for (const { id = `call_${nextId()}`, name, args } of calls)
      items.push([
        { type: 'function_call', id: `fc_${nextId()}`, call_id: id, name, arguments: args },
        'function_call_arguments',
        args,
      ]);
    const content = items.flatMap(([item, kind, whole], output_index) => [
      sse({ type: 'response.output_item.added', output_index, item: { type: item.type, id: item.id } }),
      ...pieces(whole).map((delta) => sse({ type: `response.${kind}.delta`, output_index, delta })),
      sse({ type: 'response.output_item.done', output_index, item }),
    ]);
    const reason = { max_tokens: 'max_output_tokens', refusal: 'content_filter' }[stop];
    const response = {
      status: reason ? 'incomplete' : 'completed',
      error: null,
      incomplete_details: reason ? { reason } : null,
      output: items.map(([item]) => item),
      usage: {
        input_tokens: usage.input + usage.cache_read,
        input_tokens_details: { cached_tokens: usage.cache_read },
        output_tokens: usage.output,
      },
    };
    return {
      content: [
        sse({ type: 'response.created', response: { status: 'in_progress', usage: null } }),
        ...content,
      ],
      ending: [sse({ type: `response.${response.status}`, response })],
    };
  },
};
