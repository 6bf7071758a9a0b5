import assert from 'node:assert/strict';
import { startModelServer } from '../../support/model-server.ts';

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
});
