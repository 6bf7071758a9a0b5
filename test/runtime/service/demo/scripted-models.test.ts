import assert from 'node:assert/strict';
import path from 'node:path';
import { findProgram, ROOT } from '../../../../scripts/toolchain.mjs';
import { userMessage } from '../../../../src/runtime/agent/messages.ts';
import { section } from '../../../../src/runtime/parent/briefing.ts';
import { BUGS } from '../../../../src/runtime/service/demo/known-bugs.ts';
import { DEMO_MESSAGE, scriptedModels } from '../../../../src/runtime/service/demo/scripted-models.ts';
import { skip } from '../../../support/needs.ts';
import { closeAll, startRuntime } from '../../../support/runtime.ts';
import { read, scratch } from '../../../support/scratch.ts';

/** Plays the demo on the real runtime, and gives `answer` to any request for approval. */
async function play({ env, answer = 'allow' } = {}) {
  const { call, model } = await startRuntime({}, { env, service: { canAsk: true } });
  const { session_id } = await call('play_demo', {});
  const onItem = (events) => {
    for (const { kind, payload } of events) {
      if (kind === 'approval_requested')
        void call('answer_approval', { session_id, approval_id: payload.approval_id, answer });
    }
  };
  await call('stream', { session_id, after: 0, until_idle: true }, { onItem });
  const [turn] = (await call('transcript', { session_id })).turns;
  return { turn, model, changes: await call('changes', { session_id }) };
}

const requestFor = (text) => ({
  system: '<agent id="code-reviewer">',
  messages: [userMessage(section('user_message', text))],
  tools: [],
});

describe('the scripted demo', () => {
  afterEach(closeAll);

  it('finds each bug on its line, and writes tests that really fail on them', async function () {
    if (!findProgram('python3', 'python')) skip(this, 'Install Python 3.');
    const { turn, changes, model } = await play();

    assert.deepEqual(
      turn.agents.map(({ id, depends_on, status }) => [id, depends_on, status]),
      [
        ['code-reviewer', [], 'done'],
        ['test-writer', ['code-reviewer'], 'done'],
      ],
    );
    const source = read(path.join(ROOT, 'demos/notes-api'), 'app/store.py').split('\n');
    const cited = [...turn.reply.text.matchAll(/app\/store\.py:(\d+)/g)].map(([, line]) => source[line - 1]);
    assert.equal(cited.length, 4);
    for (const [index, { code }] of BUGS.entries()) assert.ok(cited[index].includes(code), cited[index]);
    assert.match(turn.reply.text, /ran 7 tests: \*\*3 passed, 4 failed\*\*/);
    assert.equal(turn.reply.source, 'synth');
    assert.deepEqual(
      changes.files.map((file) => file.path),
      ['tests/test_store.py'],
    );
    assert.equal(turn.tokens, 0);
    assert.deepEqual(model.requests, []);
  });

  for (const [why, answer] of [
    ['Python is missing', 'allow'],
    ['the command is refused', 'deny'],
  ]) {
    it(`says that the tests were not run when ${why}`, async () => {
      const { turn } = await play({ env: { PATH: scratch() }, answer });
      assert.match(turn.reply.text, /The tests were \*\*not run\*\*/);
      assert.doesNotMatch(turn.reply.text, /\d+ passed/);
    });
  }

  it('answers no other message', async () => {
    const reply = scriptedModels({ paceMs: 0 }).agent.generate(requestFor('fix the bugs'), {});
    await assert.rejects(reply, /can answer nothing else/);
  });

  it('stops in the middle of a reply when aborted', async () => {
    const stop = new AbortController();
    const words = [];
    const onText = (word) => (words.push(word), stop.abort(new Error('stopped')));
    const reply = scriptedModels({ paceMs: 1 }).agent.generate(requestFor(DEMO_MESSAGE), {
      signal: stop.signal,
      onText,
    });
    await assert.rejects(reply, /^Error: stopped$/);
    assert.equal(words.length, 1);
  });
});
