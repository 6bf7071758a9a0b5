import assert from 'node:assert/strict';
import { parseSettings, withEditorSettings } from '../../../src/runtime/service/settings.ts';

describe('settings', () => {
  it('take an empty variable as unset', () => {
    const { concurrency, readOnly, runMaxUsd } = parseSettings({
      PLNT_MAX_CONCURRENCY: '',
      PLNT_READ_ONLY: ' ',
    });
    assert.deepEqual([concurrency, readOnly, runMaxUsd], [3, false, 5]);
  });

  for (const [name, value] of [
    ['PLNT_MAX_CONCURRENCY', '0'],
    ['PLNT_MAX_CONCURRENCY', '1.5'],
    ['PLNT_RUN_MAX_USD', '$5'],
    ['PLNT_AGENT_WALL_SECONDS', 'Infinity'],
    ['PLNT_READ_ONLY', 'maybe'],
    ['PLNT_ALLOW_NETWORK', 'y'],
    ['PLNT_ALLOW_MCP', 'always'],
  ]) {
    it(`refuse ${name}=${value} by name`, () => {
      assert.throws(() => parseSettings({ [name]: value }), { message: `${name} is "${value}".` });
    });
  }

  it("never mix the editor's model with the environment's", () => {
    const env = {
      PATH: '/bin',
      ANTHROPIC_BASE_URL: 'http://a.test',
      PLNT_MODEL_API_KEY: 'k',
      PLNT_DEEP_MODEL: 'd',
    };
    assert.deepEqual(withEditorSettings(env, { PLNT_MODEL_PROVIDER: 'openai' }), {
      PATH: '/bin',
      PLNT_MODEL_PROVIDER: 'openai',
    });
    assert.deepEqual(withEditorSettings(env, { PLNT_READ_ONLY: '1', PLNT_DEEP_MODEL: undefined }), {
      ...env,
      PLNT_READ_ONLY: '1',
    });
  });
});
