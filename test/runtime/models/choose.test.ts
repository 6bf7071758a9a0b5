import assert from 'node:assert/strict';
import { connectModels } from '../../../src/runtime/models/connect.ts';
import { explain } from '../../../src/runtime/protocol/errors.ts';
import { choose } from './support.ts';

const ANTHROPIC = { ANTHROPIC_API_KEY: 'server-key' };
const OPENAI = { PLNT_MODEL_PROVIDER: 'openai', PLNT_MODEL: 'm', PLNT_MODEL_API_KEY: 'server-key' };
const refuses = (run, pattern) =>
  assert.throws(run, (error) => pattern.test(explain(error)) || assert.fail(explain(error)));

describe('choosing a model', () => {
  it('says how to connect one in the editor and in a terminal', () => {
    refuses(
      () => choose({ ANTHROPIC_API_KEY: ' ', OPENAI_API_KEY: 'unasked' }),
      /plnt: select model.*ANTHROPIC_API_KEY/,
    );
  });

  it('fills the three slots', () => {
    const names = (env) => Object.values(choose({ ...ANTHROPIC, ...env }).names);
    assert.deepEqual(names({}), ['claude-sonnet-5-6', 'claude-sonnet-5-6', 'claude-opus-5-6']);
    assert.deepEqual(names({ PLNT_MODEL: 'm' }), ['m', 'm', 'm']);
    assert.deepEqual(names({ PLNT_MODEL: 'm', PLNT_PLANNER_MODEL: 'p', PLNT_DEEP_MODEL: 'd' }), [
      'p',
      'm',
      'd',
    ]);
  });

  it("never gives another provider Anthropic's key", () => {
    const choice = choose({ ...ANTHROPIC, PLNT_MODEL_PROVIDER: ' Ollama\r' });
    assert.deepEqual([choice.provider, choice.key], ['ollama', undefined]);
    refuses(() => connectModels(choice), /PLNT_MODEL to one that "plnt models list" shows/);
  });

  it('takes an address however it is pasted', () => {
    const cases = [
      ['openai', 'http://localhost:8080', 'http://localhost:8080/v1', 'chat'],
      ['openai', 'HTTPS://Host.example/api/v1/chat/completions/', 'https://host.example/api/v1', 'chat'],
      ['openai', 'https://host.example/v1/responses', 'https://host.example/v1', 'responses'],
      ['openai', '', 'https://api.openai.com/v1', 'responses'],
      ['anthropic', 'https://host.example/v1/', 'https://host.example', 'chat'],
      ['ollama', 'http://box:11434/v1', 'http://box:11434', 'chat'],
    ];
    for (const [PLNT_MODEL_PROVIDER, PLNT_MODEL_URL, ...expected] of cases) {
      const { url, api } = choose({ ...OPENAI, PLNT_MODEL_PROVIDER, PLNT_MODEL_URL });
      assert.deepEqual([url, api], expected);
    }
  });

  it('names the variable of a bad value, and quotes no secret', () => {
    const bad = [
      ['PLNT_MODEL_PROVIDER', 'gemini'],
      ['PLNT_MODEL_PROVIDER', ''],
      ['PLNT_MODEL_URL', 'localhost:8080'],
      ['PLNT_MODEL_URL', 'https://me:hunter2@host.example'],
      ['PLNT_MODEL_API_KEY', 'hunter2\nx'],
      ['PLNT_MODEL_API_KEY', ''],
      ['PLNT_MODEL_API', 'grpc'],
      ['PLNT_MODEL_NUM_CTX', '8k'],
      ['PLNT_MODEL_MAX_TOKENS', '0'],
      ['PLNT_MODEL_COST_IN_PER_M', '-1'],
      ['PLNT_MODEL_COST_OUT_PER_M', '1'],
      ['PLNT_MODEL_IDLE_SECONDS', 'Infinity'],
      ['HTTPS_PROXY', 'socks5://me:hunter2@host.example'],
    ];
    for (const [name, value] of bad)
      refuses(() => choose({ ...OPENAI, [name]: value }), new RegExp(`^(?!.*hunter2).*${name}`));
  });

  it('uses the proxy, but not for exempt hosts or this machine', () => {
    const proxy = (env) => choose({ ...ANTHROPIC, HTTPS_PROXY: 'proxy.example:3128', ...env }).proxy;
    assert.equal(proxy({ NO_PROXY: 'thropic.com,api.anthropic.com:80' }), 'http://proxy.example:3128');
    for (const NO_PROXY of ['*', 'a, .Anthropic.com', '*.anthropic.com', 'api.anthropic.com:443'])
      assert.equal(proxy({ NO_PROXY }), undefined);
    assert.equal(proxy({ ANTHROPIC_BASE_URL: 'https://localhost:9' }), undefined);
  });

  describe("a tenant's own model", () => {
    it("comes first, and never gets the server's key at its own address", () => {
      for (const [env, provider] of [
        [ANTHROPIC, 'anthropic'],
        [OPENAI, 'openai'],
      ]) {
        const choice = choose(env, { provider, model: 'own', base_url: 'https://tenant.example/v1' });
        assert.deepEqual([choice.key, choice.names.agent], [undefined, 'own']);
      }
    });

    it("gets the server's key only at the server's address and prices", () => {
      const own = { provider: 'anthropic', model: 'own', cost_in_per_m: 0, cost_out_per_m: 0 };
      const { key, url, price } = choose(
        { ...ANTHROPIC, ANTHROPIC_BASE_URL: 'https://gateway.example' },
        own,
      );
      assert.deepEqual([key, url, price], ['server-key', 'https://gateway.example', undefined]);
      refuses(() => choose(ANTHROPIC, { provider: 'openai' }), /no API key.*api_key_secret/);
    });

    it('takes its key from its secret, and names a missing one', () => {
      const own = { provider: 'openai', api_key_secret: 'KEY' };
      assert.equal(choose(OPENAI, own, { KEY: 'own-key\n' }).key, 'own-key');
      refuses(() => choose(OPENAI, own), /plnt secrets set KEY/);
    });
  });
});
