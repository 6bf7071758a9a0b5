import assert from 'node:assert/strict';
import { OPERATIONS } from '../../../src/runtime/protocol/operations.ts';
import { call, gate } from '../../support/model-server.ts';
import { clientOn, closeAll, forkRuntime, plan, startWorld } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';
import { serveWorld } from '../../support/server.ts';

const TRANSPORTS = {
  IPC: async (world) => (await forkRuntime(world)).call,
  HTTP: async (world) => (await (await serveWorld(world)).tenant('acme')).admin,
};

const coder = { bundle: 'coder' };
const edit = call('edit_file', { path: 'a.txt', old_text: 'one', new_text: 'two' });

for (const [transport, connect] of Object.entries(TRANSPORTS)) {
  describe(`the operations over ${transport}`, () => {
    afterEach(closeAll);

    /** Every output is checked against its row of the table. */
    async function start(script, options?) {
      const world = await startWorld(script, options);
      const client = await connect(world);
      const checked = async (name, input, more?) => {
        const output = await client(name, input, more);
        OPERATIONS[name].output.parse(output);
        return output;
      };
      return { ...world, ...clientOn(checked, world) };
    }

    it('run a plan, and give the same events live, replayed and folded', async () => {
      const runtime = await start({
        decide: [plan({ id: 'c', ...coder })],
        agents: { c: [edit, 'Änderung 🌱\n\ndata: done'] },
      });
      const { session_id, events, turn } = await runtime.ask('go', { user_id: 'u1' });
      assert.equal(turn.reply.text, 'Änderung 🌱\n\ndata: done');
      const stored = (await runtime.call('events', { session_id })).events;
      assert.deepEqual(
        events.filter(({ seq }) => seq),
        stored,
      );
      assert.deepEqual(
        (await runtime.call('events', { session_id, after: 2, limit: 3 })).events,
        stored.slice(2, 5),
      );
      const [summary] = (await runtime.call('list_sessions', { limit: 1, query: 'änderung' })).sessions;
      assert.deepEqual([summary.user_id, summary.pending, summary.seq], ['u1', 1, stored.length]);

      const usage = await runtime.call('usage', { since: 0 });
      const slices = await runtime.call('usage_over_time', { since: turn.ts - 90, seconds: 3600 });
      assert.deepEqual(
        [usage.model_calls, slices.usage.map((row) => row.model_calls), slices.runs.map((row) => row.runs)],
        [3, [2, 1], [1]],
      );
      assert.deepEqual([usage.runs, ...usage.by_bundle_model.map(({ runs }) => runs)], [1, 1, 1]);
      assert.equal((await runtime.call('audit', { action: 'run' })).events.length, 1);
    });

    it("review: the patch keeps a file's bytes, and apply, undo and reject agree", async () => {
      const files = { 'a.txt': Buffer.from('one\ncaf\xe9\n', 'latin1') };
      const runtime = await start({ agents: { coder: [edit, 'Done.'] } }, { files });
      const { session_id } = await runtime.ask('go', coder);
      assert.ok(
        Buffer.from((await runtime.call('patch', { session_id })).base64, 'base64').includes(
          Buffer.from('+two\n caf\xe9\n', 'latin1'),
        ),
      );
      const [{ hunks }] = (await runtime.call('changes', { session_id })).files;
      assert.equal((await runtime.call('sides', { session_id, path: 'a.txt' })).places[0].id, hunks[0].id);
      await runtime.call('apply', { session_id, hunks: [hunks[0].id] });
      assert.match(read(runtime.folder, 'a.txt'), /^two/);
      await runtime.call('undo', { session_id });
      assert.equal((await runtime.call('reject', { session_id, agent: 'coder' })).files.length, 1);
      assert.deepEqual(
        [(await runtime.call('changes', { session_id })).files, read(runtime.folder, 'a.txt').slice(0, 3)],
        [[], 'one'],
      );
    });

    it('stream text as it comes, refuse a second message, end on abort, and kill', async () => {
      const first = gate();
      const runtime = await start({
        agents: { coder: [async () => (await first.hold, { text: 'Hm', stall: true })] },
      });
      const run = await runtime.send('go', coder);
      const { session_id } = run;
      await until(() => run.of('model_call').length);
      first.release();
      await until(() => run.of('text_delta').length);
      await assert.rejects(runtime.call('send_message', { session_id, text: 'more' }), {
        code: 'conflict',
        message: 'This session is still running.',
        hint: 'Wait for the run to end, or stop it.',
      });
      const leave = new AbortController();
      await runtime.call('stream', { session_id }, { signal: leave.signal, onItem: () => leave.abort() });
      assert.deepEqual(await runtime.call('kill', { session_id }), { killed: true });
      assert.equal((await run.done).turn.outcome, 'killed');
      await runtime.call('delete_session', { session_id });
      for (const name of ['transcript', 'stream', 'changes'])
        await assert.rejects(runtime.call(name, { session_id }), { code: 'not_found' });
    });

    it('manage installs, secrets and the model', async () => {
      const runtime = await start({});
      assert.equal((await runtime.call('list_bundles', {})).bundles.length, 5);
      await assert.rejects(runtime.call('install', { bundle: 'code-reviewer', config: { focus: 1 } }), {
        code: 'invalid',
        message: /focus/,
      });
      await runtime.call('install', { bundle: 'code-reviewer', config: { focus: 'bugs' } });
      assert.equal(
        (await runtime.call('update_install', { slug: 'code-reviewer', enabled: false })).config.focus,
        'bugs',
      );
      await runtime.call('uninstall', { slug: 'code-reviewer' });
      assert.ok(
        !(await runtime.call('list_installs', {})).installs.some(({ name }) => name === 'code-reviewer'),
      );

      await runtime.call('set_secret', { name: 'KEY', value: 'hush' });
      assert.deepEqual(await runtime.call('list_secrets', {}), { secrets: ['KEY'] });
      await runtime.call('delete_secret', { name: 'KEY' });

      const own = { provider: 'anthropic', model: 'claude-haiku-5-5' };
      assert.deepEqual(await runtime.call('set_model', own), { ...own, source: 'tenant' });
      assert.equal((await runtime.call('model_health', { quick: true })).model, own.model);
      await runtime.call('delete_model', {});
      assert.deepEqual(await runtime.call('get_model', {}), {
        source: 'server',
        provider: 'anthropic',
        model: 'claude-sonnet-5-6',
      });
    });
  });
}
