import assert from 'node:assert/strict';
import { connectModels } from '../../../src/runtime/models/connect.ts';
import { PlntError } from '../../../src/runtime/protocol/errors.ts';
import { call, gate } from '../../support/model-server.ts';
import { until } from '../../support/scratch.ts';
import {
  answered,
  AT_ONCE,
  callsIn,
  closeServers,
  connected,
  failsWith,
  PICTURE,
  user,
  watch,
  WIRES,
} from './support.ts';

for (const wire of WIRES)
  describe(`the provider contract: ${wire}`, () => {
    afterEach(closeServers);
    const start = (replies, options) => connected(replies, { wire, ...options });

    it('streams text before the reply ends, and books its usage', async () => {
      const { hold, release } = gate();
      const text = 'Grüße, 世界 🌱, in more pieces than one.';
      const { generate, seen } = await start([{ text, hold, usage: { input: 70, output: 9 } }]);
      const reply = generate();
      await until(() => seen.text === text);
      release();
      assert.deepEqual(await reply, { content: [{ type: 'text', text }], stop: 'end' });
      assert.deepEqual(
        seen.usage.map((u) => [u.prompt_tokens, u.completion_tokens]),
        [[70, 9]],
      );
    });

    it('carries calls, results and thinking through requests that only grow', async () => {
      const calls = [
        { name: 'read_file', args: { path: 'a "quoted" name.txt' } },
        { name: 'read_file', args: { path: 'b', start: 2 } },
      ];
      const replies = [
        { thinking: 'Both files matter.', text: 'Reading.', calls },
        { thinking: '', ...call('read_file', { path: 'c' }) },
        'Done.',
      ];
      const { generate, seen, server } = await start(replies);
      const messages = [user('Go.')];
      const first = await generate({ messages });
      assert.deepEqual(
        [first.stop, callsIn(first), seen.thinking],
        ['tool_calls', calls, 'Both files matter.'],
      );
      messages.push(...JSON.parse(JSON.stringify(answered(first))));
      messages.push(...answered(await generate({ messages }), 'no such file', false), user('Wrap up.'));
      await generate({ messages });

      assert.deepEqual(
        server.requests.map(({ results }) => results.map(({ ok }) => ok)),
        [[], [true, true], [false]],
      );
      assert.match(JSON.stringify(server.requests[2].body), /Both files matter/);
      const bodies = server.requests.map(({ body: { messages, input, ...rest } }) => ({
        rest,
        items: messages ?? input,
      }));
      for (const [index, { rest, items }] of bodies.slice(0, -1).entries()) {
        assert.deepEqual(bodies[index + 1].rest, rest);
        assert.deepEqual(bodies[index + 1].items.slice(0, items.length), items);
      }
    });

    it("accepts a history with empty turns, broken text and another provider's thinking", async () => {
      const { generate, server } = await start(['Fine.']);
      const foreign = { type: 'thinking', text: 'private', provider: 'other', raw: { secret: 'private' } };
      const reply = { content: [foreign, { type: 'tool_call', id: 'x1', name: 'read_file', args: {} }] };
      const messages = [
        user('half \ud83c'),
        { role: 'assistant', content: [] },
        user('a'),
        user('b'),
        ...answered(reply, '', false),
      ];
      await generate({ messages });
      assert.doesNotMatch(JSON.stringify(server.requests[0].body), /private|\\ud83c/);
    });

    it('sends an image, and says so when the model cannot take it', async () => {
      const { generate, server } = await start([
        'A fern.',
        { status: 500, error: 'image input is not supported' },
      ]);
      await generate({ messages: [PICTURE] });
      assert.deepEqual([server.requests[0].images, server.requests[0].text], [1, 'What is this?']);
      await failsWith(generate({ messages: [PICTURE] }), 'bad_request', /can see images/);
    });

    it('asks for output that fits a schema', async () => {
      const { generate, server } = await start([{ json: { n: 3 } }]);
      const output_schema = { type: 'object', properties: { n: { type: 'integer', minimum: 1 } } };
      const { content } = await generate({ tools: [], output_schema, effort: 'low' });
      assert.deepEqual([server.requests[0].purpose, content[0].text], ['decide', '{"n":3}']);
    });

    it('gives no tool call from a reply that was cut off', async () => {
      const { generate } = await start([
        { text: 'Writing.', ...call('read_file', { path: 'a' }), stop: 'max_tokens' },
      ]);
      assert.deepEqual(await generate(), { content: [{ type: 'text', text: 'Writing.' }], stop: 'length' });
    });

    it('marks a call whose arguments are broken, and can send it back', async () => {
      const { generate } = await start([call('read_file', '{"path": "a'), 'Sorry.']);
      const reply = await generate();
      assert.match(reply.content[0].error, /not a valid JSON object/);
      assert.equal((await generate({ messages: [user('Go.'), ...answered(reply)] })).stop, 'end');
    });

    it('makes repeated call ids unique', async () => {
      const same = { id: 'call_0', name: 'read_file', args: { path: 'a' } };
      const { generate } = await start([{ calls: [same] }, { calls: [same, same] }]);
      const first = await generate();
      const second = await generate({ messages: [user('Go.'), ...answered(first)] });
      assert.equal(new Set([...first.content, ...second.content].map(({ id }) => id)).size, 3);
    });

    for (const status of [429, 529, 500])
      it(`tries again after ${status}, when the server says to`, async () => {
        const { generate, seen } = await start([{ status, headers: { 'retry-after': '0.02' } }, 'Now.']);
        await generate();
        assert.deepEqual(
          seen.retries.map(({ attempt, wait_ms }) => [attempt, wait_ms]),
          [[1, 20]],
        );
        assert.deepEqual([seen.text, seen.usage.length], ['Now.', 1]);
      });

    it('gives up after five tries', async () => {
      const { generate, server } = await start(() => ({ status: 429, headers: AT_ONCE }));
      await failsWith(generate(), 'rate_limit', /PLNT_MAX_CONCURRENCY/);
      assert.equal(server.requests.length, 5);
    });

    const FAULTS = {
      'a dropped connection': { cut: true },
      'a stream that ends early': { cut: 'clean' },
      'broken JSON': { garbage: true },
      'an error inside the stream': { streamError: 'overloaded_error' },
    };
    for (const [name, fault] of Object.entries(FAULTS))
      it(`starts afresh after ${name}, and books both tries`, async () => {
        const { generate, seen } = await start([
          { text: 'Half', ...call('read_file', { path: 'a' }), ...fault },
          'Whole.',
        ]);
        assert.deepEqual(await generate(), { content: [{ type: 'text', text: 'Whole.' }], stop: 'end' });
        assert.deepEqual([seen.text, seen.retries.length, seen.usage.length], ['Whole.', 1, 2]);
        assert.ok(seen.usage[0].prompt_tokens > 0 && seen.usage[0].completion_tokens > 1);
      });

    it('hangs up on a stalled stream and tries again', async () => {
      const script = () => (server.requests.length > 1 ? 'Whole.' : { text: 'Half', stall: true });
      const { generate, seen, server } = await start(script, { env: { PLNT_MODEL_IDLE_SECONDS: '1.5' } });
      await generate();
      await server.requests[0].closed;
      assert.match(seen.retries[0].message, /sent nothing for 1.5 s/);
      assert.equal(seen.text, 'Whole.');
    });

    it('aborts in the middle of a stream, and books what was used', async () => {
      const { generate, seen, controller, server } = await start([{ text: 'Half of it', stall: true }]);
      const reply = generate();
      await until(() => seen.text);
      controller.abort(new Error('killed'));
      await assert.rejects(reply, /killed/);
      await server.requests[0].closed;
      assert.deepEqual([seen.usage.length, seen.retries.length], [1, 0]);
    });

    it('aborts before the server has answered', async () => {
      const { generate, seen, controller, server } = await start(() => new Promise(() => {}));
      const reply = generate();
      await until(() => server.requests.length);
      controller.abort(new Error('killed'));
      await assert.rejects(reply, /killed/);
      await server.requests[0].closed;
      assert.deepEqual(seen.usage, []);
    });

    it('caps a long retry-after, and aborts during the wait', async () => {
      const { generate, seen, controller } = await start([
        { status: 429, headers: { 'retry-after': '86400' } },
      ]);
      const reply = generate();
      await until(() => seen.retries.length);
      controller.abort(new Error('killed'));
      await assert.rejects(reply, /killed/);
      assert.equal(seen.retries[0].wait_ms, 60_000);
    });

    it('names the variable of a wrong key, and never the key', async () => {
      const { generate, seen } = await start([], {
        env: {
          PLNT_MODEL_PROVIDER: { anthropic: wire, ollama: wire }[wire] ?? 'openai',
          PLNT_MODEL_API_KEY: 'sk-wrong-one',
        },
      });
      const { message } = await failsWith(generate(), 'auth', /PLNT_MODEL_API_KEY/);
      assert.doesNotMatch(message, /sk-wrong/);
      assert.deepEqual(seen.retries, []);
    });

    it('says how to find a model when there is no such model', async () => {
      const { generate } = await start([], { env: { PLNT_MODEL: 'nothing' } });
      await failsWith(generate(), 'not_found', /plnt models list/);
    });

    it('learns the window from an overflow', async () => {
      const { generate, inputLimit } = await start([], {
        window: 1000,
        tellWindow: false,
        expectFaults: true,
      });
      assert.ok((await inputLimit()) > 20_000);
      await failsWith(generate({ messages: [user('word '.repeat(2000))] }), 'context_overflow');
      assert.equal(await inputLimit(), 750);
    });

    it('names the address when nothing listens there', async () => {
      const { generate, server } = await start([]);
      await server.close();
      await failsWith(generate(), 'unreachable', /127\.0\.0\.1:\d+ \(ECONNREFUSED\).*_URL/);
    });

    it('connects only to a vetted address, and passes on a refusal as it is', async () => {
      const { choice, server } = await start(['Hi.']);
      const url = choice.url.replace('127.0.0.1', 'model.invalid');
      const through = (resolve) => watch(connectModels({ ...choice, url, resolve }).agent).generate();
      await through(async () => [{ address: '127.0.0.1', family: 4 }]);
      const refusal = new PlntError('forbidden', 'Not there.');
      await assert.rejects(
        through(() => Promise.reject(refusal)),
        (error) => error === refusal,
      );
      assert.equal(server.requests.length, 1);
    });

    it('follows no redirect', async () => {
      const other = await start([]);
      const { generate } = await start([
        { status: 307, headers: { location: `${other.server.url}/v1/messages` } },
      ]);
      await failsWith(generate(), 'unreachable', /redirects/);
      assert.deepEqual(other.server.requests, []);
    });
  });
