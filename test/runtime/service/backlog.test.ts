import assert from 'node:assert/strict';
import path from 'node:path';
import Database from 'better-sqlite3';
import { call } from '../../support/model-server.ts';
import { closeAll, startRuntime } from '../../support/runtime.ts';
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
  const refuse = (kind) =>
    db.exec(`CREATE TRIGGER refuse BEFORE INSERT ON events WHEN new.kind = '${kind}'
      BEGIN SELECT raise(ABORT, 'no room'); END`);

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
});
