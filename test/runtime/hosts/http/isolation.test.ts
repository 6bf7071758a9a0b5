import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { ROUTES } from '../../../../src/runtime/protocol/routes.ts';
import { bundleFolder, needSandbox } from '../../../support/bundles.ts';
import { call, gate, startModelServer } from '../../../support/model-server.ts';
import { skip } from '../../../support/needs.ts';
import { closeAll } from '../../../support/runtime.ts';
import { put, scratch } from '../../../support/scratch.ts';
import { startServer } from '../../../support/server.ts';

const coder = { bundle: 'coder' };
const refused = { code: 'invalid', message: /not among those that/, hint: /plnt tenants update \w+ --root/ };
const gitIn = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', ...args], {
    cwd,
    env: { PATH: process.env.PATH },
  });

function repository(files) {
  const dir = scratch(files);
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'the first commit'],
  ])
    gitIn(dir, ...args);
  return dir;
}

describe('tenants', () => {
  afterEach(closeAll);

  it("find nothing of one another's sessions, secrets or usage", async () => {
    const server = await startServer({ agents: { coder: ['Done.'] } });
    const [acme, other] = [await server.tenant('acme'), await server.tenant('other')];
    await acme.call('set_secret', { name: 'KEY', value: 'hush' });
    const { session_id } = await acme.ask('go', coder);
    const input = {
      session_id,
      text: 'x',
      title: 'x',
      path: 'a.txt',
      agent_id: 'coder',
      run_id: 'x',
      agents: [{ id: 'a', intent: 'x' }],
    };
    for (const { name, input: schema } of ROUTES.filter((route) =>
      route.path.startsWith('/tenants/{t}/sessions/'),
    )) {
      await assert.rejects(
        other.admin(name, schema.parse(input)),
        { code: 'not_found', message: /no session/ },
        name,
      );
    }
    const seen = await Promise.all(
      ['list_sessions', 'list_secrets', 'usage', 'audit'].map((name) => other.call(name, {})),
    );
    assert.doesNotMatch(JSON.stringify(seen), new RegExp(`${session_id}|KEY`));
    assert.equal(seen[2].model_calls, 0);
  });

  it('may name only folders under their roots, by no path or link, and a refusal leaves nothing behind', async () => {
    const top = scratch({ 'mine/app/a.txt': '', 'mine2/a.txt': '', 'theirs/a.txt': '' });
    fs.symlinkSync(path.join(top, 'theirs'), path.join(top, 'mine', 'link'), 'junction');
    const server = await startServer({});
    const acme = await server.tenant('acme', { roots: [path.join(top, 'mine')] });
    await server.tenant('other', { installs: [] });
    for (const name of [
      '',
      'mine2',
      'theirs',
      'mine/../theirs',
      'mine/link',
      'mine/link/missing',
      'missing',
      'theirs/a.txt/x',
    ])
      await assert.rejects(acme.session({ workspace: `${top}/${name}` }), refused, name);
    for (const workspace of [server.home, '~', '.'])
      await assert.rejects(acme.session({ workspace }), refused, workspace);
    assert.deepEqual(await acme.call('list_sessions', {}), { sessions: [] });
    assert.ok(await acme.session({ workspace: path.join(top, 'mine/app') }));
  });

  it('lose the use of a folder when its root is taken away, and keep one that the admin named', async () => {
    const server = await startServer({ agents: { coder: () => 'Done.' } }, { folder: scratch() });
    const acme = await server.tenant('acme', { roots: [scratch()] });
    const { session_id } = await acme.ask('go', coder);
    const given = await acme.admin('create_session', { ...coder, workspace: scratch() });
    await acme.admin('update_tenant', { workspace_roots: [] });
    await assert.rejects(acme.call('send_message', { session_id, text: 'more' }), refused);
    await assert.rejects(acme.call('changes', { session_id }), refused);
    assert.equal((await acme.call('transcript', { session_id })).turns.length, 1);
    assert.equal((await acme.ask('go', given)).turn.outcome, 'ok');
  });

  it('get the working folder and the home, less its hidden folders, only while alone and reached directly', async () => {
    const server = await startServer({});
    put(server.env.HOME, { 'src/api/a.txt': '', '.config/tool/a.txt': '' });
    const acme = await server.tenant('acme', { roots: [] });
    for (const workspace of ['~/src/api', '.']) assert.ok(await acme.session({ workspace }));
    for (const workspace of ['~', '~/.config/tool', '~/..', scratch()])
      await assert.rejects(acme.session({ workspace }), refused, workspace);
    const proxied = {
      token: acme.key,
      body: { workspace: '~/src/api' },
      headers: { 'x-forwarded-for': '192.0.2.1' },
    };
    assert.equal((await server.request('POST', '/v1/tenants/acme/sessions', proxied)).status, 422);
    await server.tenant('second', { installs: [] });
    await assert.rejects(acme.session({ workspace: '~/src/api' }), refused);
  });

  it("reach neither PLNT_HOME, another's folder nor history from above their root, by tool or command", async function () {
    const top = repository({ 'mine/a.txt': 'mine\n', 'theirs/b.txt': 'their words\n' });
    const [mine, theirs, home] = ['mine', 'theirs', 'mine/data'].map((name) => path.join(top, name));
    fs.symlinkSync(theirs, path.join(mine, 'link'), 'junction');
    const secrets = path.join(home, 'tenants/other/secrets.json');
    const shell = (line) => ({ name: 'execute', args: { argv: ['sh', '-c', line] } });
    const calls = [
      shell('cat a.txt'),
      ...['link/b.txt', `${theirs}/b.txt`, 'data/tenants/other/secrets.json'].map((file) => ({
        name: 'read_file',
        args: { path: file },
      })),
      { name: 'search', args: { pattern: 'their w[o]rds' } },
      shell(
        `cat link/b.txt ${theirs}/b.txt ${secrets} data/tenants/other/secrets.json; git show HEAD:theirs/b.txt; env`,
      ),
    ];
    const server = await startServer({ agents: { coder: [{ calls }, 'Done.'] } }, { home });
    const acme = await server.tenant('acme', { roots: [mine] });
    await (
      await server.tenant('other', { roots: [theirs] })
    ).call('set_secret', { name: 'KEY', value: 'their words' });
    const [own, ...rest] = (await acme.ask('go', coder)).of('tool_result');
    if (/no working sandbox/.test(own.output)) skip(this, 'there is no sandbox');
    assert.match(own.output, /mine/);
    assert.doesNotMatch(JSON.stringify(rest), new RegExp(`their words|${server.model.key}|test-admin-token`));
  });

  it('keep their copies apart when there are more of them than threads', async () => {
    const ids = Array.from({ length: 9 }, (_, index) => `t${index}`);
    const everyone = gate();
    let ready = 0;
    const append = call('execute', {
      argv: [process.execPath, '-e', "fs.appendFileSync('a.txt', 'more\\n')"],
    });
    const replies = async ({ body, results }) => {
      if (!results.length) return append;
      if (body.messages.length > 3) return 'Done.';
      if (++ready === ids.length) everyone.release();
      await everyone.hold;
      return append;
    };
    const server = await startServer(replies, { env: { PLNT_ALLOW_UNSANDBOXED: '1' } });
    const results = ids.map(async (id) => {
      const tenant = await server.tenant(id, { roots: [scratch({ 'a.txt': `${id}\n` })] });
      const { session_id } = await tenant.ask('go', coder);
      return (await tenant.call('sides', { session_id, path: 'a.txt' })).after;
    });
    assert.deepEqual(
      await Promise.all(results),
      ids.map((id) => `${id}\nmore\nmore\n`),
    );
  });

  it('get history when the repository is their own', async function () {
    const server = await startServer({
      agents: { coder: [call('execute', { argv: ['git', 'log', '--oneline'] }), 'Done.'] },
    });
    const top = repository({ 'part/a.txt': '' });
    const acme = await server.tenant('acme', { roots: [top] });
    const [{ output }] = (await acme.ask('go', { ...coder, workspace: path.join(top, 'part') })).of(
      'tool_result',
    );
    if (/no working sandbox/.test(output)) skip(this, 'there is no sandbox');
    assert.match(output, /the first commit/);
  });

  const whereNoSandbox = process.platform === 'darwin' ? it.skip : it;
  whereNoSandbox('run no command or check with no sandbox, unless the operator opts in', async () => {
    async function attempt(env) {
      const script = {
        agents: { coder: [call('execute', { argv: [process.execPath, '-p', '6 * 7'] }), 'Done.'] },
      };
      const acme = await (await startServer(script, { env: { PATH: scratch(), ...env } })).tenant('acme');
      const { of, session_id } = await acme.ask('go', coder);
      const check = acme.call('check', { session_id, command: `${process.execPath} -v` });
      return { output: of('tool_result')[0].output, check: await check.catch((error) => error) };
    }
    const [refused, allowed] = [await attempt({}), await attempt({ PLNT_ALLOW_UNSANDBOXED: '1' })];
    assert.match(refused.output, /nobody can be asked/);
    assert.match(refused.check.message, /nobody can be asked/);
    assert.match(allowed.output, /42/);
    assert.equal(allowed.check.outcome, 'passed');
  });

  it('start with no agent and no invented roles, so that nothing could answer', async () => {
    const acme = await (await startServer({})).tenant('acme', { installs: [] });
    await assert.rejects(acme.session(), { code: 'conflict', message: /Nothing could answer/ });
  });
});

describe("another tenant's root in a folder that sandboxes can read", () => {
  needSandbox();
  afterEach(closeAll);

  it("is hidden from commands, and from a bundle's tools with a workspace or without", async () => {
    const toolchain = scratch({ 'open.txt': 'for all', 'theirs/own.txt': 'private' });
    const files = ['open.txt', 'theirs/own.txt'].map((name) => path.join(toolchain, name));
    const peek = `import { readFileSync } from 'node:fs';
      import { tool } from 'plnt';
      import { z } from 'zod';
      const input = z.object({ file: z.string() });
      export const peek = tool({ description: 'Reads.', input, run: ({ file }) => readFileSync(file, 'utf8') });`;
    const peeks = [...files.map((file) => call('peek', { file })), 'Done.'];
    const commands = [...files.map((file) => call('execute', { argv: ['cat', file] })), 'Done.'];
    const PLNT_BUNDLE_PATH = bundleFolder({ runtime: 'tools = ["peek"]', files: { 'tools/peek.ts': peek } });
    const server = await startServer(
      { agents: { coder: commands, helper: [...peeks, ...peeks] } },
      { env: { NVM_DIR: toolchain, PLNT_BUNDLE_PATH } },
    );
    await server.tenant('globex', { roots: [path.join(toolchain, 'theirs')], installs: [] });
    const acme = await server.tenant('acme', { installs: ['coder', 'helper'] });
    for (const session of [coder, { bundle: 'helper' }, { bundle: 'helper', workspace: null }]) {
      const [open, theirs] = (await acme.ask('go', session)).of('tool_result');
      assert.match(open.output, /for all/);
      assert.match(theirs.output, /no such file/i, JSON.stringify(session));
    }
  });
});

describe("a tenant's addresses", () => {
  const closers = [];
  afterEach(async () => (await closeAll(), await Promise.all(closers.splice(0).map((close) => close()))));

  it('may not point its model at loopback unless the operator allows it', async () => {
    const server = await startServer({});
    const acme = await server.tenant('acme');
    for (const own of [
      { provider: 'anthropic', base_url: server.model.url },
      { provider: 'openai', model: 'm', base_url: server.model.url.replace('127.0.0.1', 'localhost') },
    ])
      await assert.rejects(acme.call('set_model', own), {
        code: 'invalid',
        hint: /PLNT_ALLOW_PRIVATE_ADDRESSES/,
      });
    put(path.join(server.home, 'tenants/acme'), {
      'model.json': JSON.stringify({ provider: 'anthropic', base_url: server.model.url }),
    });
    await assert.rejects(acme.ask('go', coder), /private or loopback/);
    assert.equal(server.model.requests.length, 0);
  });

  it("get the tenant's own key, and never the server's", async () => {
    const theirs = await startModelServer(() => 'From theirs.', { key: '' });
    closers.push(theirs.close);
    const server = await startServer({}, { env: { PLNT_ALLOW_PRIVATE_ADDRESSES: '1' } });
    const acme = await server.tenant('acme');
    const own = { provider: 'anthropic', base_url: theirs.url.replace('127.0.0.1', 'localhost') };
    await acme.call('set_model', own);
    assert.equal((await acme.ask('go', coder)).turn.reply?.text, 'From theirs.');
    await acme.call('set_model', { ...own, api_key_secret: 'KEY' });
    await acme.call('set_secret', { name: 'KEY', value: 'their-key' });
    await acme.ask('go', coder);
    assert.ok(!JSON.stringify(theirs.requests.map(({ headers }) => headers)).includes(server.model.key));
    assert.equal(theirs.requests[1].headers.authorization, 'Bearer their-key');
  });

  it("for git need the operator's leave, use none of the server's logins, and follow no redirect", async () => {
    const source = repository({ 'a.txt': 'cloned\n' });
    const seen = [];
    const site = http.createServer((request, response) => {
      seen.push(request);
      if (request.url.startsWith('/moved'))
        return response.writeHead(302, { location: request.url.replace('/moved', '/repo') }).end();
      if (request.url.startsWith('/private'))
        return response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end();
      request.toArray().then((chunks) => {
        const advertise = request.method === 'GET';
        const args = ['upload-pack', '--stateless-rpc', ...(advertise ? ['--advertise-refs'] : []), source];
        response.writeHead(200, {
          'content-type': `application/x-git-upload-pack-${advertise ? 'advertisement' : 'result'}`,
        });
        if (advertise) response.write('001e# service=git-upload-pack\n0000');
        response.end(
          execFileSync('git', args, {
            input: Buffer.concat(chunks),
            env: { PATH: process.env.PATH, GIT_PROTOCOL: request.headers['git-protocol'] },
          }),
        );
      });
    });
    await once(site.listen(0, '127.0.0.1'), 'listening');
    closers.push(() => site.close());
    const at = (name) => ({ workspace: `http://127.0.0.1:${site.address().port}/${name}` });
    async function tenantWith(env) {
      const server = await startServer({}, { env });
      put(server.env.HOME, {
        '.netrc': 'machine 127.0.0.1 login me password hush\n',
        '.gitconfig': '[http]\nextraHeader = Authorization: hush\n',
      });
      return server.tenant('acme');
    }

    await assert.rejects((await tenantWith({})).session(at('repo')), { hint: /PLNT_WORKSPACE_GIT/ });
    await assert.rejects(
      (await tenantWith({ PLNT_WORKSPACE_GIT: '1' })).session(at('repo')),
      /private or loopback/,
    );
    assert.equal(seen.length, 0);
    const acme = await tenantWith({ PLNT_WORKSPACE_GIT: '1', PLNT_ALLOW_PRIVATE_ADDRESSES: '1' });
    await assert.rejects(acme.session({ workspace: `file://${source}` }), /must start with https/);
    for (const name of ['moved', 'private']) await assert.rejects(acme.session(at(name)), /Could not clone/);
    assert.deepEqual(
      seen.filter(({ url, headers }) => url.startsWith('/repo') || headers.authorization),
      [],
    );
    const { folder } = await acme.call('get_session', { session_id: await acme.session(at('repo')) });
    assert.equal(fs.readFileSync(path.join(folder, 'a.txt'), 'utf8'), 'cloned\n');
  });
});
