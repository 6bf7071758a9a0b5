import assert from 'node:assert/strict';
import fs from 'node:fs';
import { call, gate } from '../../support/model-server.ts';
import { chat, closeAll, plan, startRuntime } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';

const statuses = (turn) => Object.fromEntries(turn.agents.map(({ id, status }) => [id, status]));
const purposes = (model) => model.requests.map((request) => request.agent ?? request.purpose);

describe('the parent', () => {
  afterEach(closeAll);

  it('plans a reviewer and a dependent test writer, merges their answers and leaves the folder alone', async () => {
    const runtime = await startRuntime(
      {
        decide: [
          plan(
            { id: 'review', bundle: 'code-reviewer' },
            { id: 'tests', bundle: 'test-writer', depends_on: ['review'] },
          ),
        ],
        agents: {
          review: [call('read_file', { path: 'app/store.py' }), 'Off by one at app/store.py:1.'],
          tests: [
            call('read_file', { path: 'app/store.py' }),
            call('write_file', { path: 'tests/t.py', content: 'x\n' }),
            'Wrote one.',
          ],
        },
        synthesize: ['One bug, one test.'],
      },
      { files: { 'app/store.py': 'pass\n' } },
    );
    const { turn, events, of, session_id } = await runtime.ask(
      'audit app/store.py for bugs and write tests for it',
    );

    assert.deepEqual(turn.reply, { text: 'One bug, one test.', source: 'synth' });
    assert.deepEqual(statuses(turn), { review: 'done', tests: 'done' });
    assert.deepEqual(turn.agents[1].files, [
      { path: 'app/store.py', op: 'read' },
      { path: 'tests/t.py', op: 'created' },
    ]);
    const [{ prompt }] = of('agent_spawned', 'tests');
    for (const part of ['audit app/store.py', 'do the tests part', 'Off by one at app/store.py:1.'])
      assert.ok(prompt.includes(part), part);
    assert.match(runtime.model.requests.at(-1).text, /Off by one[^]*Wrote one\.[^]*tests\/t\.py/);

    const stored = events.filter((event) => event.seq);
    assert.deepEqual(
      stored.map((event) => event.seq),
      stored.map((_, index) => index + 1),
    );
    assert.deepEqual(
      [stored[0].kind, ...stored.slice(-2).map((e) => e.kind)],
      ['user_message', 'assistant_message', 'run_finished'],
    );
    assert.deepEqual(
      (await runtime.call('events', { session_id })).events,
      JSON.parse(JSON.stringify(stored)),
    );

    assert.deepEqual(fs.readdirSync(runtime.folder), ['app']);
    await runtime.call('apply', { session_id });
    assert.equal(read(runtime.folder, 'tests/t.py'), 'x\n');
  });

  it('is told the outline and the installs, and has no tools', async () => {
    const { ask, model } = await startRuntime({ decide: [chat('Hello.')] }, { files: { 'src/main.rs': '' } });
    const { turn } = await ask('hi');
    assert.deepEqual(turn.reply, { text: 'Hello.', source: 'parent' });
    const [{ system, text, tools }] = model.requests;
    assert.deepEqual(tools, []);
    assert.match(system, /- code-reviewer: Reviews.* Tools: list_files, read_file, search\./);
    assert.match(text, /src/);
  });

  it('plans the answer to its question together with the request', async () => {
    const { ask, model } = await startRuntime({
      decide: [chat('Which licence?', 'clarify'), plan({ id: 'w' })],
      agents: { w: ['Done.'] },
    });
    const first = await ask('add a licence');
    assert.equal(first.turn.reply.source, 'clarify');
    const second = await ask('MIT', { session_id: first.session_id });
    assert.deepEqual(second.turn.reply, { text: 'Done.', source: 'agent' });
    for (const request of model.requests.slice(1))
      assert.match(request.text, /add a licence[^]*Which licence\?[^]*MIT/);
  });

  const invalid = {
    'a cycle': [plan({ id: 'a', depends_on: ['b'] }, { id: 'b', depends_on: ['a'] }), /cycle/],
    'an agent that waits for itself': [plan({ id: 'a', depends_on: ['a'] }), /cycle/],
    'an unknown bundle': [plan({ id: 'a', bundle: 'wizard' }), /no bundle "wizard"/],
    'an unknown dependency': [plan({ id: 'a', depends_on: ['ghost'] }), /"ghost", which is not in the plan/],
    'a duplicate id': [plan({ id: 'a' }, { id: 'a' }), /used twice/],
    'a reserved id': [plan({ id: 'parent' }), /reserved/],
    'an id with markup': [plan({ id: '"><b>' }), /letters, digits/],
    'five agents': [plan(...[...'abcde'].map((id) => ({ id }))), /5 agents/],
    'no agents': [plan(), /no agent is listed/],
    'agents beside a chat': [
      { json: { ...plan({ id: 'a' }).json, kind: 'chat', reply: 'Hi' } },
      /agents are listed/,
    ],
    'prose for JSON': ['I would use the coder.', /not JSON/],
  };
  for (const [name, [reply, problem]] of Object.entries(invalid)) {
    it(`gives a plan with ${name} one repair, and then fails`, async () => {
      const { ask, model } = await startRuntime({ decide: [reply, reply] });
      const { turn } = await ask('go');
      assert.match(model.requests[1].text, problem);
      assert.equal(turn.outcome, 'error');
      assert.match(turn.error, problem);
      assert.match(turn.hint, /Rephrase/);
      assert.deepEqual(turn.agents, []);
    });
  }

  it('runs a repaired plan, and takes JSON in a code fence', async () => {
    const fenced = `\`\`\`json\n${JSON.stringify(plan({ id: 'a' }).json)}\n\`\`\``;
    const { ask } = await startRuntime({
      decide: [plan({ id: 'parent' }), fenced],
      agents: { a: ['Fine.'] },
    });
    assert.equal((await ask('go')).turn.reply.text, 'Fine.');
  });

  it('refuses an invented role where those are off', async () => {
    const script = { decide: [plan({ id: 'a' }), plan({ id: 'a' })] };
    const { ask } = await startRuntime(script, { env: { PLNT_PARENT_DYNAMIC_ROLES: '0' } });
    assert.match((await ask('go')).turn.error, /invented role, which is not allowed/);
  });

  it('gives an invented role the six tools and the role budget, and books its usage by role', async () => {
    const script = {
      decide: [plan({ id: 'a', role: 'Archivist' }, { id: 'b', bundle: 'coder' })],
      agents: { a: ['A'], b: ['B'] },
      synthesize: ['AB'],
    };
    const runtime = await startRuntime(script, {
      env: { PLNT_AGENT_MAX_STEPS: '7', PLNT_AGENT_TOKENS: '9000' },
    });
    const { of, turn, session_id } = await runtime.ask('go');
    const [spec] = of('agent_spawned', 'a');
    assert.deepEqual(spec.tools.toSorted(), [
      'edit_file',
      'execute',
      'list_files',
      'read_file',
      'search',
      'write_file',
    ]);
    assert.deepEqual(spec.budget, { max_steps: 7, tokens: 9000, wall_seconds: 900 });
    const usage = await runtime.call('usage', {});
    assert.deepEqual(
      usage.by_bundle_model.map((row) => [row.bundle, row.model_calls]),
      [
        ['coder', 1],
        ['parent', 2],
        ['role:Archivist', 1],
      ],
    );
    assert.equal(usage.prompt_tokens + usage.completion_tokens, turn.tokens);
    assert.ok(turn.cost_usd > 0 && Math.abs(usage.cost_usd - turn.cost_usd) < 1e-9);
    const [line, ...more] = (await runtime.call('audit', { action: 'run' })).events;
    assert.deepEqual([line.session_id, line.outcome, line.tokens, more], [session_id, 'ok', turn.tokens, []]);
  });

  it('starts an agent when its own dependency ends, without waiting for the layer', async () => {
    const slow = gate();
    const { send } = await startRuntime({
      decide: [plan({ id: 'slow' }, { id: 'fast' }, { id: 'next', depends_on: ['fast'] })],
      agents: { slow: [{ text: 'S', hold: slow.hold }], fast: ['F'], next: ['N'] },
      synthesize: ['All.'],
    });
    const run = await send('go');
    await until(() => run.of('agent_finished', 'next').length);
    assert.deepEqual(run.of('agent_finished', 'slow'), []);
    slow.release();
    assert.equal((await run.done).turn.outcome, 'ok');
  });

  it('runs at most PLNT_MAX_CONCURRENCY agents at once', async () => {
    const agents = Object.fromEntries([...'abcd'].map((id) => [id, [{ text: id, delayMs: 5 }]]));
    const script = { decide: [plan(...[...'abcd'].map((id) => ({ id })))], agents, synthesize: ['All.'] };
    const { events } = await (await startRuntime(script, { env: { PLNT_MAX_CONCURRENCY: '2' } })).ask('go');
    let running = 0;
    const counts = events.map(({ kind }) => (running += { agent_spawned: 1, agent_finished: -1 }[kind] ?? 0));
    assert.equal(Math.max(...counts), 2);
  });

  it('tells a dependent agent and the merge that an agent failed', async () => {
    const { ask, model } = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b', depends_on: ['a'] })],
      agents: { a: [{ status: 400, error: 'Broken request' }], b: ['B did it.'] },
      synthesize: ['Half done.'],
    });
    const { turn, of } = await ask('go');
    assert.deepEqual(statuses(turn), { a: 'failed', b: 'done' });
    assert.deepEqual(of('assistant_message')[0].agents, ['b']);
    for (const request of model.requests.slice(-2))
      assert.match(request.text, /failed and gave no answer.*Broken request/);
  });

  it('shows the answers joined, with the error, when the merge fails', async () => {
    const { ask } = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b' })],
      agents: { a: ['Finding A.'], b: ['Finding B.'] },
      synthesize: [{ status: 400, error: 'No merge today' }],
    });
    const { turn } = await ask('go');
    assert.equal(turn.outcome, 'ok');
    assert.match(turn.reply.text, /could not be merged.*No merge today[^]*Finding A\.[^]*Finding B\./);
  });

  it('ends in an error, with no merge call, when no agent answers', async () => {
    const failing = [{ status: 400, error: 'Nope' }];
    const { ask, model } = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b' })],
      agents: { a: failing, b: [...failing] },
    });
    const { turn } = await ask('go');
    assert.deepEqual([turn.outcome, turn.reply], ['error', null]);
    assert.match(turn.error, /Nope/);
    assert.ok(!purposes(model).includes('synthesize'));
  });

  it('chats with no workspace, and offers no agent that needs files', async () => {
    const { ask, model } = await startRuntime({ decide: [chat('Open a folder.')] });
    assert.equal((await ask('fix it', { workspace: null })).turn.reply.text, 'Open a folder.');
    assert.match(model.requests[0].system, /<agents>\nNone\.[^]*No folder is open/);
  });

  it('summarises a session that outgrows its window once, and keeps the latest turn whole', async () => {
    let turns = 0;
    const script = {
      decide: () => chat(`Reply ${++turns}. ${'Long finding. '.repeat(150)}`),
      compact: () => 'The gist so far.',
    };
    const { ask, model, session } = await startRuntime(script, { server: { window: 12_000 } });
    const session_id = await session();
    for (let turn = 1; turn <= 12; turn++)
      assert.equal((await ask(`question ${turn}`, { session_id })).turn.outcome, 'ok');
    const compactions = model.requests.filter(({ purpose }) => purpose === 'compact');
    assert.ok(compactions.length >= 1 && compactions.length <= 4, `${compactions.length} summaries`);
    assert.match(compactions[0].text, /question 1\b/);
    assert.match(model.requests.at(-1).text, /The gist so far\.[^]*question 11[^]*question 12/);
    assert.doesNotMatch(model.requests.at(-1).text, /question 1\b/);
  });
});
