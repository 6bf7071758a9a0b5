import { pieces } from './wire.ts';

const MODELS = ['scripted', 'scripted:large'];
const line = (value) => `${JSON.stringify(value)}\n`;

export const ollama = {
  path: '/api/chat',
  contentType: 'application/x-ndjson',
  models: MODELS,
  env: (url, key) => ({
    PLNT_MODEL_PROVIDER: 'ollama',
    PLNT_MODEL: MODELS[0],
    PLNT_MODEL_URL: url,
    PLNT_MODEL_API_KEY: key,
  }),
  error: (_status, error) => ({ error }),
  tooLong: (size, window) => `request (${size} tokens) exceeds the available context size (${window} tokens)`,
  garbage: '{"message":{"cont\n',
  streamError: (type) => line({ error: `Scripted failure: ${type}` }),

  lookUp(path, body) {
    if (path === '/api/tags') return { models: [{ name: 'scripted:latest' }, { name: 'scripted:large' }] };
    if (path !== '/api/show' || !MODELS.includes(body.model)) return undefined;
    const model_info = { 'general.architecture': 'llama', 'llama.context_length': 131_072 };
    return { capabilities: ['completion', 'tools', 'vision'], model_info };
  },

  parse: ({ messages, tools = [], format }) => ({
    system: messages[0].role === 'system' ? messages[0].content : '',
    tools: tools.map((tool) => tool.function),
    structured: Boolean(format),
    turns: messages.flatMap(({ role, content, images = [], tool_calls = [], tool_call_id: id }) => {
      if (role === 'system') return [];
      if (role === 'tool')
        return { role: 'user', results: [{ id, ok: !content.startsWith('Error: '), output: content }] };
      return {
        role,
        text: content,
        images: images.length,
        calls: tool_calls.map(({ id, function: f }) => ({ id, name: f.name, args: f.arguments })),
      };
    }),
  }),

  check({ messages, options, truncate, shift }) {
    // The real server would accept these, and then drop messages without a word.
    if (truncate !== false || shift !== false || !options?.num_ctx)
      return 'This request could be truncated silently.';
    const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
    if (calls.some((call) => call.function.arguments?.constructor !== Object))
      return 'tool call arguments must be an object';
  },

  frames({ thinking, text, calls, usage, stop }) {
    const chunk = (fields, rest = { done: false }) =>
      line({ message: { role: 'assistant', content: '', ...fields }, ...rest });
    const parsed = (args) => (/^\{.*\}$/s.test(args) ? JSON.parse(args) : args);
    const content = [
      ...pieces(thinking).map((piece) => chunk({ thinking: piece })),
      ...pieces(text).map((piece) => chunk({ content: piece })),
      ...calls.map(({ id, name, args }) =>
        chunk({ tool_calls: [{ id, function: { name, arguments: parsed(args) } }] }),
      ),
    ];
    const done_reason = stop === 'max_tokens' ? 'length' : 'stop';
    return {
      content,
      ending: [
        chunk({}, { done: true, done_reason, prompt_eval_count: usage.input, eval_count: usage.output }),
      ],
    };
  },
};
