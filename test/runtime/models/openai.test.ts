import assert from 'node:assert/strict';
import { call } from '../../support/model-server.ts';
import { answered, callsIn, closeServers, connected, failsWith, user } from './support.ts';

const chunk = (delta, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\r\n\r\n`;
const stream = (deltas, reason = 'tool_calls') => ({
  frames: [...deltas.map((delta) => chunk(delta)), chunk({}, reason)],
});
const part = (fields, name, args) => ({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];

describe('the OpenAI-compatible chat provider', () => {
  afterEach(closeServers);
  const start = (replies, options) => connected(replies, { wire: 'chat', ...options });
  const R = 'read_file';

  const QUIRKS = {
    'no index': [part({ id: 'x' }, R, '{"path":'), part({}, null, '"a"}'), part({ id: 'y' }, R, B)],
    'an index that is always 0': [part({ index: 0, id: 'x' }, R, A), part({ index: 0, id: 'y' }, R, B)],
    'arguments as objects': [
      part({ index: 0, id: 'x' }, R, { path: 'a' }),
      part({ index: 1, id: 'y' }, R, { path: 'b' }),
    ],
    'empty ids': [part({ index: 0, id: '' }, R, A), part({ index: 0, id: '' }, R, B)],
    'a new id on each fragment': [
      part({ index: 0, id: 'x' }, R, '{"path"'),
      part({ index: 0, id: 'z' }, '', ':"a"}'),
      part({ index: 1, id: 'y' }, R, B),
    ],
    'the name on each fragment': [
      part({ index: 0, id: 'x' }, R, '{"path"'),
      part({ index: 0 }, R, ':"a"}'),
      part({ index: 0 }, R, ''),
      part({ index: 1, id: 'y' }, R, B),
    ],
    'a placeholder for the arguments': [
      part({ id: 'x' }, R, '{}'),
      part({}, null, A),
      part({ id: 'y' }, R, B),
    ],
    'interleaved fragments': [
      part({ index: 0, id: 'x' }, R, ''),
      part({ index: 1, id: 'y' }, R, ''),
      part({ index: 0 }, null, A),
      part({ index: 1 }, null, B),
    ],
  };
  for (const [name, deltas] of Object.entries(QUIRKS))
    it(`reads two calls from a stream with ${name}`, async () => {
      const reply = await (await start([stream(deltas, 'stop')])).generate();
      assert.equal(reply.stop, 'tool_calls');
      assert.deepEqual(
        callsIn(reply),
        ['a', 'b'].map((path) => ({ name: R, args: { path } })),
      );
    });

  it('reads a reply from a server that does not stream', async () => {
    const body = {
      choices: [
        {
          message: { content: 'Whole.' },
          finish_reason: 'stop',
          usage: { prompt_tokens: 7, completion_tokens: 2 },
        },
      ],
    };
    const { generate, seen } = await start([{ frames: [JSON.stringify(body, null, 2)] }]);
    await generate();
    assert.deepEqual([seen.text, seen.usage[0].prompt_tokens], ['Whole.', 7]);
  });

  it('estimates tokens that the server does not count, at an unknown cost', async () => {
    const { generate, seen } = await start([stream([{ content: 'x'.repeat(400) }], 'stop')]);
    await generate({ messages: [user('y'.repeat(4000))] });
    const [{ prompt_tokens, completion_tokens, cost_usd }] = seen.usage;
    assert.deepEqual([prompt_tokens > 1000, completion_tokens, cost_usd], [true, 100, null]);
  });

  it("takes the cost that the server states, and the user's prices before that", async () => {
    const usage = `data: ${JSON.stringify({ choices: [], usage: { prompt_tokens: 1e6, completion_tokens: 1e6, cost: 0.25 } })}\n`;
    for (const [env, cost] of [
      [{}, 0.25],
      [{ PLNT_MODEL_COST_IN_PER_M: '1', PLNT_MODEL_COST_OUT_PER_M: '2' }, 3],
    ]) {
      const { generate, seen } = await start([{ frames: [chunk({ content: 'Hi.' }, 'stop'), usage] }], {
        env,
      });
      await generate();
      assert.equal(seen.usage[0].cost_usd, cost);
    }
  });

  it("sends back OpenRouter's reasoning whole, and Gemini's signatures", async () => {
    const detail = (text, signature) => ({
      reasoning: text,
      reasoning_details: [{ type: 'reasoning.text', index: 0, text, signature }],
    });
    const extra_content = { google: { thought_signature: 'g' } };
    const { generate, server, seen } = await start([
      stream([detail('Let me '), detail('look.', 's'), part({ id: 'x', extra_content }, R, A)]),
      'Done.',
    ]);
    await generate({ messages: [user('Go.'), ...answered(await generate())] });
    const { reasoning_details, tool_calls } = server.requests[1].body.messages[2];
    assert.deepEqual(reasoning_details, [
      { type: 'reasoning.text', index: 0, text: 'Let me look.', signature: 's' },
    ]);
    assert.deepEqual([tool_calls[0].extra_content, seen.thinking], [extra_content, 'Let me look.']);
  });

  it('leaves out an optional field once the server has refused it', async () => {
    const picky = ({ body }) =>
      body.response_format ? { status: 400, error: 'response_format is unavailable' } : '{}';
    const { generate, server } = await start(picky);
    for (let n = 0; n < 2; n++) await generate({ tools: [], output_schema: { type: 'object' } });
    assert.deepEqual(
      server.requests.map(({ body }) => 'response_format' in body),
      [true, false, false],
    );
    assert.match(server.requests[2].system, /valid against this schema/);
  });

  it("names the server's flags when it cannot call tools", async () => {
    const { generate } = await start([
      { status: 400, error: '"auto" tool choice requires --enable-auto-tool-choice' },
    ]);
    await failsWith(generate(), 'bad_request', /--tool-call-parser/);
  });

  it("takes vLLM's window from its list, and knows that it costs nothing here", async () => {
    const paths = { '/v1/models': { data: [{ id: 'scripted', owned_by: 'vllm', max_model_len: 16_000 }] } };
    const { generate, inputLimit, seen, server } = await start(['Hi.'], { paths });
    await generate();
    assert.deepEqual(
      [await inputLimit(), server.requests[0].body.max_tokens, seen.usage[0].cost_usd],
      [12_000, 4000, 0],
    );
  });

  it("describes tools in the prompt when llama.cpp's template would drop them", async () => {
    const paths = {
      '/v1/models': { data: [{ id: 'model.gguf', owned_by: 'llamacpp' }] },
      '/props': {
        default_generation_settings: { n_ctx: 8192 },
        chat_template_caps: { supports_tools: false },
      },
    };
    const { generate, inputLimit, server } = await start(
      [`<tool_call>{"name":"read_file","arguments":${A}}</tool_call>`, 'Done.'],
      { paths },
    );
    await generate({ messages: [user('Go.'), ...answered(await generate())] });
    const { body, system, text } = server.requests[1];
    assert.deepEqual([body.tools, await inputLimit()], [undefined, 6144]);
    assert.match(system, /<tools>\n\{"name":"read_file"/);
    assert.match(text, /<tool_response>\ncontents/);
  });

  it('gives a grammar to llama.cpp alone, and shows the model the plain schema', async () => {
    const [output_schema, grammar] = [{ type: 'string' }, { const: 'narrow' }];
    for (const [owned_by, enforced] of [
      ['llamacpp', grammar],
      ['vllm', output_schema],
    ]) {
      const paths = { '/v1/models': { data: [{ id: 'scripted', owned_by }] } };
      const { generate, server } = await start(['"narrow"'], { paths });
      await generate({ tools: [], output_schema, grammar });
      const [{ body, system }] = server.requests;
      assert.deepEqual(body.response_format.json_schema.schema, enforced);
      assert.doesNotMatch(system, /narrow/);
    }
  });

  it('works with a server that has no list of models', async () => {
    const { generate } = await start(['Hi.'], { paths: { '/v1/models': undefined } });
    assert.equal((await generate()).stop, 'end');
  });
});

describe("the provider for OpenAI's Responses API", () => {
  afterEach(closeServers);
  const start = (replies, options) => connected(replies, { wire: 'responses', ...options });

  it('keeps nothing on the server, and counts cache reads', async () => {
    const { generate, server, seen } = await start([{ text: 'Hi.', usage: { input: 10, cache_read: 90 } }]);
    await generate();
    assert.deepEqual(
      [server.requests[0].body.store, seen.usage[0].prompt_tokens, seen.usage[0].cached_tokens],
      [false, 100, 90],
    );
  });

  it('stops asking a model without reasoning for it', async () => {
    const error = "Unsupported parameter: 'reasoning.effort' is not supported with this model.";
    const { generate } = await start(({ body }) => (body.reasoning ? { status: 400, error } : 'Hi.'));
    assert.equal((await generate({ effort: 'low' })).stop, 'end');
  });

  it('drops reasoning that the server cannot decrypt', async () => {
    const { generate, server } = await start([{ thinking: 'So.', ...call('read_file') }, 'Done.'], {
      expectFaults: true,
    });
    const reply = await generate();
    reply.content[0].raw.encrypted_content = 'from another account';
    assert.equal((await generate({ messages: [user('Go.'), ...answered(reply)] })).stop, 'end');
    assert.deepEqual(server.faults, ['The encrypted content could not be verified.']);
  });

  it('reports a filtered reply as a refusal', async () => {
    await failsWith((await start([{ text: 'I', stop: 'refusal' }])).generate(), 'refusal');
  });
});
