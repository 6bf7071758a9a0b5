import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { clientOf, createPeer } from '../../../src/runtime/protocol/rpc.ts';
import { call } from '../../support/model-server.ts';
import { builtRoot, clientOn, closeAll, startService, startWorld } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';

describe('the runtime as a child process', () => {
  let child;
  afterEach(() => (child.kill('SIGKILL'), closeAll()));

  async function start(world, editor) {
    const { ANTHROPIC_API_KEY, ...env } = world.env;
    child = fork(path.join(await builtRoot(), 'dist', 'runtime.js'), { env, execArgv: [] });
    const handlers = { settings: () => ({ ANTHROPIC_API_KEY }), unsaved_buffers: () => [], ...editor };
    const peer = createPeer((message) => child.send(message, () => {}), clientOf(handlers));
    child.on('message', peer.receive);
    return clientOn(peer.call, world);
  }

  it("takes the key and unsaved text from the editor, and accepts into the editor's buffer", async () => {
    const edit = call('edit_file', { path: 'a.txt', old_text: 'one', new_text: 'ONE' });
    const world = await startWorld(
      { agents: { coder: [call('read_file', { path: 'a.txt' }), edit, 'Done.'] } },
      { files: { 'a.txt': 'one\ntwo\n' } },
    );
    let buffer = 'one\ntwo\nthree\n';
    const runtime = await start(world, {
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
    const { session_id } = await (await start(world, {})).send('go', { bundle: 'coder' });
    await until(() => world.model.requests.length);
    child.disconnect();
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.equal(
      (await (await startService(world)).call('transcript', { session_id })).turns[0].outcome,
      'crash',
    );
  });
});
