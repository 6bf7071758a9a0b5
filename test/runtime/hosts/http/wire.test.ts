import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { promisify } from 'node:util';
import { createAtOnceLimit } from '../../../../src/runtime/hosts/http/at-once.ts';
import { ROUTES } from '../../../../src/runtime/protocol/routes.ts';
import { call, gate } from '../../../support/model-server.ts';
import { skip } from '../../../support/needs.ts';
import { closeAll, plan, plnt } from '../../../support/runtime.ts';
import { put, read, scratch, until } from '../../../support/scratch.ts';
import { ADMIN_TOKEN, startServer } from '../../../support/server.ts';

const coder = { bundle: 'coder' };
const stall = () => ({ text: 'Hm', stall: true });

describe('the HTTP API', () => {
  afterEach(closeAll);

  it('names a broken bundle of the public catalog, but not where the server keeps it', async () => {
    const shelf = scratch({ 'broken/skill.toml': '[meta' });
    const server = await startServer({}, { env: { PLNT_BUNDLE_PATH: shelf } });
    const { json, text } = await server.request('GET', '/v1/bundles');
    assert.match(json.errors[0].error, /^broken.skill\.toml/);
    assert.ok(!text.includes(shelf), text);
  });

  it("does what the docs' commands say", async function () {
    if (process.platform === 'win32') skip(this, 'the commands are for a POSIX shell');
    const page = fs.readFileSync(new URL('../../../../docs/server.md', import.meta.url), 'utf8');
    const commands = /## A first session[^]*?```sh\n([^]*?)```/.exec(page)[1];
    const replies = [call('write_file', { path: 'health.py', content: 'OK = True\n' }), 'Added it.'];
    const server = await startServer({
      decide: [plan({ id: 'coder', ...coder })],
      agents: { coder: replies },
    });
    put(server.env.HOME, { 'src/api/main.py': '' });
    const env = { ...server.env, PLNT_ADMIN_TOKEN: ADMIN_TOKEN };
    const script = commands.replace('http://127.0.0.1:8787', server.url);
    const { stdout } = await promisify(execFile)('sh', ['-ec', script], { env });
    assert.match(
      stdout,
      /"run_id"[^]*id: 1\nevent: user_message\n[^]*event: run_finished\n[^]*"reply":\{"text":"Added it\."[^]*\+OK = True/,
    );
    assert.equal(read(server.env.HOME, 'src/api/health.py'), 'OK = True\n');
    assert.match(
      (await plnt(server, ['usage', '--tenant', 'acme', '--since', '1h'])).stdout,
      /coder +claude-sonnet-5-6 +2 [^]*total +3 /,
    );
  });

  it('resumes a stream from Last-Event-ID, which outranks `after`', async () => {
    const server = await startServer({ agents: { coder: ['Done.'] } });
    const acme = await server.tenant('acme');
    const { session_id, events } = await acme.ask('go', coder);
    const url = `/v1/tenants/acme/sessions/${session_id}/stream?until_idle=1&after=1`;
    const idsFrom = async (headers) =>
      (await server.request('GET', url, { token: acme.key, headers })).text
        .match(/(?<=^id: )\d+/gm)
        .map(Number);
    const all = events.flatMap(({ seq }) => seq ?? []);
    assert.deepEqual(
      [await idsFrom({}), await idsFrom({ 'last-event-id': '4' })],
      [all.slice(1), all.slice(4)],
    );
    for (const [after, id] of [
      ['-1', '4'],
      ['1', 'x'],
    ]) {
      const options = { token: acme.key, headers: { 'last-event-id': id } };
      assert.equal((await server.request('GET', url.replace(/1$/, after), options)).status, 422);
    }
  });

  it('ends a stream with the run, even one that was asked to start beyond the log', async () => {
    const end = gate();
    const server = await startServer(() => ({ text: 'Done.', hold: end.hold }));
    const acme = await server.tenant('acme');
    const run = await acme.send('go', coder);
    await until(() => run.of('text_delta').length);
    const response = await fetch(
      `${server.url}/v1/tenants/acme/sessions/${run.session_id}/stream?until_idle=1&after=9999`,
      { headers: { authorization: `Bearer ${acme.key}` } },
    );
    end.release();
    assert.doesNotMatch(await response.text(), /^id: /m);
  });

  it('answers 409 when there is no model, and does not start with a bad one', async () => {
    const server = await startServer(
      {},
      { env: { ANTHROPIC_API_KEY: '', PLNT_ALLOW_PRIVATE_ADDRESSES: '1' } },
    );
    const acme = await server.tenant('acme');
    await assert.rejects(acme.session(), { code: 'conflict', message: /No model/ });
    await acme.call('set_model', { provider: 'anthropic', api_key_secret: 'KEY' });
    await assert.rejects(acme.session(), { code: 'conflict', message: /The secret KEY/ });
    const bad = await plnt(server, ['serve', '--port', '0'], { env: { PLNT_MODEL_PROVIDER: 'olama' } });
    assert.notEqual(bad.code, 0);
    assert.match(bad.stderr, /PLNT_MODEL_PROVIDER cannot be "olama"/);
  });

  it('names what is wrong with a request', async () => {
    const server = await startServer({});
    const { key: token } = await server.tenant('acme');
    const cases = [
      ['POST', 'sessions', '{"workspace":', 422, /not JSON/],
      ['POST', 'sessions', '[]', 422, /must be a JSON object/],
      ['POST', 'sessions', { workspce: '.' }, 422, /workspce: there is no such field/],
      ['POST', 'sessions', { workspace: 'a\0b' }, 422, /workspace: /],
      ['POST', 'sessions', { user_id: 'x'.repeat(2 << 20) }, 413, /larger than 1 MB/],
      ['POST', 'installs', { bundle: '../coder' }, 422, /bundle: /],
      ['GET', 'sessions?limit=many', undefined, 422, /limit: /],
      ['GET', 'sessions?limit=0x10', undefined, 422, /limit: /],
      ['GET', 'sessions?limit=1&limit=x', undefined, 422, /limit: it is given more than once/],
      ['PUT', 'sessions', undefined, 405, /takes POST, GET/],
      ['GET', 'nothing', undefined, 404, /no such route/],
    ];
    for (const [method, route, body, status, detail] of cases) {
      const response = await server.request(method, `/v1/tenants/acme/${route}`, { token, body });
      assert.equal(response.status, status, `${method} ${route}`);
      assert.match(response.json.detail, detail);
    }
    assert.equal(
      (await server.request('POST', '/v1/tenants/acme/sessions', { token, body: '\ufeff{}\r\n' })).status,
      201,
    );
  });

  it('fails on no awkward input', async () => {
    const edit = call('write_file', { path: 'b.txt', content: 'b' });
    const server = await startServer({
      agents: { coder: ({ results }) => (results.length ? 'Done.' : edit) },
    });
    const acme = await server.tenant('acme');
    const session = `sessions/${(await acme.ask('go', coder)).session_id}`;
    const deep = `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
    const requests = [
      ['POST', 'installs', `{"bundle": "coder", "config": ${deep}}`],
      ['PATCH', 'installs/coder', `{"config": ${deep}}`],
      ['GET', 'sessions/%E0%A4%A'],
      ['GET', `sessions?limit=${Number.MAX_SAFE_INTEGER}&query=%00`],
      ['GET', 'usage?since=-1e308'],
      ['GET', `usage/over-time?since=1e308&seconds=${Number.MAX_SAFE_INTEGER}`],
      ['GET', `${session}/events?after=${Number.MAX_SAFE_INTEGER}`],
      ...['__proto__', 'constructor'].flatMap((name) => [
        ['DELETE', `secrets/${name}`],
        ['PUT', `secrets/${name}`, { value: '\ud800' }],
        ['PUT', 'model', { provider: 'anthropic', model: name }],
        ['POST', 'sessions', { bundle: name }],
      ]),
      ...['\0', 'a\ud800', 'x'.repeat(4000), '../..', 'a.txt/b', 'demo:', 'http://', '\\'].flatMap((text) => [
        ['POST', 'sessions', { workspace: text, user_id: text.slice(0, 9) }],
        ['POST', 'sessions', { bundle: text }],
        ['PATCH', '', { workspace_roots: [server.folder, text] }],
        ['PATCH', session, { title: text }],
        ['PUT', 'model', { provider: 'openai', base_url: text, api_key_secret: text }],
        ['GET', `sessions?workspace=/${encodeURIComponent(text.toWellFormed())}`],
        ['GET', `${session}/sides?path=${encodeURIComponent(text.toWellFormed())}`],
        ['POST', `${session}/reject`, { paths: [text], dry_run: true }],
        ['POST', `${session}/apply`, { paths: [text] }],
      ]),
      ['GET', 'secrets'],
    ];
    const failed = [];
    for (const token of [acme.key, ADMIN_TOKEN]) {
      for (const [method, route, body] of requests) {
        const { status } = await server.request(method, `/v1/tenants/acme${route && '/'}${route}`, {
          token,
          body,
        });
        if (status >= 500)
          failed.push(`${method} ${route.slice(0, 60)} ${JSON.stringify(body)?.slice(0, 60)}`);
      }
    }
    assert.deepEqual(failed, [], `${failed.join('\n')}\n${server.cli.seen.stderr.slice(0, 3000)}`);
  });

  it('refuses a body that is too large while it is still being sent', async () => {
    const server = await startServer({});
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const request = http.request(`${server.url}/v1/tenants`, { method: 'POST', headers });
    request.on('error', () => {}).write(' '.repeat((1 << 20) + 1));
    assert.equal((await once(request, 'response'))[0].statusCode, 413);
    request.destroy();
  });

  it('ends an open stream whose key has been replaced, before it tells anything more', async () => {
    const server = await startServer({ agents: { coder: ['Done.'] } });
    const acme = await server.tenant('acme');
    const session_id = await acme.session(coder);
    const response = await fetch(`${server.url}/v1/tenants/acme/sessions/${session_id}/stream`, {
      headers: { authorization: `Bearer ${acme.key}` },
    });
    await acme.admin('replace_key', {});
    await acme.admin('send_message', { session_id, text: 'go' });
    assert.match(await response.text(), /^event: error\ndata: .*"code":"unauthorized".*\n\n$/);
  });

  it('refuses more runs than a tenant or the server may have, and stores nothing of them', async () => {
    const server = await startServer(stall, { env: { PLNT_MAX_TENANT_RUNS: '2', PLNT_MAX_RUNS: '3' } });
    const [acme, other] = [await server.tenant('acme'), await server.tenant('other')];
    const first = await acme.send('go', coder);
    await acme.send('go', coder);
    const session_id = await acme.session(coder);
    await assert.rejects(acme.send('go', { session_id }), { code: 'limit', hint: /PLNT_MAX_TENANT_RUNS/ });
    await other.send('go', coder);
    await assert.rejects(other.send('go', coder), { code: 'limit', hint: /PLNT_MAX_RUNS/ });
    assert.deepEqual(await acme.call('events', { session_id }), { events: [] });
    await acme.call('kill', { session_id: first.session_id });
    await first.done;
    await acme.send('go', { session_id });
  });

  it('refuses a fifth health check of a tenant, until one has ended', async () => {
    const server = await startServer(stall);
    const [acme, other] = [await server.tenant('acme'), await server.tenant('other')];
    const leaving = Array.from({ length: 4 }, () => new AbortController());
    for (const { signal } of leaving) acme.call('model_health', {}, { signal }).catch(() => {});
    await until(() => server.model.requests.length === 4);
    const quick = ({ call }) => call('model_health', { quick: true });
    await assert.rejects(quick(acme), { code: 'limit', message: /At most 4 health checks/ });
    assert.ok((await quick(other)).ok);
    leaving[0].abort();
    await until(() => quick(acme).catch(() => false));
  });

  it('counts checks and health checks apart, and frees the place of one that fails', async () => {
    const atOnce = createAtOnceLimit();
    const [check, health] = ['check', 'model_health'].map((name) => ROUTES.find((one) => one.name === name));
    const { hold, release } = gate();
    const fail = () => hold.then(() => assert.fail('The tests failed.'));
    const open = Promise.allSettled([1, 2, 3, 4].map(() => atOnce(check, 'acme', fail)));
    const start = (route) => atOnce(route, 'acme', async () => 'started');
    await assert.rejects(start(check), { code: 'limit', message: /At most 4 checks/ });
    assert.equal(await start(health), 'started');
    release();
    await open;
    assert.equal(await start(check), 'started');
  });

  it('waits for no silent model or git server to delete a tenant or to shut down', async function () {
    if (process.platform === 'win32') skip(this, 'Windows has no SIGTERM');
    let clones = 0;
    const silent = http.createServer(() => clones++);
    await once(silent.listen(0, '127.0.0.1').unref(), 'listening');
    const workspace = `http://127.0.0.1:${silent.address().port}/repo`;
    const env = { PLNT_WORKSPACE_GIT: '1', PLNT_ALLOW_PRIVATE_ADDRESSES: '1' };
    const server = await startServer(stall, { env });
    const tenants = [await server.tenant('acme'), await server.tenant('other')];
    const [first, second] = tenants.map(({ call }) =>
      Promise.allSettled([call('model_health', {}), call('create_session', { workspace })]),
    );
    await until(() => server.model.requests.length === 2 && clones === 2);
    await tenants[0].admin('delete_tenant', {});
    server.cli.child.kill('SIGTERM');
    assert.equal((await server.cli.done).code, 0);
    silent.close();
    for (const { reason } of [...(await first), ...(await second)])
      assert.match(reason.message, /was stopped/);
  });

  it('drops a reader that falls behind, without holding up the run', async () => {
    const begin = gate();
    let step = 0;
    const chatter = async () => (
      await begin.hold,
      ++step <= 30
        ? {
            thinking: 'x'.repeat(300_000),
            ...call('read_file', { path: `n${step}` }),
            usage: { input: 1, output: 1 },
          }
        : 'Done.'
    );
    const server = await startServer(chatter, {
      server: { wire: 'chat' },
      env: { PLNT_MODEL_NUM_CTX: '99000000' },
    });
    const acme = await server.tenant('acme');
    const session_id = await acme.session(coder);
    await acme.call('send_message', { session_id, text: 'go' });
    const request = http.get(`${server.url}/v1/tenants/acme/sessions/${session_id}/stream`, {
      headers: { authorization: `Bearer ${acme.key}` },
    });
    const [response] = await once(request, 'response');
    begin.release();
    await until(async () => !(await acme.call('get_session', { session_id })).running);
    const text = Buffer.concat(await response.toArray()).toString();
    assert.match(text.slice(-300), /event: error\ndata: .*read too slowly/);
    assert.equal((await acme.call('transcript', { session_id })).turns[0].outcome, 'ok');
  });

  it('ends runs properly when it is shut down, and their streams tell of it', async function () {
    if (process.platform === 'win32') skip(this, 'Windows has no SIGTERM');
    const server = await startServer(stall);
    const run = await (await server.tenant('acme')).send('go', coder);
    await until(() => run.of('text_delta').length);
    server.cli.child.kill('SIGTERM');
    assert.equal((await server.cli.done).code, 0);
    await until(() => run.of('run_finished').length);
    assert.deepEqual(
      [run.of('run_error')[0].error, run.of('run_finished')[0].outcome],
      ['plnt was shut down.', 'killed'],
    );
  });

  it('deletes a tenant that is in the middle of a run', async () => {
    const server = await startServer(stall);
    const acme = await server.tenant('acme');
    const run = await acme.send('go', coder);
    await until(() => run.of('text_delta').length);
    await acme.admin('delete_tenant', {});
    await server.model.requests[0].closed;
    assert.deepEqual(fs.readdirSync(`${server.home}/tenants`), []);
  });

  it('describes each route that it serves, and says when its port is taken', async () => {
    const server = await startServer({});
    const { paths } = (await server.request('GET', '/openapi.json')).json;
    const described = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.slice(3)}`),
    );
    assert.deepEqual(
      described.sort(),
      ROUTES.map(({ route }) => route)
        .filter((route) => !route.includes('playground'))
        .sort(),
    );
    assert.deepEqual(
      paths['/v1/tenants/{t}/sessions/{session_id}/messages'].post.requestBody.content['application/json']
        .schema.required,
      ['text'],
    );
    const [, name] = paths['/v1/tenants/{t}/secrets/{name}'].put.parameters;
    assert.doesNotMatch('not a name', new RegExp(name.schema.pattern));
    assert.doesNotMatch(JSON.stringify(paths), /\\0/);
    for (const url of ['/v1/playground', '/playground', '/assets/cli-main.js'])
      assert.equal((await server.request('GET', url)).status, 404);
    const second = await plnt(server, ['serve', '--port', new URL(server.url).port]);
    assert.deepEqual([second.code, /Cannot listen/.test(second.stderr)], [1, true]);
  });
});
