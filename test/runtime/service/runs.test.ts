import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, gate } from '../../support/model-server.ts';
import {
  chat,
  closeAll,
  plan,
  plnt,
  startCli,
  startRuntime,
  startService,
  startWorld,
} from '../../support/runtime.ts';
import { scratch, until } from '../../support/scratch.ts';

const coder = { bundle: 'coder' };
const write = call('write_file', { path: 'new.txt', content: 'x\n' });
const stall = { text: 'Working', stall: true };
const sessionIn = (cli) => until(() => /session (\w+)/.exec(cli.seen.stderr)?.[1]);

describe('runs', () => {
  afterEach(closeAll);

  it('stop at once while one agent streams, one runs a command, one waits to retry and one is queued', async () => {
    const forever = [process.execPath, '-e', 'console.log("up"); setInterval(() => {}, 1000)'];
    const runtime = await startRuntime(
      {
        decide: [plan({ id: 'streams' }, { id: 'runs' }, { id: 'retries' }, { id: 'queued' })],
        agents: {
          streams: [{ ...stall, usage: { input: 777 } }],
          runs: [write, call('execute', { argv: forever })],
          retries: [{ status: 429, headers: { 'retry-after': '50' } }],
        },
      },
      { env: { PLNT_ALLOW_UNSANDBOXED: '1' } },
    );
    const run = await runtime.send('go');
    const { session_id } = run;
    await until(() => ['text_delta', 'command_output', 'model_retry'].every((kind) => run.of(kind).length));
    const requests = runtime.model.requests.length;

    assert.deepEqual(await runtime.call('kill', { session_id }), { killed: true });
    const { turn, of } = await run.done;
    assert.equal(runtime.model.requests.length, requests);
    await runtime.model.requests.find(({ agent }) => agent === 'streams').closed;
    assert.deepEqual(
      turn.agents.map(({ status }) => status),
      ['killed', 'killed', 'killed', 'skipped'],
    );
    assert.deepEqual([of('run_error')[0].stopped, turn.outcome], ['killed', 'killed']);
    assert.equal(of('model_result', 'streams')[0].prompt_tokens, 777);
    assert.deepEqual(
      (await runtime.call('changes', { session_id })).files.map((file) => file.path),
      ['new.txt'],
    );
    assert.deepEqual(await runtime.call('kill', { session_id }), { killed: false });
  });

  it('come one at a time in a session, which cannot be deleted meanwhile', async () => {
    const { hold, release } = gate();
    const runtime = await startRuntime({ agents: { coder: [{ text: 'Done.', hold }] } });
    const run = await runtime.send('go', coder);
    const { session_id } = run;
    for (const other of [runtime, await startService(runtime)]) {
      await assert.rejects(other.call('send_message', { session_id, text: 'again' }), { code: 'conflict' });
      await assert.rejects(other.call('delete_session', { session_id }), { code: 'conflict' });
    }
    release();
    assert.equal((await run.done).turn.outcome, 'ok');
    assert.equal((await runtime.call('transcript', { session_id })).turns.length, 1);
  });

  it('are closed as a crash by the next reader when their owner has died, and never while it lives', async () => {
    const world = await startWorld({
      decide: [plan({ id: 'a' }, { id: 'b', depends_on: ['a'] }), chat('Back.')],
      agents: { a: [write, stall] },
    });
    const cli = await startCli(world, ['ask', 'go']);
    const session_id = await sessionIn(cli);
    await until(() => world.model.requests.length === 3);
    const reader = await startService(world);
    assert.equal((await reader.call('get_session', { session_id })).running, true);
    const followed = [];
    const following = reader.call(
      'stream',
      { session_id, until_idle: true },
      { onItem: (events) => followed.push(...events) },
    );

    cli.child.kill('SIGKILL');
    await following;
    const { turns } = await (await startService(world)).call('transcript', { session_id });
    assert.deepEqual(
      [turns[0].outcome, turns[0].agents.map(({ status }) => status)],
      ['crash', ['failed', 'skipped']],
    );
    assert.deepEqual(
      followed.filter(({ kind }) => kind.startsWith('run_')).map(({ kind }) => kind),
      ['run_started', 'run_error', 'run_finished'],
    );
    assert.equal((await reader.call('get_session', { session_id })).pending, 1);
    assert.equal((await reader.ask('again', { session_id })).turn.outcome, 'ok');
  });

  it('can be killed from another process', async () => {
    const runtime = await startRuntime({ agents: { coder: [stall] } });
    const run = await runtime.send('go', coder);
    assert.equal((await plnt(runtime, ['kill', run.session_id])).code, 0);
    assert.equal((await run.done).turn.outcome, 'killed');
  });

  it('give a follower that joins in mid-stream the text so far', async () => {
    const runtime = await startRuntime({
      agents: { coder: [{ text: 'One two three', stall: true, delayMs: 1 }] },
    });
    const run = await runtime.send('go', coder);
    const textIn = (events) =>
      events.map(({ kind, payload }) => (kind === 'text_delta' ? payload.text : '')).join('');
    await until(() => textIn(run.events) === 'One two three');
    const late = [];
    const leave = new AbortController();
    const following = runtime.call(
      'stream',
      { session_id: run.session_id },
      { signal: leave.signal, onItem: (e) => late.push(...e) },
    );
    await until(() => textIn(late));
    leave.abort();
    await following;
    assert.equal(textIn(late), 'One two three');
  });

  it('start in several processes at once on a home that is new', async () => {
    const world = await startWorld({ agents: { coder: () => 'Done.' } });
    const results = await Promise.all([1, 2, 3, 4].map(() => plnt(world, ['run', 'coder', 'go'])));
    assert.deepEqual(
      results.map(({ code, stderr }) => code && stderr),
      [0, 0, 0, 0],
    );
  });

  it('do not start without a model, and the error says how to connect one', async () => {
    const runtime = await startRuntime({}, { env: { ANTHROPIC_API_KEY: undefined } });
    await assert.rejects(runtime.session(), (error) => /ANTHROPIC_API_KEY/.test(error.hint));
    assert.deepEqual(await runtime.call('list_sessions', {}), { sessions: [] });
  });

  it('refuse an empty or oversized message and an unknown session', async () => {
    const { call: runtime, session } = await startRuntime({});
    const session_id = await session();
    await assert.rejects(runtime('send_message', { session_id, text: ' \n' }), /text: the message is empty/);
    await assert.rejects(
      runtime('send_message', { session_id, text: 'x'.repeat(200_001) }),
      /at most 200000/,
    );
    await assert.rejects(runtime('send_message', { session_id: '../x', text: 'hi' }), { code: 'not_found' });
  });

  it('are stored in a private home, with the title from the first line', async () => {
    const runtime = await startRuntime({ agents: { coder: [write, 'Done.'] } });
    await runtime.call('set_secret', { name: 'A', value: 'b' });
    const { session_id } = await runtime.ask(`\n${'🌱'.repeat(100)}\nmore`, coder);
    assert.equal((await runtime.call('get_session', { session_id })).title, '🌱'.repeat(80));
    const tenant = path.join(runtime.home, 'tenants', 'local');
    for (const name of ['tenant.json', 'data.db', 'audit.jsonl', 'bundles/coder@1.0.0/skill.toml'])
      assert.ok(fs.existsSync(path.join(tenant, name)), name);
    if (process.platform === 'win32') return;
    assert.equal(fs.statSync(runtime.home).mode & 0o777, 0o700);
    assert.equal(fs.statSync(path.join(tenant, 'secrets.json')).mode & 0o777, 0o600);
  });

  it('leave only their usage behind when the session is deleted', async () => {
    const runtime = await startRuntime({ agents: { coder: [write, 'Done.'] } });
    const { session_id } = await runtime.ask('go', { ...coder, workspace: 'demo:notes-api' });
    await runtime.call('delete_session', { session_id });
    await assert.rejects(runtime.call('events', { session_id }), { code: 'not_found' });
    assert.deepEqual(
      fs.readdirSync(runtime.home, { recursive: true }).filter((name) => name.includes(session_id)),
      [],
    );
    assert.equal((await runtime.call('usage', {})).model_calls, 2);
  });

  it('keep their changes when the folder has gone, and say so', async () => {
    const runtime = await startRuntime({ agents: { coder: [write, 'Done.'] } });
    const { session_id } = await runtime.ask('go', coder);
    const aside = path.join(scratch(), 'aside');
    fs.renameSync(runtime.folder, aside);
    await assert.rejects(runtime.call('apply', { session_id }), /no longer exists/);
    fs.renameSync(aside, runtime.folder);
    assert.equal((await runtime.call('apply', { session_id })).files.length, 1);
  });

  it('report an unknown price as unknown, and not as zero', async () => {
    const runtime = await startRuntime({ agents: { coder: ['Done.'] } }, { server: { wire: 'chat' } });
    const { turn, of } = await runtime.ask('go', coder);
    assert.equal(turn.outcome, 'ok', turn.error);
    const costs = [turn, turn.agents[0], of('run_finished')[0], await runtime.call('usage', {})].map(
      ({ cost_usd }) => cost_usd,
    );
    assert.deepEqual(costs, [null, null, null, null]);
  });
});
