import assert from 'node:assert/strict';
import { LLMock } from '@copilotkit/aimock';
import { closeAll, cleanEnv, plan, startService } from '../../support/runtime.ts';
import { scratch } from '../../support/scratch.ts';

// A second opinion on the wire protocols, from a mock server that was written elsewhere.

const PROVIDERS = {
  anthropic: { PLNT_MODEL_PROVIDER: 'anthropic' },
  chat: { PLNT_MODEL_PROVIDER: 'openai', PLNT_MODEL: 'gpt-4o' },
  responses: { PLNT_MODEL_PROVIDER: 'openai', PLNT_MODEL: 'gpt-4o', PLNT_MODEL_API: 'responses' },
  ollama: { PLNT_MODEL_PROVIDER: 'ollama', PLNT_MODEL: 'llama3' },
};

describe('a whole run against aimock', () => {
  let mock;
  before(async () => {
    mock = new LLMock({ port: 0, host: '127.0.0.1' });
    const calling = (name, args) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }] });
    const lastResult = (pattern) => ({
      predicate: ({ messages }) => messages.at(-1).role === 'tool' && pattern.test(messages.at(-1).content),
    });
    mock.on({ systemMessage: '<planner>' }, { content: JSON.stringify(plan({ id: 'fix' }).json) });
    mock.on(lastResult(/helo world/), calling('write_file', { path: 'a.txt', content: 'hello "world"\n' }));
    mock.on(lastResult(/a\.txt/), { content: 'The greeting is mended.' });
    mock.on({ toolName: 'read_file' }, calling('read_file', { path: 'a.txt' }));
    await mock.start();
  });
  after(() => mock.stop());
  afterEach(closeAll);

  for (const [name, variables] of Object.entries(PROVIDERS))
    it(`plans, reads, writes and answers: ${name}`, async () => {
      const env = cleanEnv({ ...variables, PLNT_MODEL_URL: mock.url, PLNT_MODEL_API_KEY: 'dummy-key' });
      const runtime = await startService({
        env,
        home: scratch(),
        folder: scratch({ 'a.txt': 'helo world\n' }),
      });
      const { turn, of } = await runtime.ask('Mend the greeting.');
      assert.equal(turn.reply?.text, 'The greeting is mended.', JSON.stringify(turn.error));
      assert.deepEqual(
        of('tool_result').map(({ tool, ok }) => [tool, ok]),
        [
          ['read_file', true],
          ['write_file', true],
        ],
      );
      assert.deepEqual(of('model_retry'), []);
      assert.ok(turn.tokens > 0);
    });
});
