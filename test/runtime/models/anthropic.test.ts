import assert from 'node:assert/strict';
import { call } from '../../support/model-server.ts';
import { answered, closeServers, connected, failsWith, user } from './support.ts';

describe('the Anthropic provider', () => {
  afterEach(closeServers);

  it('asks for caching and summaries of thinking', async () => {
    const { generate, server } = await connected(['Hi.']);
    await generate({ effort: 'low' });
    const { cache_control, system, thinking, output_config } = server.requests[0].body;
    assert.deepEqual(
      [cache_control, system[0].cache_control],
      [{ type: 'ephemeral' }, { type: 'ephemeral' }],
    );
    assert.deepEqual(
      [thinking, output_config],
      [{ type: 'adaptive', display: 'summarized' }, { effort: 'low' }],
    );
  });

  it('sends an older model neither adaptive thinking nor effort', async () => {
    const { generate, inputLimit } = await connected(['Hi.'], { env: { PLNT_MODEL: 'claude-haiku-4-5' } });
    assert.equal((await generate({ effort: 'low' })).stop, 'end');
    assert.equal(await inputLimit(), 168_000);
  });

  it('prices cache reads and writes', async () => {
    const usage = { input: 1000, output: 500, cache_read: 20_000, cache_write: 4000 };
    const { generate, seen } = await connected([{ text: 'Hi.', usage }]);
    await generate();
    const cost_usd = (1000 * 2 + 500 * 10 + 20_000 * 0.1 + 4000 * 2.5) / 1e6;
    assert.deepEqual(seen.usage, [
      {
        prompt_tokens: 25_000,
        completion_tokens: 500,
        cached_tokens: 20_000,
        cache_write_tokens: 4000,
        cost_usd,
      },
    ]);
  });

  it('resumes a paused turn, and books both requests', async () => {
    const usage = { input: 10, output: 5 };
    const { generate, seen } = await connected([
      { text: 'One. ', stop: 'pause_turn', usage },
      { text: 'Two.', usage },
    ]);
    assert.deepEqual(
      (await generate()).content.map(({ text }) => text),
      ['One. ', 'Two.'],
    );
    assert.deepEqual(
      [seen.text, seen.usage[0].prompt_tokens, seen.usage[0].completion_tokens],
      ['One. Two.', 20, 10],
    );
  });

  it('reports a refusal with its reason, without trying again', async () => {
    const { generate, seen } = await connected([
      { text: 'I', stop: 'refusal', stopDetails: { category: 'cyber', explanation: null } },
    ]);
    await failsWith(generate(), 'refusal', /cyber/);
    assert.equal(seen.usage.length, 1);
  });

  it('discards a reply that failed its schema, and asks again', async () => {
    const { generate } = await connected([
      { ...call('read_file'), stop: 'schema_enforcement_failed' },
      'Fine.',
    ]);
    assert.deepEqual((await generate()).content, [{ type: 'text', text: 'Fine.' }]);
  });

  it('tells a full window from the output limit, and keeps no thinking that led nowhere', async () => {
    const { generate } = await connected([
      { thinking: 'So', ...call('read_file'), stop: 'model_context_window_exceeded' },
    ]);
    assert.deepEqual(await generate(), { content: [], stop: 'context' });
  });

  it('fails on a stop reason that it does not know', async () => {
    const { generate } = await connected([{ ...call('read_file'), stop: 'server_timeout' }]);
    await failsWith(generate(), 'bad_reply', /server_timeout/);
  });

  it('does not retry a spending limit', async () => {
    const { generate } = await connected([{ status: 429, code: 'enforced_spend_limit_reached' }]);
    await failsWith(generate(), 'spend_limit');
  });

  it('drops thinking that is bound to another conversation, once and for good', async () => {
    const think = (thinking) => ({ thinking, ...call('read_file', { path: 'a' }) });
    const { generate, server } = await connected([think('old'), think('new'), 'Done.'], {
      expectFaults: true,
    });
    const messages = [user('Go.'), ...answered(await generate())];
    messages.push(...answered(await generate({ system: 'Changed.', messages })));
    await generate({ system: 'Changed.', messages });
    assert.equal(server.faults.length, 1);
    assert.match(server.faults[0], /bound to a different conversation/);
    const blocks = server.requests[2].body.messages.flatMap(({ content }) => content);
    assert.deepEqual(
      blocks.flatMap(({ thinking }) => thinking ?? []),
      ['new'],
    );
  });

  it('puts a schema in the prompt when enforcing it would rule out valid answers', async () => {
    const { generate, server } = await connected(['{}']);
    await generate({ output_schema: { type: 'object', additionalProperties: { type: 'number' } } });
    assert.equal(server.requests[0].body.output_config, undefined);
    assert.match(server.requests[0].system, /"additionalProperties":\{"type":"number"\}/);
  });

  it('puts a schema in the prompt once the server has found it too complex', async () => {
    const { generate, server } = await connected(['{}', '{}'], { expectFaults: true });
    const fields = Array.from({ length: 25 }, (_, n) => [`p${n}`, { type: 'string' }]);
    const output_schema = { type: 'object', properties: Object.fromEntries(fields) };
    await generate({ output_schema });
    await generate({ output_schema });
    assert.deepEqual(server.faults, ['schema: too many optional parameters']);
    assert.match(server.requests[1].system, /"p24"/);
  });

  it('names the way round a model that needs data retention', async () => {
    const error = 'This model requires 30-day data retention, which your organization has not enabled.';
    const { generate } = await connected([{ status: 400, error }]);
    await failsWith(generate(), 'bad_request', /PLNT_DEEP_MODEL/);
  });

  it('takes nothing from the environment of the process', async () => {
    const ambient = { ANTHROPIC_CUSTOM_HEADERS: 'x-leak: yes', ANTHROPIC_AUTH_TOKEN: 'ambient' };
    Object.assign(process.env, ambient);
    try {
      const { generate, server } = await connected(['Hi.']);
      await generate();
      assert.doesNotMatch(JSON.stringify(server.requests[0].headers), /leak|ambient/);
    } finally {
      for (const name of Object.keys(ambient)) delete process.env[name];
    }
  });
});
