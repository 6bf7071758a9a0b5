import assert from 'node:assert/strict';
import { call, startModelServer } from '../../support/model-server.ts';
import { answered, closeServers, connected, failsWith, user, WIRES } from './support.ts';

const hi = { role: 'user', content: 'Hi.' };
const use = { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 't', input: {} }] };
const result = { type: 'tool_result', tool_use_id: 'a', content: 'x' };
const thought = {
  role: 'assistant',
  content: [
    { type: 'thinking', thinking: '', signature: 'stale' },
    { type: 'text', text: 'x' },
  ],
};
const format = (schema) => ({ output_config: { format: { type: 'json_schema', schema } } });
const optional = (length) => ({
  type: 'object',
  properties: Object.fromEntries(Array.from({ length }, (_, n) => [`p${n}`, { type: 'string' }])),
  additionalProperties: false,
});

const REFUSED = {
  'a call without a result': [{ messages: [hi, use, hi] }, /without a result/],
  'a result without a call': [{ messages: [{ role: 'user', content: [result] }] }, /unexpected/],
  'a result twice': [{ messages: [hi, use, { role: 'user', content: [result, result] }] }, /repeated/],
  'empty text': [{ messages: [{ role: 'user', content: ' ' }] }, /non-whitespace/],
  temperature: [{ temperature: 0 }, /temperature/],
  'a forced tool': [{ tool_choice: { type: 'any' } }, /forced/],
  prefill: [{ messages: [hi, { role: 'assistant', content: '{' }] }, /prefill/],
  'thinking from another history': [{ messages: [hi, thought, hi] }, /different conversation/],
  'an unsupported keyword': [format({ type: 'integer', minimum: 1 }), /minimum/],
  'a recursive schema': [
    format({ $ref: '#/$defs/list', $defs: { list: { type: 'array', items: { $ref: '#/$defs/list' } } } }),
    /recursive/,
  ],
  '25 optional parameters': [format(optional(25)), /too many optional/],
  'an open object': [format({ type: 'object' }), /additionalProperties/],
  'a prompt over the window': [{ system: 'x'.repeat(1000) }, /too long/],
  'a request after the end of its script': [{}, /no reply number 1 under "synthesize"/],
};

describe('the scripted model server', () => {
  for (const [name, [fields, pattern]] of Object.entries(REFUSED))
    it(`refuses ${name}, and fails the test`, async () => {
      const server = await startModelServer({}, { window: 100 });
      const { status } = await fetch(`${server.url}/v1/messages`, {
        method: 'POST',
        headers: { authorization: `Bearer ${server.key}`, 'anthropic-version': '2026-10-21' },
        body: JSON.stringify({
          model: 'claude-sonnet-5-6',
          max_tokens: 9,
          stream: true,
          messages: [hi],
          ...fields,
        }),
      });
      await assert.rejects(server.close(), pattern);
      assert.equal(status, 400);
    });

  afterEach(closeServers);

  for (const wire of WIRES)
    it(`refuses a call without a result: ${wire}`, async () => {
      const { generate } = await connected([call('read_file')], { wire, expectFaults: true });
      const [calling] = answered(await generate());
      const messages = [user('Go.'), calling, user('Never mind.')];
      await failsWith(generate({ messages }), 'bad_request', /without a result/);
    });

  it('refuses a conversation that has lost thinking from its middle', async () => {
    const { generate } = await connected(() => ({ thinking: '', ...call('read_file') }), {
      expectFaults: true,
    });
    const messages = [user('Go.'), ...answered(await generate())];
    const { content } = await generate({ messages });
    messages.push(...answered({ content: content.slice(1) }));
    await failsWith(generate({ messages }), 'bad_request', /removed from the middle/);
  });
});
