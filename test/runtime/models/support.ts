import assert from 'node:assert/strict';
import { chooseModel } from '../../../src/runtime/models/choose.ts';
import { connectModels } from '../../../src/runtime/models/connect.ts';
import { ModelError } from '../../../src/runtime/models/model.ts';
import { startModelServer } from '../../support/model-server.ts';

export const WIRES = ['anthropic', 'chat', 'responses', 'ollama'];
export const AT_ONCE = { 'retry-after-ms': '1' };

export const READ = {
  name: 'read_file',
  description: 'Reads a file.',
  parameters: {
    type: 'object',
    properties: { path: { type: 'string' }, start: { type: 'integer' } },
    required: ['path'],
  },
};

export const user = (text) => ({ role: 'user', content: [{ type: 'text', text }] });
export const PICTURE = {
  role: 'user',
  content: [
    { type: 'image', media_type: 'image/png', base64: 'iVBORw0KGgo=' },
    { type: 'text', text: 'What is this?' },
  ],
};
export const choose = (env, own = null, secrets = {}) =>
  chooseModel({ env, own, secret: (name) => secrets[name] });

/** The reply and a result for each of its calls, as the next messages. */
export function answered({ content }, output = 'contents', ok = true) {
  const calls = content.filter(({ type }) => type === 'tool_call');
  const results = calls.map(({ id, name }) => ({ type: 'tool_result', call_id: id, tool: name, ok, output }));
  return [
    { role: 'assistant', content },
    { role: 'user', content: results },
  ];
}

export const callsIn = ({ content }) =>
  content.filter(({ type }) => type === 'tool_call').map(({ name, args }) => ({ name, args }));

/** A model with hooks that record into `seen`. Streamed text is dropped at a retry, as a view would. */
export function watch(model) {
  const controller = new AbortController();
  const seen = { text: '', thinking: '', retries: [], usage: [] };
  const hooks = {
    signal: controller.signal,
    onText: (text) => (seen.text += text),
    onThinking: (text) => (seen.thinking += text),
    onRetry: (retry) => Object.assign(seen, { text: '', thinking: '' }).retries.push(retry),
    onUsage: (usage) => seen.usage.push(usage),
  };
  const generate = (request = {}) =>
    model.generate({ system: 'Be brief.', messages: [user('Go.')], tools: [READ], ...request }, hooks);
  return { seen, controller, generate, inputLimit: () => model.inputLimit(controller.signal) };
}

const servers = [];

/** The agents' model on a scripted server that gives `replies` in turn, or asks it if it is a function. */
export async function connected(replies, { env, expectFaults, ...options } = {}) {
  const server = await startModelServer(
    typeof replies === 'function' ? replies : () => replies.shift(),
    options,
  );
  servers.push(() => server.close({ expectFaults }));
  const choice = choose({ ...server.env, ...env });
  return { server, choice, ...watch(connectModels(choice).agent) };
}

export const closeServers = () => Promise.all(servers.splice(0).map((close) => close()));

export async function failsWith(promise, kind, pattern = /./) {
  const error = await promise.then(
    () => assert.fail('It did not fail.'),
    (thrown) => thrown,
  );
  assert.ok(error instanceof ModelError, error);
  assert.equal(error.kind, kind, error.message);
  assert.ok(error.hint);
  assert.match(`${error.message} ${error.hint}`, pattern);
  return error;
}
