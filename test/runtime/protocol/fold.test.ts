import assert from 'node:assert/strict';
import { AnyEvent } from '../../../src/runtime/protocol/events.ts';
import { applyEvent, applyEvents, emptyTranscript } from '../../../src/runtime/protocol/fold.ts';
import { Transcript } from '../../../src/runtime/protocol/transcript.ts';
import { call } from '../../support/model-server.ts';
import { closeAll, plan, startRuntime } from '../../support/runtime.ts';

const json = (value) => JSON.parse(JSON.stringify(value));

function frozen(value) {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

describe('the fold', () => {
  let events, empty, transcript;

  before(async () => {
    const runtime = await startRuntime({
      decide: [plan({ id: 'a' }, { id: 'b' })],
      agents: {
        a: [
          { text: 'Looking.', ...call('write_file', { path: 'n', content: '1' }) },
          call('edit_file', { path: 'n', old_text: '1', new_text: '2' }),
          call('read_file', { path: 'n' }),
          'A.',
        ],
        b: ['B.'],
      },
      synthesize: ['Both.'],
    });
    const session_id = await runtime.session();
    empty = await runtime.call('transcript', { session_id });
    ({ events } = await runtime.ask('go', { session_id }));
    transcript = await runtime.call('transcript', { session_id });
    await closeAll();
  });

  it('gives the same wherever the events are cut into batches, and changes no earlier result', () => {
    const whole = json(events.reduce(applyEvent, emptyTranscript(empty)));
    for (let cut = 0; cut <= events.length; cut++) {
      const head = frozen(applyEvents(emptyTranscript(empty), frozen(events.slice(0, cut))));
      assert.deepEqual(json(applyEvents(head, events.slice(cut))), whole);
    }
  });

  it('gives a live follower what it gives a replay, without changing its input', () => {
    const live = events.reduce(
      (before, event) => applyEvent(frozen(before), frozen(event)),
      emptyTranscript(empty),
    );
    assert.ok(events.some(({ kind }) => kind === 'text_delta'));
    assert.deepEqual(json(live.turns), json(transcript.turns));
    assert.deepEqual(live.turns[0].agents[0].files, [{ path: 'n', op: 'created' }]);
  });

  it('takes and gives only what the schemas describe', () => {
    for (const event of events) assert.deepEqual(json(AnyEvent.parse(event)), json(event));
    assert.deepEqual(json(Transcript.parse(transcript).turns), json(transcript.turns));
  });

  it('ignores an event that it has seen', () => {
    for (const event of events.filter(({ seq }) => seq))
      assert.equal(applyEvent(transcript, event), transcript);
  });

  it("keeps the identity of a card that another agent's event leaves alone", () => {
    const index = events.findIndex(({ kind, agent_id }) => kind === 'tool_result' && agent_id === 'a');
    const before = events.slice(0, index).reduce(applyEvent, emptyTranscript(empty));
    const [was, is] = [before, applyEvent(before, events[index])].map(({ turns }) => turns[0].agents);
    assert.deepEqual([was[0] === is[0], was[1] === is[1]], [false, true]);
  });
});
