import assert from 'node:assert/strict';
import { withBundle } from '../../support/bundles.ts';
import { call, gate } from '../../support/model-server.ts';
import { closeAll, startCli, startRuntime, startService, startWorld } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';

const coder = { bundle: 'coder' };
const readA = call('read_file', { path: 'a.txt' });
const unmarked = (value) =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === 'cache_control' ? undefined : item)));
const linesOf = (tag) =>
  Array.from({ length: 60 }, (_, line) => `const ${tag}_${line} = compute(${line});\n`).join('');
const tireless = {
  runtime: 'tools = ["read_file", "write_file"]\nmax_steps = 400',
  more: '[budget]\ntokens = 100000000',
};

describe("an agent's conversation", () => {
  afterEach(closeAll);

  it('only grows, with thinking sent back untouched, also in a follow-up after a restart', async () => {
    const think = (reply) => ({ thinking: 'Hm.', ...reply });
    const world = await startWorld({
      agents: { coder: [think(readA), think({ text: 'First.' }), think(readA), 'Second.'] },
    });
    const first = await startService(world);
    const { session_id } = await first.ask('one', coder);
    await first.close();
    assert.equal((await (await startService(world)).ask('two', { session_id })).turn.reply.text, 'Second.');

    const bodies = world.model.requests.map(({ body }) => unmarked(body));
    for (const [index, body] of bodies.slice(1).entries()) {
      const before = bodies[index];
      assert.deepEqual([body.system, body.tools], [before.system, before.tools]);
      assert.deepEqual(body.messages.slice(0, before.messages.length), before.messages);
    }
    assert.equal(JSON.stringify(bodies.at(-1)).match(/"type":"thinking"/g).length, 3);
  });

  it('goes on after a change of model or config, without the thinking that was bound to the old', async () => {
    const world = await startWorld({
      agents: { coder: [{ thinking: 'Hm.', ...readA }, 'First.', 'Second.'] },
    });
    const { session_id } = await (await startService(world)).ask('one', coder);
    const later = await startService({ ...world, env: { ...world.env, PLNT_MODEL: 'claude-opus-5-6' } });
    await later.call('prepare_bundle', { bundle: 'coder', config: { test_command: 'make check' } });
    assert.equal((await later.ask('two', { session_id })).turn.outcome, 'ok');
    const { body } = world.model.requests.at(-1);
    assert.equal(body.model, 'claude-opus-5-6');
    assert.match(JSON.stringify(body.messages), /one[^]*a\.txt[^]*First\.[^]*two/);
    assert.doesNotMatch(JSON.stringify(body.messages), /"type":"thinking"/);
  });

  for (const signal of ['SIGINT', 'SIGKILL']) {
    it(`gives each of two calls one result when ${signal} comes during the first`, async () => {
      const wait = {
        name: 'execute',
        args: { argv: [process.execPath, '-e', 'console.log("up"); setInterval(() => {}, 1000)'] },
      };
      const world = await startWorld(
        { agents: { coder: [{ calls: [wait, ...readA.calls] }, 'Resumed.'] } },
        { env: { PLNT_ALLOW_UNSANDBOXED: '1' } },
      );
      const cli = await startCli(world, ['run', 'coder', 'go', '--json']);
      await until(() => cli.seen.stdout.includes('"kind":"tool_call"'));
      cli.child.kill(signal);
      const { session_id } = JSON.parse((await cli.done).stdout.split('\n')[0]);

      assert.equal(
        (await (await startService(world)).ask('go on', { session_id })).turn.reply.text,
        'Resumed.',
      );
      const blocks = world.model.requests[1].body.messages.flatMap(({ content }) => content);
      const ids = (type, key) => blocks.filter((block) => block.type === type).map((block) => block[key]);
      assert.equal(ids('tool_use', 'id').length, 2);
      assert.deepEqual(ids('tool_result', 'tool_use_id'), ids('tool_use', 'id'));
    });
  }

  for (const tellWindow of [true, false]) {
    it(`finishes 300 steps in a 16K window ${tellWindow ? 'that it knows of' : 'that it learns from refusals'}`, async () => {
      const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`f${n}.js`, linesOf(`v${n}`)]));
      let step = 0;
      const act = () =>
        ++step === 1
          ? call('write_file', { path: 'early.txt', content: 'x' })
          : step < 300
            ? call('read_file', { path: `f${step}.js` })
            : 'All read.';
      const runtime = await startRuntime(
        { agents: { helper: act }, compact: () => `Found the needle. Read up to f${step}.js.` },
        { files, server: { window: 16_384, tellWindow }, expectFaults: !tellWindow },
      );
      const run = await runtime.ask('read every file', await withBundle(runtime, tireless));
      assert.equal(run.turn.reply?.text, 'All read.', run.turn.error);
      assert.ok(run.of('compaction').length > 10);
      assert.ok(runtime.model.faults.length <= 3, `${runtime.model.faults.length} refusals`);
      assert.match(runtime.model.requests.at(-1).text, /read every file[^]*Found the needle[^]*early\.txt/);
    });
  }

  it('clips a huge line to an 8K window, and gives up after two empty summaries', async () => {
    let step = 0;
    const files = Object.fromEntries(
      [1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`${n}.min.js`, 'x'.repeat(2 << 20)]),
    );
    const { ask, model } = await startRuntime(
      {
        agents: { coder: () => call('read_file', { path: `${++step}.min.js` }) },
        compact: () => ({ text: ' ' }),
      },
      { files, server: { window: 8192 } },
    );
    const { turn } = await ask('go', coder);
    assert.ok(model.requests[1].results[0].output.length < 8192);
    assert.equal(model.requests.filter(({ purpose }) => purpose === 'compact').length, 2);
    assert.match(turn.error, /outgrew the context window.*2 attempts/);
    assert.match(turn.hint, /larger context window/);
  });

  it('takes a follow-up to a message that was too long for the window', async () => {
    const { ask } = await startRuntime(
      { compact: ['A long log.'], agents: { coder: ['Hello.'] } },
      { server: { window: 8000 }, expectFaults: true },
    );
    const { session_id, turn } = await ask('log '.repeat(30_000), coder);
    assert.equal(turn.outcome, 'error');
    assert.equal((await ask('just say hello', { session_id })).turn.reply.text, 'Hello.');
  });

  it('takes a follow-up to a message whose image was refused, and keeps the images that were taken', async () => {
    const { ask, model } = await startRuntime(({ images }) =>
      images > 1 ? { status: 400, error: 'Could not process image' } : 'Seen.',
    );
    const message = {
      attachments: [{ kind: 'image', label: 'a.png', media_type: 'image/png', base64: 'AAAA' }],
    };
    const { session_id } = await ask('one', { ...coder, message });
    assert.equal((await ask('two', { session_id, message })).turn.outcome, 'error');
    assert.equal((await ask('go without', { session_id })).turn.outcome, 'ok');
    assert.equal(model.requests.at(-1).images, 1);
  });

  it('passes on the same steering again in a later run', async () => {
    const gates = [gate(), gate()];
    const replies = gates.flatMap(({ hold }) => [{ text: 'Long.', hold }, 'Short.']);
    const runtime = await startRuntime({ agents: { coder: replies } });
    const session_id = await runtime.session(coder);
    for (const { release } of gates) {
      const run = await runtime.send('explain', { session_id });
      await until(() => run.of('text_delta').length);
      await runtime.call('steer', { session_id, agent_id: 'coder', text: 'be brief' });
      release();
      assert.equal((await run.done).turn.reply?.text, 'Short.');
    }
    assert.equal(runtime.model.requests.at(-1).text.match(/be brief/g).length, 2);
  });

  it('says so when the task alone is too long for the window', async () => {
    const { ask } = await startRuntime({}, { server: { window: 8192 }, expectFaults: true });
    assert.match(
      (await ask('word '.repeat(20_000), coder)).turn.error,
      /task and the agent's instructions take about/,
    );
  });
});
