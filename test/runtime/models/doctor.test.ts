import assert from 'node:assert/strict';
import { checkModel, listModels } from '../../../src/runtime/models/doctor.ts';
import { call } from '../../support/model-server.ts';
import { choose, closeServers, connected, WIRES } from './support.ts';

const { signal } = new AbortController();
const able = ({ tools }) => (tools.length ? call('look_up', { word: 'fern' }) : { json: { word: 'fern' } });
const failed = ({ checks }) => checks.filter(({ ok }) => !ok);

describe('the model doctor', () => {
  afterEach(closeServers);

  for (const wire of WIRES) {
    it(`passes an able model: ${wire}`, async () => {
      const { choice } = await connected(able, { wire });
      const { ok, checks } = await checkModel(choice, { signal });
      assert.deepEqual(
        checks.map(({ name }) => name),
        ['reachable', 'key', 'model', 'context size', 'tool calls', 'structured output'],
      );
      assert.ok(ok);
      assert.ok((await listModels(choice, { signal })).some(({ id }) => id.startsWith(choice.names.agent)));
    });

    it(`tells a wrong key from a server that is down: ${wire}`, async () => {
      const { choice, server } = await connected([], { wire });
      assert.deepEqual(
        failed(await checkModel({ ...choice, key: 'wrong' }, { signal })).map(({ name }) => name),
        ['key'],
      );
      await server.close();
      assert.deepEqual(
        failed(await checkModel(choice, { signal })).map(({ name }) => name),
        ['reachable'],
      );
    });
  }

  it('does not vouch for a key that the server never looked at', async () => {
    const detail = async (options, env) => {
      const { choice } = await connected([], { wire: 'chat', ...options, env });
      return (await checkModel(choice, { signal, quick: true })).checks[1].detail;
    };
    assert.match(await detail({}), /accepts/);
    assert.match(await detail({ key: '' }, { PLNT_MODEL_API_KEY: 'any' }), /Not checked/);
  });

  it("sends a tenant to its own settings, and not to the editor's", async () => {
    const { server } = await connected([]);
    const own = { provider: 'anthropic', base_url: server.url, api_key_secret: 'KEY' };
    const [{ hint }] = failed(await checkModel(choose({}, own, { KEY: 'wrong' }), { signal }));
    assert.equal(hint, 'Check the secret KEY.');
  });

  it('spends no tokens when quick', async () => {
    const { choice, server } = await connected([]);
    assert.ok((await checkModel(choice, { signal, quick: true })).ok);
    assert.deepEqual(server.requests, []);
  });

  it('names what is offered when the model of any slot is missing', async () => {
    const { choice } = await connected([], { wire: 'ollama', env: { PLNT_DEEP_MODEL: 'big' } });
    assert.match(failed(await checkModel(choice, { signal }))[0].hint, /ollama pull big.*scripted:large/);
  });

  it("checks the window of the parent's and the deep model too", async () => {
    const sizes = { large: 32_768, small: 4096 };
    const data = Object.entries(sizes).map(([id, max_model_len]) => ({ id, max_model_len }));
    for (const slot of ['PLNT_PLANNER_MODEL', 'PLNT_DEEP_MODEL']) {
      const env = { PLNT_MODEL: 'large', [slot]: 'small' };
      const { choice } = await connected([], { wire: 'chat', paths: { '/v1/models': { data } }, env });
      assert.deepEqual(
        failed(await checkModel(choice, { signal, quick: true })).map(({ detail }) => detail),
        ["A window of 4096 tokens (small) is too small for an agent's work."],
      );
    }
  });

  it('gives a fix for a small window, no tool calls and no JSON', async () => {
    const { choice } = await connected(() => 'A fern is a plant.', { wire: 'chat', window: 4096 });
    const hints = failed(await checkModel(choice, { signal })).map(({ hint }) => hint);
    assert.match(hints.join('\n'), /PLNT_MODEL_NUM_CTX.*\n.*--jinja.*\n.*PLNT_PLANNER_MODEL/);
  });
});
