import assert from 'node:assert/strict';
import { withBundle } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { closeAll, plan, startRuntime } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';

const readA = call('read_file', { path: 'a.txt' });
const streamed = (run) =>
  run
    .of('text_delta')
    .map(({ text }) => text)
    .join('');
const actions = (run) => run.of('guardrail').map(({ rule, action }) => `${rule} ${action}`);
const coder = { bundle: 'coder' };

/** A model that never stops working, and never repeats itself. */
function busy(extra = {}) {
  let count = 0;
  return () => ({ ...call('read_file', { path: `missing-${++count}` }), ...extra });
}

describe("an agent's guards", () => {
  afterEach(closeAll);

  it('withholds an answer that comes before the required tool, and reminds the model once', async () => {
    const { ask } = await startRuntime({ agents: { 'code-reviewer': ['A guess.', readA, 'Checked.'] } });
    const run = await ask('review', { bundle: 'code-reviewer' });
    assert.equal(run.turn.reply.text, 'Checked.');
    assert.equal(streamed(run), 'Checked.');
    assert.deepEqual(run.of('guardrail'), [
      { step: 1, rule: 'require_tool', tool: 'read_file', action: 'reprompt', skipped_answer: 'A guess.' },
    ]);
    assert.doesNotMatch(JSON.stringify(run.turn), /A guess/);
  });

  it('fails the agent the second time, and a failed call does not count', async () => {
    const script = {
      agents: { 'code-reviewer': ['A guess.', call('read_file', { path: 'nope' }), 'Another.'] },
    };
    const run = await (await startRuntime(script)).ask('review', { bundle: 'code-reviewer' });
    assert.deepEqual(actions(run), ['require_tool reprompt', 'require_tool refused']);
    assert.deepEqual([run.turn.outcome, run.turn.reply, streamed(run)], ['error', null, '']);
  });

  it('stops at max_steps, after telling the agent to wrap up', async () => {
    const runtime = await startRuntime({ agents: { helper: busy() } });
    const { turn } = await runtime.ask(
      'go',
      await withBundle(runtime, { runtime: 'tools = ["read_file"]\nmax_steps = 3' }),
    );
    assert.equal(turn.outcome, 'max_steps');
    assert.deepEqual(
      runtime.model.requests.map(({ text }) => /nearly out of steps/.test(text)),
      [false, false, true],
    );
  });

  it('lets an agent that wraps up end in an answer', async () => {
    const work = busy({ usage: { input: 300, output: 0 } });
    const runtime = await startRuntime((request) =>
      /nearly out of tokens/.test(request.text) ? 'Partly done.' : work(),
    );
    const { turn } = await runtime.ask('go', await withBundle(runtime, { more: '[budget]\ntokens = 1000' }));
    assert.equal(turn.reply.text, 'Partly done.');
  });

  it('kills an agent at its token budget, which cache reads do not count against', async () => {
    const runtime = await startRuntime({
      agents: { helper: busy({ usage: { input: 200, output: 50, cache_read: 5000 } }) },
    });
    const run = await runtime.ask('go', await withBundle(runtime, { more: '[budget]\ntokens = 1000' }));
    assert.equal(runtime.model.requests.length, 4);
    assert.equal(run.turn.outcome, 'killed');
    assert.match(run.of('killed')[0].reason, /budget of 1000 tokens/);
  });

  it('does not expect a call that filled the cache to cost as much again', async () => {
    const first = { ...readA, usage: { input: 10, output: 10, cache_write: 600 } };
    const runtime = await startRuntime({ agents: { helper: [first, 'Done.'] } });
    const run = await runtime.ask('go', await withBundle(runtime, { more: '[budget]\ntokens = 1000' }));
    assert.deepEqual([run.turn.outcome, actions(run)], ['ok', []]);
  });

  it("does not spend a follow-up's budget on the earlier conversation, once the cache is cold", async () => {
    const cold = { ...readA, usage: { input: 10, output: 10, cache_write: 11_000 } };
    const runtime = await startRuntime({ agents: { helper: ['word '.repeat(6000), cold, 'Done.'] } });
    const { session_id } = await runtime.ask(
      'go',
      await withBundle(runtime, { more: '[budget]\ntokens = 10000' }),
    );
    const run = await runtime.ask('go on', { session_id });
    assert.deepEqual([run.turn.outcome, actions(run)], ['ok', []]);
  });

  it('ends a long command early enough for the agent to wrap up', async () => {
    const runtime = await startRuntime(
      { agents: { helper: [call('execute', { argv: ['sleep', '600'], timeout: 600 }), 'It hangs.'] } },
      { env: { PLNT_ALLOW_UNSANDBOXED: '1' } },
    );
    const run = await runtime.ask(
      'go',
      await withBundle(runtime, { runtime: 'tools = ["execute"]', more: '[budget]\nwall_seconds = 20' }),
    );
    assert.match(run.of('tool_result')[0].output, /^Timed out after 1\d s\. No more time/);
    assert.equal(run.turn.reply.text, 'It hangs.');
  });

  it('aborts a model call when the time is up', async () => {
    const runtime = await startRuntime({ agents: { helper: [{ text: 'Hm', stall: true }] } });
    const { turn } = await runtime.ask(
      'go',
      await withBundle(runtime, { more: '[budget]\nwall_seconds = 0.5' }),
    );
    assert.equal(turn.outcome, 'wall_budget');
    assert.match(turn.hint, /budget\.wall_seconds/);
  });

  it('stops three agents that repeat a failing call, and says that it was the loop guard', async () => {
    const again = () => call('read_file', { path: 'nope' });
    const { ask, model } = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b' }, { id: 'c' })],
      agents: { a: again, b: again, c: again },
    });
    const { turn } = await ask('go');
    assert.equal(model.requests.length, 1 + 3 * 3);
    assert.match(turn.error, /loop guard.*read_file call 3 times/);
  });

  it('warns the model of a call that it has made twice', async () => {
    const { ask, model } = await startRuntime({ agents: { coder: [readA, readA, 'Done.'] } });
    await ask('go', coder);
    assert.deepEqual(
      model.requests.slice(1).map(({ results }) => /a third time stops you/.test(results[0].output)),
      [false, true],
    );
  });

  it('bears with empty replies that have work between them', async () => {
    const { ask } = await startRuntime({ agents: { coder: ['', readA, '', 'Done.'] } });
    assert.equal((await ask('go', coder)).turn.reply.text, 'Done.');
  });

  it('sees no loop in the same call after each edit', async () => {
    const rounds = [1, 2, 3, 4].flatMap((n) => [
      readA,
      call('write_file', { path: `new-${n}`, content: 'x' }),
    ]);
    const { ask } = await startRuntime({ agents: { coder: [...rounds, 'Done.'] } });
    assert.equal((await ask('go', coder)).turn.outcome, 'ok');
  });

  it('holds all agents to the run cap, skips those not started and makes no merge call', async () => {
    const costly = busy({ usage: { input: 1000, output: 20_000 } });
    const { ask, model } = await startRuntime(
      {
        decide: [plan({ id: 'a' }, { id: 'b' }, { id: 'c', depends_on: ['a'] })],
        agents: { a: costly, b: costly },
      },
      { env: { PLNT_RUN_MAX_USD: '0.5' } },
    );
    const { turn } = await ask('go');
    assert.deepEqual(
      turn.agents.map(({ status }) => status),
      ['killed', 'killed', 'skipped'],
    );
    assert.match(turn.error, /cost cap of \$0\.500/);
    // Each call costs about $0.20, and each of the two agents may have one in flight.
    assert.ok(model.requests.length <= 1 + 4 && turn.cost_usd >= 0.5, `${model.requests.length} calls`);
  });

  it('runs nothing from a reply that was cut off, says why, and gives up after two more', async () => {
    const cut = { ...call('write_file', '{"path":"a.txt","content":"hal'), stop: 'max_tokens' };
    const { ask, call: runtime, model } = await startRuntime({ agents: { coder: () => cut } });
    const run = await ask('go', coder);
    assert.deepEqual(actions(run), [
      'output_limit reprompt',
      'output_limit reprompt',
      'output_limit refused',
    ]);
    assert.match(model.requests.at(-1).text, /cut off at the output limit/);
    assert.deepEqual(run.of('tool_call'), []);
    assert.deepEqual((await runtime('changes', { session_id: run.session_id })).files, []);
  });

  it('never passes an empty reply off as an answer', async () => {
    const { ask } = await startRuntime({ agents: { coder: [{ text: ' ' }, 'Here.'] } });
    const run = await ask('go', coder);
    assert.deepEqual([actions(run), run.turn.reply.text], [['empty_answer reprompt'], 'Here.']);
  });

  it('reports a wrong key with its fix, and no canned reply', async () => {
    const { ask } = await startRuntime({}, { env: { ANTHROPIC_API_KEY: 'sk-wrong-0123456789' } });
    const run = await ask('hi');
    assert.deepEqual(
      [run.of('model_error')[0].error, run.turn.outcome, run.turn.reply],
      ['auth', 'error', null],
    );
    assert.match(run.turn.hint, /key/i);
    assert.doesNotMatch(JSON.stringify(run.events), /sk-wrong-0123456789/);
  });

  it('answers an unknown tool and broken arguments with results that the model sees', async () => {
    const calls = [
      { name: 'teleport', args: {} },
      { name: 'read_file', args: { path: 7, start: 'x' } },
      { name: 'read_file', args: { path: '../x' } },
    ];
    const { ask, model } = await startRuntime({ agents: { coder: [{ calls }, 'Sorry.'] } });
    await ask('go', coder);
    const { results } = model.requests[1];
    assert.deepEqual(
      results.map(({ ok }) => ok),
      [false, false, false],
    );
    assert.match(results[0].output, /no tool "teleport".*read_file/);
    assert.match(results[2].output, /outside the workspace/);
  });

  it('runs a write before the read that follows it in the same reply', async () => {
    const calls = [
      ...call('write_file', { path: 'b.txt', content: 'fresh\n' }).calls,
      ...call('read_file', { path: 'b.txt' }).calls,
    ];
    const { ask, model } = await startRuntime({ agents: { coder: [{ calls }, 'Done.'] } });
    await ask('go', coder);
    assert.match(model.requests[1].results[1].output, /fresh/);
  });

  it('removes the writing tools in read-only mode', async () => {
    const script = { agents: { coder: [call('write_file', { path: 'b.txt', content: 'x' }), 'Cannot.'] } };
    const runtime = await startRuntime(script, { env: { PLNT_READ_ONLY: '1' } });
    const { session_id, of } = await runtime.ask('go', coder);
    assert.deepEqual(runtime.model.requests[0].tools, ['list_files', 'read_file', 'search']);
    assert.equal(of('tool_result')[0].ok, false);
    assert.equal((await runtime.call('get_session', { session_id })).pending, 0);
  });

  it('validates an answer against the response schema, and gives it parsed', async () => {
    const runtime = await startRuntime({ agents: { helper: ['Three.', '{"count": "3"}', '{"count": 3}'] } });
    const more =
      '[response_schema]\ntype = "object"\nrequired = ["count"]\nproperties.count.type = "integer"';
    const run = await runtime.ask('count', await withBundle(runtime, { more }));
    assert.deepEqual(run.of('assistant_message')[0].output, { count: 3 });
    assert.match(runtime.model.requests[2].text, /count: must be integer/);
  });

  it('checks required secrets before any model call', async () => {
    const runtime = await startRuntime({ agents: { helper: ['Hello.'] } });
    const fields = await withBundle(runtime, { more: '[secrets]\nrequired = ["TOKEN"]' });
    assert.match((await runtime.ask('go', fields)).turn.error, /needs the secret TOKEN/);
    assert.equal(runtime.model.requests.length, 0);
    await runtime.call('set_secret', { name: 'TOKEN', value: 'hush-hush' });
    const run = await runtime.ask('go', fields);
    assert.equal(run.turn.outcome, 'ok');
    assert.doesNotMatch(JSON.stringify([run.events, runtime.model.requests[0].body]), /hush-hush/);
  });

  it('shows a retry and a summary of thinking in the card', async () => {
    const replies = [
      { status: 529, headers: { 'retry-after-ms': '1' } },
      { thinking: 'Look first.', ...readA },
      'Done.',
    ];
    const run = await (await startRuntime({ agents: { coder: replies } })).send('go', coder);
    await until(() => run.of('run_finished').length);
    const [{ steps }] = (await run.done).turn.agents;
    assert.deepEqual(
      steps.map(({ kind }) => kind),
      ['retry', 'thinking', 'tool'],
    );
    assert.equal(steps[1].text, 'Look first.');
  });
});
