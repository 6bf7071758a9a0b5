import assert from 'node:assert/strict';
import { call } from '../../support/model-server.ts';
import { closeAll, startRuntime } from '../../support/runtime.ts';
import { scratch, until } from '../../support/scratch.ts';

const coder = { bundle: 'coder' };
const say = (word) => call('execute', { argv: [process.execPath, '-p', `"${word}"`] });
/** With nothing on PATH, there is no bwrap. */
const unsandboxed = (canAsk, env = {}) => ({ env: { PATH: scratch(), ...env }, service: { canAsk } });

(process.platform === 'darwin' ? describe.skip : describe)(
  'approving a command where there is no sandbox',
  () => {
    afterEach(closeAll);

    async function answer(runtime, run, index, given) {
      const request = await until(() => run.of('approval_requested')[index]);
      await runtime.call('answer_approval', {
        session_id: run.session_id,
        approval_id: request.approval_id,
        answer: given,
      });
      return request;
    }

    it('runs it when allowed and not when denied', async () => {
      const runtime = await startRuntime(
        { agents: { coder: [say('first'), say('second'), 'Done.'] } },
        unsandboxed(true),
      );
      const run = await runtime.send('go', coder);
      assert.equal((await answer(runtime, run, 0, 'allow')).reason, 'unsandboxed');
      await answer(runtime, run, 1, 'deny');
      const [allowed, denied] = (await run.done).of('tool_result');
      assert.deepEqual([allowed.ok, denied.ok], [true, false]);
      assert.match(allowed.output, /first/);
      assert.match(denied.output, /did not allow/);
    });

    it('remembers "always" for that very command in that folder, until it is forgotten', async () => {
      const script = {
        agents: {
          coder: (request) =>
            request.results.length ? 'Done.' : say(/other/.test(request.text) ? 'b' : 'a'),
        },
      };
      const runtime = await startRuntime(script, unsandboxed(true));
      async function asks(text, fields = {}, given = 'deny') {
        const run = await runtime.send(text, { ...coder, ...fields });
        await until(() => run.of('approval_requested').length || run.of('run_finished').length);
        if (run.of('approval_requested').length) await answer(runtime, run, 0, given);
        return (await run.done).of('approval_requested').length > 0;
      }
      assert.equal(await asks('go', {}, 'always'), true);
      assert.equal(await asks('go'), false);
      assert.equal(await asks('the other'), true);
      assert.equal(await asks('go', { workspace: scratch({ 'b.txt': '' }) }), true);
      assert.deepEqual(await runtime.call('forget_approvals', {}), { forgotten: 1 });
      assert.equal(await asks('go'), true);
    });

    it('refuses it when nobody can be asked, unless the operator opted in', async () => {
      for (const [env, ok] of [
        [{}, false],
        [{ PLNT_ALLOW_UNSANDBOXED: '1' }, true],
      ]) {
        const { ask } = await startRuntime(
          { agents: { coder: [say('hi'), 'Done.'] } },
          unsandboxed(false, env),
        );
        const [result] = (await ask('go', coder)).of('tool_result');
        assert.equal(result.ok, ok);
        assert.match(result.output, ok ? /hi/ : /nobody can be asked.*PLNT_ALLOW_UNSANDBOXED/);
      }
    });

    it('withdraws the question when the run is stopped', async () => {
      const runtime = await startRuntime({ agents: { coder: [say('hi')] } }, unsandboxed(true));
      const run = await runtime.send('go', coder);
      await until(() => run.of('approval_requested').length);
      await runtime.call('kill', { session_id: run.session_id });
      assert.equal((await run.done).turn.agents[0].steps[0].approval.answer, 'deny');
      await assert.rejects(answer(runtime, run, 0, 'allow'), { code: 'not_found' });
    });
  },
);
