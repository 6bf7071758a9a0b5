import assert from 'node:assert/strict';
import { closeServers, connected, failsWith, PICTURE } from './support.ts';

describe('the Ollama provider', () => {
  afterEach(closeServers);
  const start = (replies, options) => connected(replies, { wire: 'ollama', ...options });
  const shown = (fields) => ({
    '/api/show': { model_info: { 'general.architecture': 'x', 'x.context_length': 65_536 }, ...fields },
  });

  const WINDOWS = [
    ['a window that a task fits in', {}, {}, 32_768],
    ["the Modelfile's window", { parameters: 'stop "x"\nnum_ctx    12288' }, {}, 12_288],
    ["the user's window, up to what the model has", {}, { PLNT_MODEL_NUM_CTX: '100000' }, 65_536],
  ];
  for (const [name, fields, env, window] of WINDOWS)
    it(`asks for ${name}`, async () => {
      const { generate, inputLimit, server } = await start(['Hi.'], { paths: shown(fields), env });
      await generate();
      assert.deepEqual(
        [server.requests[0].body.options.num_ctx, await inputLimit()],
        [window, window * 0.75],
      );
    });

  it('costs nothing on this machine, and an unknown amount in the cloud', async () => {
    for (const [fields, cost] of [
      [{}, 0],
      [{ remote_host: 'https://ollama.example' }, null],
    ]) {
      const { generate, seen } = await start(['Hi.'], { paths: shown(fields) });
      await generate();
      assert.equal(seen.usage[0].cost_usd, cost);
    }
  });

  it('tells a full window from the output limit', async () => {
    const { generate } = await start([
      { text: 'So', stop: 'max_tokens', usage: { input: 32_000, output: 768 } },
    ]);
    assert.equal((await generate()).stop, 'context');
  });

  it('describes tools in the prompt for a model that has none', async () => {
    const { generate, server } = await start(['Hi.'], { paths: shown({ capabilities: ['completion'] }) });
    await generate();
    assert.deepEqual([server.requests[0].tools, server.requests[0].system.includes('<tools>')], [[], true]);
  });

  it('sends no image to a model that would drop it', async () => {
    const { generate } = await start([], { paths: shown({ capabilities: ['completion', 'tools'] }) });
    await failsWith(generate({ messages: [PICTURE] }), 'bad_request', /cannot see images/);
  });

  it('says to narrow the window when memory runs short', async () => {
    const { generate } = await start([
      { status: 500, error: 'model requires more system memory (9 GiB) than is available' },
    ]);
    await failsWith(generate(), 'bad_request', /Lower PLNT_MODEL_NUM_CTX/);
  });

  it('says how to fetch a missing model', async () => {
    await failsWith(
      (await start([], { env: { PLNT_MODEL: 'nothing' } })).generate(),
      'not_found',
      /ollama pull/,
    );
  });
});
