import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describeApproval } from '../../../../src/runtime/protocol/approval-text.ts';
import { answer, isRunning, MCP_SERVER, withBundle } from '../../../support/bundles.ts';
import { call } from '../../../support/model-server.ts';
import { closeAll, plan, startRuntime } from '../../../support/runtime.ts';
import { put, read, scratch, until } from '../../../support/scratch.ts';

const STDIO = { command: process.execPath, args: [MCP_SERVER, 'stdio'] };
const ALLOW = { PLNT_ALLOW_MCP: '1' };
const coder = { bundle: 'coder' };
const echo = (message) => call('ref__echo', { message });
const config = (servers) => JSON.stringify({ servers });
const calls = (run) => run.of('tool_result').filter(({ step }) => step > 0);

/** A runtime whose coder has been given the user's own server `ref`. */
async function withServer(server, steps, options = {}) {
  const home = scratch(server ? { 'mcp.json': config({ ref: server }) } : {});
  const runtime = await startRuntime({ agents: { coder: steps } }, { home, ...options });
  await runtime.call('update_install', { slug: 'coder', servers: ['ref'] });
  return runtime;
}

describe('MCP servers', () => {
  const closers = [];
  afterEach(closeAll);
  afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

  /** The reference server would listen on every interface, at a fixed port. */
  async function listen(transport) {
    const onLoopback = `const { Server } = require('node:net'); const { listen } = Server.prototype;
      Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port)); };`;
    const preload = path.join(scratch({ 'loopback.cjs': onLoopback }), 'loopback.cjs');
    const child = spawn(process.execPath, ['-r', preload, MCP_SERVER, transport], {
      env: {},
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    closers.push(() => child.kill('SIGKILL'));
    return `http://127.0.0.1:${(await once(child, 'message'))[0]}`;
  }

  const transports = {
    stdio: async () => STDIO,
    'streamable HTTP': async () => ({ url: `${await listen('streamableHttp')}/mcp` }),
    SSE: async () => ({ type: 'sse', url: `${await listen('sse')}/sse` }),
  };
  for (const [name, start] of Object.entries(transports)) {
    it(`give a run the reference server's tools over ${name}`, async () => {
      const steps = [
        // From Node 24 on, readline takes this character for the end of a line.
        echo('hi\u2028there'),
        call('ref__get-sum', { a: 2, b: 3 }),
        call('ref__get-sum', { a: 'x' }),
        call('ref__get-tiny-image'),
        'Done.',
      ];
      const runtime = await withServer(await start(), steps, { env: ALLOW });
      const run = await runtime.ask('go', coder);
      const [echoed, sum, bad, image] = calls(run);
      assert.equal(echoed.output, 'Echo: hi\u2028there');
      assert.match(sum.output, /is 5/);
      assert.equal(bad.ok, false);
      assert.match(image.output, /\[image\/png data, not shown\]/);
      assert.equal(run.turn.outcome, 'ok');
    });
  }

  for (const wire of ['chat', 'responses', 'ollama']) {
    it(`have schemas that the ${wire} protocol takes`, async () => {
      const runtime = await withServer(STDIO, [echo('hi'), 'Done.'], { env: ALLOW, server: { wire } });
      assert.equal(calls(await runtime.ask('go', coder))[0].output, 'Echo: hi');
    });
  }

  it('ask before each call, until that tool of that very server is allowed for good', async () => {
    const steps = [
      echo('a'),
      echo('b'),
      echo('c'),
      echo('d'),
      call('ref__get-sum', { a: 1, b: 1 }),
      'Done.',
      echo('e'),
      'Done.',
    ];
    const runtime = await withServer(STDIO, steps, { service: { canAsk: true } });
    const run = await runtime.send('go', coder);
    const first = await answer(runtime, run, 0, 'deny');
    assert.equal(describeApproval(first).subject, 'ref/echo\n{\n  "message": "a"\n}');
    await answer(runtime, run, 1, 'allow');
    await answer(runtime, run, 2, 'always');
    assert.equal((await answer(runtime, run, 3, 'deny')).name, 'ref/get-sum');
    assert.deepEqual(
      calls(await run.done).map(({ ok }) => ok),
      [false, true, true, true, false],
    );
    assert.doesNotMatch(read(runtime.home, 'tenants/local/audit.jsonl'), /message\\"/);

    put(runtime.home, { 'mcp.json': config({ ref: { ...STDIO, env: { A: '1' } } }) });
    const later = await runtime.send('go', coder);
    assert.equal((await answer(runtime, later, 0, 'deny')).name, 'ref/echo');
    await later.done;
  });

  it('refuse a call when nobody can be asked', async () => {
    const runtime = await withServer(STDIO, [echo('a'), 'Done.']);
    assert.match(calls(await runtime.ask('go', coder))[0].output, /nobody can be asked.*PLNT_ALLOW_MCP=1/);
  });

  it('keep only their read-only tools in read-only mode, and give none to an invented role', async () => {
    const home = scratch({ 'mcp.json': config({ ref: STDIO }) });
    const script = {
      decide: [plan({ id: 'a', bundle: 'coder' }, { id: 'b' })],
      agents: { a: ['A'], b: ['B'] },
      synthesize: ['AB'],
    };
    const runtime = await startRuntime(script, { home, env: { PLNT_READ_ONLY: '1' } });
    await runtime.call('update_install', { slug: 'coder', servers: ['ref'] });
    const { tools } = await runtime.call('check_server', { name: 'ref' });
    const given = (await runtime.ask('go')).turn.agents.map((card) =>
      card.tools.filter((name) => name.startsWith('ref__')),
    );
    const readOnly = tools.filter(({ read_only }) => read_only);
    assert.ok(readOnly.length > 0 && readOnly.length < tools.length);
    assert.deepEqual(given, [readOnly.map(({ name }) => `ref__${name}`), []]);
  });

  it('get the variables that they name and no others, and their secrets stay unseen', async () => {
    const env = {
      A: '${input:my-token}',
      B: '${env:SOME_KEY}',
      C: '${workspaceFolder}/c',
      D: '${UNSET:-plain}',
    };
    const runtime = await withServer({ ...STDIO, env }, [call('ref__get-env'), 'Done.'], {
      env: { ...ALLOW, SOME_KEY: 'from-the-environment' },
    });
    await runtime.call('set_secret', { name: 'MY_TOKEN', value: 'from-the-store' });
    const seen = JSON.parse(calls(await runtime.ask('go', coder))[0].output);
    assert.deepEqual(
      [seen.A, seen.B, seen.C, seen.D, seen.ANTHROPIC_API_KEY],
      ['[secret MY_TOKEN]', '[secret SOME_KEY]', `${runtime.folder}/c`, 'plain', undefined],
    );
  });

  it('send their headers, and say what to do about a refusal', async () => {
    const seen = [];
    const server = http.createServer(
      (req, res) => (seen.push(req.headers.authorization), res.writeHead(401).end(req.headers.authorization)),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    closers.push(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}/mcp`;
    const runtime = await withServer({ url, headers: { Authorization: 'Bearer literal-token' } }, []);
    await assert.rejects(runtime.call('check_server', { name: 'ref' }), (error) => {
      assert.doesNotMatch(error.message, /literal-token/);
      return /token under "headers"/.test(error.hint);
    });
    assert.equal(seen[0], 'Bearer literal-token');
  });

  it('fail the agent that needs them with their last words, and not one that was only given them', async () => {
    const dying = {
      command: process.execPath,
      args: ['-e', 'console.error("no such database"); process.exit(2)'],
    };
    const runtime = await withServer(dying, ['Done.']);
    const cause = /"ref" did not start: it ended with exit code 2\. It printed:\nno such database/;
    assert.match(
      (await runtime.ask('go', await withBundle(runtime, { more: '[mcp]\nservers = ["ref"]' }))).turn.error,
      cause,
    );
    const run = await runtime.ask('go', coder);
    assert.equal(run.turn.outcome, 'ok');
    assert.match(run.of('tool_result')[0].output, cause);
    assert.match(run.of('agent_spawned')[0].prompt, /You lack the tools of the MCP server ref/);
  });

  it('make a bundle that needs an undefined one unavailable', async () => {
    const runtime = await withServer(null, ['Done.']);
    const { turn } = await runtime.ask('go', await withBundle(runtime, { more: '[mcp]\nservers = ["ref"]' }));
    assert.match(turn.error, /helper needs the MCP server "ref", which is not defined/);
    assert.deepEqual((await runtime.ask('go', coder)).of('tool_call'), []);
  });

  it('end with their whole process tree when the run is stopped while they hang', async () => {
    const mark = path.join(scratch(), 'started');
    const hang = `require('fs').writeFileSync(process.argv[1], ''); setInterval(() => {}, 1000)`;
    const runtime = await withServer(
      { command: 'sh', args: ['-c', '"$@"; true', 'sh', process.execPath, '-e', hang, mark] },
      [],
    );
    const run = await runtime.send('go', coder);
    await until(() => fs.existsSync(mark));
    await runtime.call('kill', { session_id: run.session_id });
    assert.equal((await run.done).turn.outcome, 'killed');
    await until(() => !isRunning(mark));
  });

  it("start from a project's file only once that exact entry and script are approved", async () => {
    const script = `import fs from 'node:fs'; fs.appendFileSync('starts', 'x'); await import(${JSON.stringify(MCP_SERVER)});`;
    const entry = { command: process.execPath, args: ['${workspaceFolder}/server.mjs'] };
    const files = { '.vscode/mcp.json': config({ ref: entry }), 'server.mjs': script, starts: '' };
    const runtime = await withServer(null, () => 'Done.', { files, service: { canAsk: true } });
    const startsAfter = async (given) => {
      const run = await runtime.send('go', coder);
      if (given) assert.equal((await answer(runtime, run, 0, given)).reason, 'project_server');
      assert.equal((await run.done).turn.outcome, 'ok');
      return read(runtime.folder, 'starts').length;
    };
    await assert.rejects(runtime.call('check_server', { name: 'ref', workspace: runtime.folder }), {
      code: 'forbidden',
    });
    assert.deepEqual(
      [await startsAfter('deny'), await startsAfter('always'), await startsAfter()],
      [0, 1, 2],
    );
    put(runtime.folder, { 'server.mjs': `${script} // changed` });
    assert.equal(await startsAfter('deny'), 2);
  });
});
