import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { answer, isRunning, MCP_SERVER, withBundle } from '../../../support/bundles.ts';
import { call } from '../../../support/model-server.ts';
import { builtRoot, closeAll, plan, startRuntime } from '../../../support/runtime.ts';
import { put, read, scratch, until } from '../../../support/scratch.ts';

const SLOW = `import fs from 'node:fs';
  fs.appendFileSync(new URL('starts', import.meta.url), 'x');
  while (!fs.existsSync(new URL('go', import.meta.url))) await new Promise((next) => setTimeout(next, 10));
  await import(${JSON.stringify(pathToFileURL(MCP_SERVER))});`;

/** Two coders, `a` and `b`, that need a server which does not answer until `release`. */
async function waitingForServer({ inProject = false } = {}) {
  const dir = scratch({ 'server.mjs': SLOW, starts: '' });
  const ref = { command: process.execPath, args: [path.join(dir, 'server.mjs')] };
  const config = JSON.stringify({ servers: { ref } });
  const steps = [call('ref__echo', { message: 'hi' }), ({ results }) => results[0].output];
  const runtime = await startRuntime(
    {
      decide: [plan({ id: 'a', bundle: 'coder' }, { id: 'b', bundle: 'coder' })],
      agents: { a: steps, b: steps },
      synthesize: ['Done.'],
    },
    {
      ...(inProject ? { files: { '.vscode/mcp.json': config } } : { home: scratch({ 'mcp.json': config }) }),
      env: { PLNT_ALLOW_MCP: '1' },
      service: { canAsk: true },
    },
  );
  await runtime.call('update_install', { slug: 'coder', servers: ['ref'] });
  const run = await runtime.send('go');
  if (inProject) await answer(runtime, run, 0, 'allow');
  await until(() => read(dir, 'starts'));
  return { runtime, run, dir, release: () => put(dir, { go: '' }) };
}

async function stop(runtime, run, agent_id) {
  await runtime.call('kill', { session_id: run.session_id, agent_id });
  assert.equal((await until(() => run.of('agent_finished', agent_id)[0])).outcome, 'killed');
}

describe('stopping one agent while its tools start', () => {
  afterEach(closeAll);

  for (const [stopped, other, inProject] of [
    ['a', 'b', false],
    ['b', 'a', false],
    ['a', 'b', true],
  ]) {
    const whose = inProject ? "a project's server, allowed once," : 'the server';
    it(`ends ${stopped} at once, and ${whose} goes on starting for ${other}`, async () => {
      const { runtime, run, dir, release } = await waitingForServer({ inProject });
      await stop(runtime, run, stopped);
      release();
      const { events } = await run.done;
      assert.equal(run.of('agent_finished', other)[0].answer, 'Echo: hi');
      assert.equal(read(dir, 'starts'), 'x');
      assert.equal(run.of('approval_requested').length, inProject ? 1 : 0);
      assert.equal(events.findLast(({ agent_id }) => agent_id === stopped).kind, 'agent_finished');
      assert.equal(run.of('tool_result').length, run.of('tool_call').length);
    });
  }

  it('ends the run and the server when no agent is left', async () => {
    const { runtime, run, dir } = await waitingForServer();
    await stop(runtime, run, 'a');
    await stop(runtime, run, 'b');
    await run.done;
    assert.equal(isRunning(dir), false);
  });

  it("ends one that waits for another's approval", async () => {
    const ref = { command: process.execPath, args: ['-e', ''] };
    const runtime = await startRuntime(
      {
        decide: [plan({ id: 'a', bundle: 'coder' }, { id: 'b', bundle: 'coder' })],
        agents: { a: ['A.'] },
        synthesize: ['Done.'],
      },
      { files: { '.vscode/mcp.json': JSON.stringify({ servers: { ref } }) }, service: { canAsk: true } },
    );
    await runtime.call('update_install', { slug: 'coder', servers: ['ref'] });
    const run = await runtime.send('go');
    await until(() => run.of('approval_requested', 'a').length);
    await stop(runtime, run, 'b');
    await answer(runtime, run, 0, 'deny');
    assert.equal((await run.done).turn.agents[0].answer, 'A.');
  });

  it("ends one whose bundle's own tools hang as they load", async () => {
    const runtime = await startRuntime({}, { env: { PLNT_ALLOW_UNSANDBOXED: '1' } });
    const files = {
      'tools/slow.js': "import { tool } from 'plnt';\nfor (;;);\nexport const slow = tool({});\n",
    };
    const run = await runtime.send('go', await withBundle(runtime, { runtime: 'tools = ["slow"]', files }));
    const host = path.join(await builtRoot(), 'dist', 'tool-host.cjs');
    await until(() => isRunning(host));
    await runtime.call('kill', { session_id: run.session_id, agent_id: 'helper' });
    await until(() => run.of('run_finished').length);
    const { turn } = await run.done;
    assert.deepEqual([turn.outcome, turn.error], ['killed', 'The user stopped this agent.']);
  });
});
