import assert from 'node:assert/strict';
import { call, gate } from '../../support/model-server.ts';
import { chat, closeAll, plan, plnt, startRuntime } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';

const coder = { bundle: 'coder' };
const failure = { status: 400, error: 'Nope' };
const statuses = (turn) => Object.fromEntries(turn.agents.map(({ id, status }) => [id, status]));
const edit = (from, to) => call('edit_file', { path: 'a.txt', old_text: from, new_text: to });
const write = (path) => call('write_file', { path, content: 'x\n' });

describe('control over a run', () => {
  afterEach(closeAll);

  it('skips the planning call for /slug, and takes any other slash as text', async () => {
    const { ask, model } = await startRuntime({
      decide: [chat('A path.'), chat('No such agent.')],
      agents: { coder: ['Did it.'] },
    });
    const first = await ask('/usr/bin is odd');
    await ask('/wizard go', { session_id: first.session_id });
    const { turn } = await ask('/coder fix it', { session_id: first.session_id });
    assert.deepEqual([turn.bundle, turn.parent, turn.reply.text], ['coder', null, 'Did it.']);
    assert.match(model.requests[2].text, /A path\.[^]*<user_message>\nfix it\n/);
  });

  it('holds a plan for approval, and runs it with an intent edited and an agent dropped', async () => {
    const runtime = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b', depends_on: ['a'] }, { id: 'c', depends_on: ['b'] })],
      agents: { a: ['A.'], c: ['C.', 'C again.'] },
      synthesize: ['AC.', 'AC again.'],
    });
    const run = await runtime.send('go', { message: { approve_plan: true } });
    const { session_id } = run;
    await until(() => run.of('plan_proposed').length);
    assert.equal((await runtime.call('transcript', { session_id })).turns[0].proposal.agents.length, 3);
    await assert.rejects(
      runtime.call('answer_plan', { session_id, agents: [{ id: 'z', intent: 'x' }] }),
      /no agent "z"/,
    );
    assert.equal(runtime.model.requests.length, 1);

    await runtime.call('answer_plan', {
      session_id,
      agents: [
        { id: 'a', intent: 'do it my way' },
        { id: 'c', intent: 'the rest' },
      ],
    });
    const { turn } = await run.done;
    assert.deepEqual(
      turn.parent.plan.map(({ id, depends_on }) => [id, depends_on]),
      [
        ['a', []],
        ['c', ['a']],
      ],
    );
    assert.deepEqual([turn.proposal, turn.reply.text], [undefined, 'AC.']);
    assert.match(runtime.model.requests[1].text, /Do not do them:\n- b: [^]*do it my way/);

    await (
      await runtime.follow(session_id, runtime.call('retry', { session_id, agent_id: 'c' }))
    ).done;
    assert.match(runtime.model.requests.at(-2).text, /Do not do them:\n- b: /);
  });

  it('runs nothing of a plan that is turned down', async () => {
    const runtime = await startRuntime({ decide: [plan({ id: 'a' })] });
    const run = await runtime.send('go', { message: { approve_plan: true } });
    await until(() => run.of('plan_proposed').length);
    await runtime.call('kill', { session_id: run.session_id });
    const { turn } = await run.done;
    assert.deepEqual([turn.outcome, turn.proposal, turn.agents], ['killed', undefined, []]);
  });

  it('steers one agent, even one that was just giving its answer', async () => {
    const { hold, release } = gate();
    const runtime = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b', depends_on: ['a'] })],
      agents: { a: [{ text: 'Used tabs.', hold }, 'Used spaces.'], b: ['B.'] },
      synthesize: ['Done.'],
    });
    const run = await runtime.send('go');
    const { session_id } = run;
    await until(() => run.of('text_delta', 'a').length);
    await assert.rejects(
      runtime.call('steer', { session_id, agent_id: 'b', text: 'x' }),
      /"b" is not running/,
    );
    await runtime.call('steer', { session_id, agent_id: 'a', text: 'use spaces' });
    release();
    const [card] = (await run.done).turn.agents;
    assert.deepEqual(
      [card.answer, card.steps],
      ['Used spaces.', [{ kind: 'steer', step: 1, text: 'use spaces' }]],
    );
    assert.match(runtime.model.requests[2].text, /use spaces/);
    await assert.rejects(runtime.call('steer', { session_id, agent_id: 'a', text: 'x' }), /not running/);
  });

  it('stops a running and a waiting agent, while the others go on', async () => {
    const runtime = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b', depends_on: ['a'] }, { id: 'c', depends_on: ['a'] })],
      agents: { a: [{ text: 'Hm', stall: true }], c: ['C.'] },
      synthesize: ['Only C.'],
    });
    const run = await runtime.send('go');
    const stop = async (agent_id) =>
      (await runtime.call('kill', { session_id: run.session_id, agent_id })).killed;
    await until(() => run.of('text_delta', 'a').length);
    assert.deepEqual([await stop('b'), await stop('b'), await stop('ghost')], [true, false, false]);
    await until(() => run.of('agent_finished', 'b').length);
    await stop('a');
    const { turn, of } = await run.done;
    assert.deepEqual(
      [statuses(turn), turn.reply.text],
      [{ a: 'killed', b: 'skipped', c: 'done' }, 'Only C.'],
    );
    assert.equal(of('agent_finished').length, 3);
  });

  it('retries a failed agent and its dependents, twice, keeping the other answers and the attachments', async () => {
    const runtime = await startRuntime({
      decide: [plan({ id: 'up' }, { id: 'mid', depends_on: ['up'] }, { id: 'down', depends_on: ['mid'] })],
      agents: {
        up: ['Up said.'],
        mid: [failure, failure, 'Mid said.'],
        down: ['Down 1.', 'Down 2.', 'Down 3.'],
      },
      synthesize: ['First.', 'Second.', 'Third.'],
    });
    const attachments = [{ kind: 'text', label: 'note', excerpts: [{ text: 'attached words' }] }];
    const { session_id } = await runtime.ask('the request', { message: { attachments } });
    await assert.rejects(runtime.call('retry', { session_id, agent_id: 'ghost' }), { code: 'not_found' });
    await (
      await runtime.follow(session_id, runtime.call('retry', { session_id, agent_id: 'mid' }))
    ).done;
    const { turn } = await (
      await runtime.follow(session_id, runtime.call('retry', { session_id, agent_id: 'mid' }))
    ).done;

    assert.deepEqual(
      [turn.user.text, statuses(turn), turn.reply.text],
      ['Retry mid', { mid: 'done', down: 'done' }, 'Third.'],
    );
    const [mid, , merge] = runtime.model.requests.slice(-3).map(({ text }) => text);
    assert.match(mid, /<user_message>\nthe request[^]*Up said\.[^]*attached words/);
    assert.match(merge, /the request[^]*Up said\.[^]*Mid said\.[^]*Down 3\./);
  });

  it('retries a whole message that had no plan', async () => {
    const runtime = await startRuntime({ agents: { coder: [failure, 'Worked.'] } });
    const { session_id } = await runtime.ask('/coder go');
    const { turn } = await (
      await runtime.follow(session_id, runtime.call('retry', { session_id, agent_id: 'coder' }))
    ).done;
    assert.equal(turn.reply.text, 'Worked.');
  });

  it("rewinds to before a turn: its pending changes go, and the earlier turn's and the accepted ones stay", async () => {
    const replies = [
      edit('one', 'two'),
      'First.',
      edit('two', 'three'),
      write('late.txt'),
      write('kept.txt'),
      'Second.',
      call('read_file', { path: 'a.txt' }),
      'Third.',
    ];
    const runtime = await startRuntime({ agents: { coder: replies } });
    const { session_id } = await runtime.ask('first request', coder);
    const second = await runtime.ask('second request', { session_id });
    await runtime.call('apply', { session_id, paths: ['kept.txt'] });

    const { text, files } = await runtime.call('rewind', { session_id, run_id: second.turn.run_id });
    assert.deepEqual([text, files.map(({ path }) => path)], ['second request', ['a.txt', 'late.txt']]);
    assert.equal((await runtime.call('sides', { session_id, path: 'a.txt' })).after, 'two\n');
    assert.equal(read(runtime.folder, 'kept.txt'), 'x\n');

    await runtime.ask('third request', { session_id });
    const { turns } = await runtime.call('transcript', { session_id });
    assert.deepEqual(
      turns.map(({ user }) => user.text),
      ['first request', 'third request'],
    );
    const last = runtime.model.requests.at(-1);
    assert.match(last.text, /first request[^]*First\.[^]*third request/);
    assert.doesNotMatch(JSON.stringify(last.body.messages), /second request|three/);
    assert.match(last.results[0].output, /two/);
  });

  it('keeps the changes of sessions that run at once apart', async () => {
    const { hold, release } = gate();
    const script = (request) =>
      request.results.length ? { text: 'Done.', hold } : edit('one', /left/.test(request.text) ? 'L' : 'R');
    const runtime = await startRuntime(script);
    const runs = [await runtime.send('go left', coder), await runtime.send('go right', coder)];
    await until(() => runtime.model.requests.length === 4);
    release();
    const afters = runs.map(
      async ({ done, session_id }) => (
        await done,
        (await runtime.call('sides', { session_id, path: 'a.txt' })).after
      ),
    );
    assert.deepEqual(await Promise.all(afters), ['L\n', 'R\n']);
  });
});

describe('the history of sessions', () => {
  afterEach(closeAll);

  it('is searched by title, message and reply in any letter case, renamed and exported', async () => {
    const runtime = await startRuntime({
      agents: { coder: [write('a`b.txt'), 'Über 100% done.', 'Other.'] },
    });
    const { session_id } = await runtime.ask('fix the parser\nand the lexer', coder);
    await runtime.ask('something else', coder);
    await runtime.call('rename_session', { session_id, title: ' Grammar work ' });
    const found = async (query) =>
      (await runtime.call('list_sessions', { query })).sessions.map(({ title }) => title);
    for (const query of ['LEXER', 'über grammar', '100%'])
      assert.deepEqual(await found(query), ['Grammar work']);
    assert.deepEqual([await found('lexer else'), await found('_'), (await found('')).length], [[], [], 2]);

    const { stdout } = await plnt(runtime, ['show', session_id, '--markdown']);
    for (const part of [
      '# Grammar work\n',
      '> fix the parser\n> and the lexer',
      '- `` write_file a`b.txt ``',
      '### Reply\n\nÜber 100% done.',
    ])
      assert.ok(stdout.includes(part), `${part} in\n${stdout}`);
  });
});
