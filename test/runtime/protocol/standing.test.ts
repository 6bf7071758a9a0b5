import assert from 'node:assert/strict';
import {
  describeRewind,
  requestsOf,
  retryable,
  withoutAgents,
} from '../../../src/runtime/protocol/standing.ts';
import { answer, bundleFiles, under } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { chat, closeAll, plan, startRuntime } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';

const turnsOf = async (runtime, { session_id }) => (await runtime.call('transcript', { session_id })).turns;

describe('where a session stands', () => {
  afterEach(closeAll);

  for (const text of ['/helper go', 'plan it']) {
    it(`has a request that comes before its agent is spawned, and keeps that step ("${text}")`, async () => {
      const runtime = await startRuntime(
        { decide: [plan({ id: 'helper', bundle: 'helper' })], agents: { helper: ['Done.'] } },
        { files: under('.plnt/bundles/helper', bundleFiles()), service: { canAsk: true } },
      );
      const run = await runtime.send(text);
      await until(() => run.of('approval_requested').length);
      const [request] = requestsOf((await turnsOf(runtime, run))[0]);
      assert.deepEqual([request.agent, request.approval.reason], ['helper', 'project_bundle']);
      await answer(runtime, run, 0, 'allow');
      const { turn } = await run.done;
      assert.deepEqual(requestsOf(turn), []);
      assert.deepEqual(
        turn.agents.map(({ status, version, steps }) => [status, version, steps[0].tool]),
        [['done', '1.0.0', 'start_agent']],
      );
    });
  }

  it('offers the latest attempt of each agent of the last plan, and none after another message', async () => {
    const runtime = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b', depends_on: ['a'] }, { id: 'c' }), chat('Hello.')],
      agents: { a: [{ status: 400 }, 'A.'], b: () => 'B.', c: [{ status: 400 }] },
      synthesize: () => 'Merged.',
    });
    const run = await runtime.ask('go');
    const { session_id } = run;
    const offered = async () =>
      retryable(await turnsOf(runtime, run)).map(({ card, dependents }) =>
        [card.id, card.status, ...dependents].join(' '),
      );
    assert.deepEqual(await offered(), ['a failed b', 'b done', 'c failed']);
    await (
      await runtime.follow(session_id, runtime.call('retry', { session_id, agent_id: 'a' }))
    ).done;
    assert.deepEqual(await offered(), ['a done b', 'b done', 'c failed']);
    await runtime.ask('hello', { session_id });
    assert.deepEqual(await offered(), []);
  });

  it('names only the pending files of the turns that a rewind takes back', async () => {
    const write = (...paths) => ({
      calls: paths.map((path) => call('write_file', { path, content: 'x' }).calls[0]),
    });
    const runtime = await startRuntime({
      decide: () => plan({ id: 'w' }),
      agents: { w: [write('1', '2', '3', '4'), 'Done.', write('5', '6'), 'Done.'] },
    });
    const { session_id, turn: first } = await runtime.ask('go');
    const { turn: second } = await runtime.ask('more', { session_id });
    await runtime.call('apply', { session_id, paths: ['5'] });
    const turns = await turnsOf(runtime, { session_id });
    const { files } = await runtime.call('changes', { session_id });
    assert.deepEqual(describeRewind(turns, second.run_id, files), [
      'This turn leaves the conversation.',
      'Its pending changes to 6 are rejected.',
      'What you have accepted stays in your files.',
    ]);
    assert.match(describeRewind(turns, first.run_id, files)[1], /to 1, 2, 3 and 2 more files are/);
    assert.equal(describeRewind(turns, first.run_id, [])[1], 'No pending change is lost.');
  });

  it("hands a dropped agent's dependencies to those that waited for it", () => {
    const { agents } = plan(
      { id: 'a' },
      { id: 'b', depends_on: ['a'] },
      { id: 'c', depends_on: ['b'] },
      { id: 'd', depends_on: ['a', 'c'] },
    ).json;
    const left = withoutAgents(agents, ['b', 'c']).map(({ id, depends_on }) => [id, ...depends_on].join(' '));
    assert.deepEqual(left, ['a', 'd a']);
  });
});
