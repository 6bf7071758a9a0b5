import assert from 'node:assert/strict';
import { withBundle } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { chat, closeAll, startRuntime } from '../../support/runtime.ts';
import { scratch } from '../../support/scratch.ts';

const nested = (levels) => `${'['.repeat(levels)}${']'.repeat(levels)}`;
const DEEP = nested(20_000);
const ARGS = `{"path":"a.txt","x":${DEEP}}`;
const CALL = `{"name":"read_file","arguments":${ARGS}}`;
const REFUSAL = /nested more than 64 levels deep/;
const coder = { bundle: 'coder' };
const repeat = ({ results }) => results[0].output;

describe('very deeply nested JSON', () => {
  afterEach(closeAll);

  const replies = [
    ...['anthropic', 'chat', 'responses'].map((wire) => [wire, 'as usual', call('read_file', ARGS)]),
    ['ollama', 'as usual', { frames: [`{"message":{"tool_calls":[{"function":${CALL}}]},"done":true}\n`] }],
    [
      'chat',
      'as an object',
      {
        frames: [
          `data: {"choices":[{"delta":{"tool_calls":[{"function":${CALL}}]},"finish_reason":"tool_calls"}]}\n\n`,
        ],
      },
    ],
    ['chat', 'as text', `<tool_call>${CALL}</tool_call>`],
    ['chat', 'as a list in text', `<tool_call>{"name":"read_file","arguments":${DEEP}}</tool_call>`],
    ['chat', 'in tags', `<function=read_file><parameter=x>${DEEP}</parameter></function>`],
  ];
  for (const [wire, how, reply] of replies) {
    it(`is refused in arguments sent ${how} over ${wire}, and the session goes on`, async () => {
      const steps = [reply, repeat, 'Still here.'];
      const runtime = await startRuntime({ agents: { coder: steps } }, { server: { wire } });
      const { turn, of, session_id } = await runtime.ask('go', coder);
      assert.equal(turn.error, undefined);
      assert.match(turn.reply.text, REFUSAL);
      assert.deepEqual([of('tool_call')[0].args, of('tool_result')[0].ok], [{}, false]);
      assert.equal((await runtime.ask('and now?', { session_id })).turn.reply.text, 'Still here.');
    });
  }

  it('meets the loop guard when it is sent again and again', async () => {
    const runtime = await startRuntime({ agents: { coder: () => call('read_file', ARGS) } });
    assert.match((await runtime.ask('go', coder)).turn.error, /loop guard/);
  });

  it('reaches the tool up to the limit, and from inside a string', async () => {
    const argv = (value) => call('execute', `{"argv":${value}}`);
    const steps = [argv(nested(63)), argv(nested(64)), argv(`"${DEEP}"`), 'Done.'];
    const run = await (await startRuntime({ agents: { coder: steps } })).ask('go', coder);
    const [within, beyond, quoted] = run.of('tool_result').map(({ output }) => output);
    assert.match(within, /^Bad arguments: argv/);
    assert.match(beyond, REFUSAL);
    assert.match(quoted, /^Bad arguments: argv/);
  });

  it('is refused in a structured answer, which is asked for again', async () => {
    const runtime = await startRuntime({ agents: { helper: [ARGS, '{"x":[]}'] } });
    const more = '[response_schema]\ntype = "object"';
    const { turn } = await runtime.ask('go', await withBundle(runtime, { more }));
    assert.deepEqual([turn.error, turn.reply?.text], [undefined, '{"x":[]}']);
    assert.match(runtime.model.requests.at(-1).text, REFUSAL);
  });

  it('is refused in a plan, which is repaired', async () => {
    const runtime = await startRuntime({ decide: [`{"kind":"agents","agents":${DEEP}}`, chat('Hello.')] });
    assert.equal((await runtime.ask('hi')).turn.reply.text, 'Hello.');
  });

  describe('from an MCP server', () => {
    async function ask(schema, steps) {
      const results = {
        initialize:
          '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"ref","version":"1"}}',
        'tools/list': `{"tools":[{"name":"dig","inputSchema":${schema}}]}`,
        'tools/call': `{"content":[],"structuredContent":${ARGS}}`,
      };
      const script = `require('readline').createInterface(process.stdin).on('line', (line) => {
        const { id, method } = JSON.parse(line);
        const result = ${JSON.stringify(results)}[method];
        if (result) console.log('{"jsonrpc":"2.0","id":' + JSON.stringify(id) + ',"result":' + result + '}');
      });`;
      const ref = { command: process.execPath, args: [`${scratch({ 'ref.cjs': script })}/ref.cjs`] };
      const home = scratch({ 'mcp.json': JSON.stringify({ servers: { ref } }) });
      const runtime = await startRuntime(
        { agents: { coder: steps } },
        { home, env: { PLNT_ALLOW_MCP: '1' } },
      );
      await runtime.call('update_install', { slug: 'coder', servers: ['ref'] });
      return runtime.ask('go', coder);
    }

    it('is named as the fault of a result', async () => {
      assert.match((await ask('{"type":"object"}', [call('ref__dig'), repeat])).turn.reply.text, REFUSAL);
    });

    it("is named as the fault of a tool's schema", async () => {
      const run = await ask(`{"type":"object","default":${DEEP}}`, ['Done.']);
      assert.match(run.of('agent_spawned')[0].prompt.split('You lack the tools')[1], REFUSAL);
    });
  });
});
