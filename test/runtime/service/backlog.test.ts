import assert from 'node:assert/strict';
import path from 'node:path';
import Database from 'better-sqlite3';
import { call, gate } from '../../support/model-server.ts';
import { closeAll, forkRuntime, plan, startRuntime, startWorld } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';

const READ = call('read_file', { path: 'a.txt' });
const WRITE = call('write_file', { path: 'b.txt', content: 'new\n' });

describe("a run's writes", () => {
  let db;
  afterEach(() => (db.close(), closeAll()));

  async function start(coder) {
    const runtime = await startRuntime({ agents: { coder } });
    const session_id = await runtime.session({ bundle: 'coder' });
    db = new Database(path.join(runtime.home, 'tenants/local/data.db'));
    return { ...runtime, session_id };
  }
  const kinds = () => db.prepare('SELECT kind FROM events ORDER BY seq').pluck().all();
  const refuse = (kind, first = '') =>
    db.exec(`CREATE TRIGGER refuse BEFORE INSERT ON events WHEN new.kind = '${kind}'
      BEGIN ${first} SELECT raise(ABORT, 'no room'); END`);

  it('are all stored, in order, while the model is at work', async () => {
    const { send, session_id } = await start([READ, WRITE, { text: '', stall: true }]);
    await send('go', { session_id });
    await until(() => kinds().filter((kind) => kind === 'model_call').length === 3);
    assert.deepEqual(kinds().slice(3), [
      ...['model_call', 'model_result', 'tool_call', 'tool_result'],
      ...['model_call', 'model_result', 'tool_call', 'files_changed', 'tool_result'],
      'model_call',
    ]);
    assert.equal(db.prepare('SELECT count(*) FROM memories').pluck().get(), 5);
  });

  it('change no file unless the call has been stored', async () => {
    const { ask, call, session_id } = await start([WRITE]);
    refuse('tool_call');
    const { turn } = await ask('go', { session_id });
    assert.deepEqual([turn.error, (await call('changes', { session_id })).files], ['no room', []]);
  });

  it('end the run when a step cannot be stored, and leave a conversation that a follow-up can go on with', async () => {
    let mended = false;
    const reply = () => (mended ? 'Done.' : { text: '', stall: true });
    const { ask, session_id } = await start([READ, reply, reply]);
    refuse('tool_result');
    const { turn, events } = await ask('go', { session_id });
    assert.deepEqual([turn.outcome, turn.error], ['error', 'no room']);
    assert.deepEqual(kinds().slice(3), ['model_call', 'agent_finished', 'run_error', 'run_finished']);
    assert.deepEqual(
      events.filter(({ seq }) => seq).map(({ kind }) => kind),
      kinds(),
    );
    db.exec('DROP TRIGGER refuse');
    mended = true;
    assert.equal((await ask('again', { session_id })).turn.reply.text, 'Done.');
  });

  it("leave the process alive when one agent's step cannot be stored while another's command prints", async () => {
    const chatty = [process.execPath, '-e', 'setInterval(() => console.log("tick"))'];
    const { hold, release } = gate();
    const agents = {
      prints: [call('execute', { argv: chatty })],
      reads: [
        { ...READ, hold },
        { text: '', stall: true },
      ],
    };
    const script = { decide: [plan({ id: 'prints' }, { id: 'reads' })], agents };
    const runtime = await forkRuntime(await startWorld(script, { env: { PLNT_ALLOW_UNSANDBOXED: '1' } }));
    const run = await runtime.send('go');
    await until(() => run.of('command_output').length);
    db = new Database(path.join(runtime.home, 'tenants/local/data.db'));
    // Slow to fail, as a locked database is, so that more output is due by then.
    refuse('tool_result', 'SELECT length(randomblob(100000000));');
    release();
    assert.equal((await run.done).turn.error, 'no room');
  });
});
