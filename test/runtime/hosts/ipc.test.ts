import assert from 'node:assert/strict';
import { once } from 'node:events';
import { call } from '../../support/model-server.ts';
import { closeAll, forkRuntime, startService, startWorld } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';

describe('the runtime as a child process', () => {
  afterEach(closeAll);

  it("takes the key and unsaved text from the editor, and accepts into the editor's buffer", async () => {
    const edit = call('edit_file', { path: 'a.txt', old_text: 'one', new_text: 'ONE' });
    const world = await startWorld(
      { agents: { coder: [call('read_file', { path: 'a.txt' }), edit, 'Done.'] } },
      { files: { 'a.txt': 'one\ntwo\n' } },
    );
    let buffer = 'one\ntwo\nthree\n';
    const runtime = await forkRuntime(world, {
      unsaved_buffers: () => [{ path: 'a.txt', text: buffer }],
      edit_buffer: ({ expected, text }) => expected === buffer && Boolean((buffer = text)),
    });
    const { session_id } = await runtime.ask('go', { bundle: 'coder' });
    assert.match(world.model.requests[1].results[0].output, /three/);
    await runtime.call('apply', { session_id });
    assert.deepEqual([buffer, read(world.folder, 'a.txt')], ['ONE\ntwo\nthree\n', 'one\ntwo\n']);
  });

  it('exits when the editor goes, and its run shows as crashed', async () => {
    const world = await startWorld({ agents: { coder: [{ text: 'Hm', stall: true }] } });
    const { child, send } = await forkRuntime(world);
    const { session_id } = await send('go', { bundle: 'coder' });
    await until(() => world.model.requests.length);
    child.disconnect();
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.equal(
      (await (await startService(world)).call('transcript', { session_id })).turns[0].outcome,
      'crash',
    );
  });
});
