import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call } from '../../../support/model-server.ts';
import { clientOn, closeAll, plnt } from '../../../support/runtime.ts';
import { put, scratch } from '../../../support/scratch.ts';
import { ADMIN_TOKEN, serveWorld, startServer } from '../../../support/server.ts';

const RECORD = 'tenants/broken/tenant.json';
const DAMAGE = {
  'half a record': (home) => put(home, { [RECORD]: '{"name": "bro' }),
  'a wrong field': (home) => put(home, { [RECORD]: '{"name": 1}' }),
  'a folder in its place': (home) => {
    fs.rmSync(path.join(home, RECORD));
    fs.mkdirSync(path.join(home, RECORD));
  },
};

describe('a tenant.json that cannot be read', () => {
  afterEach(closeAll);

  for (const [name, damage] of Object.entries(DAMAGE)) {
    it(`stops only its own tenant, and is named: ${name}`, async () => {
      const script = { agents: { coder: [call('execute', { argv: ['node', '-p', '6 * 7'] }), 'Done.'] } };
      const server = await startServer(script, { env: { PLNT_ALLOW_UNSANDBOXED: '1' } });
      const theirs = scratch();
      const acme = await server.tenant('acme');
      const broken = await server.tenant('broken', { roots: [theirs], installs: [] });
      damage(server.home);
      const file = path.join(server.home, RECORD);

      const run = await acme.ask('go', { bundle: 'coder' });
      assert.match(run.of('tool_result')[0].output, /42/);
      const { tenants } = await server.as(ADMIN_TOKEN)('list_tenants', {});
      assert.deepEqual(
        tenants.map(({ id, error, workspace_roots }) => [id, error?.includes(file), workspace_roots]),
        [
          ['acme', undefined, [server.folder]],
          ['broken', true, [theirs]],
        ],
      );
      const listed = await plnt(server, ['tenants', 'list']);
      assert.match(listed.stdout, /acme +acme[^]*broken +\(out of use\)/);
      assert.deepEqual([listed.code, listed.stderr.includes(file)], [0, true]);

      const ask = (token) => server.request('GET', '/v1/tenants/broken/sessions', { token });
      const [byKey, byAdmin] = [await ask(broken.key), await ask(ADMIN_TOKEN)];
      assert.deepEqual([byKey.status, byAdmin.status], [503, 503]);
      assert.ok(byKey.json.detail.includes(RECORD) && !byKey.json.detail.includes(server.home));
      assert.ok(byAdmin.json.detail.includes(file));
    });
  }

  it('does not make another tenant the sole one, on a server that starts afterwards', async () => {
    const server = await startServer({});
    const { key } = await server.tenant('acme', { roots: [] });
    await server.tenant('broken', { installs: [] });
    put(server.home, { [RECORD]: '' });
    const acme = (await serveWorld(server)).as(key, 'acme');
    await assert.rejects(acme('create_session', { workspace: '.' }), /not among those/);
  });

  it("turns others' commands off on a server that never read it, and leaves them their files", async () => {
    const execute = call('execute', { argv: ['node', '-p', '6 * 7'] });
    const script = { agents: { coder: [execute, call('read_file', { path: 'a.txt' }), 'Done.'] } };
    const server = await startServer(script, { env: { PLNT_ALLOW_UNSANDBOXED: '1' } });
    const { key } = await server.tenant('acme');
    await server.tenant('broken', { roots: [scratch()], installs: [] });
    put(server.home, { [RECORD]: '' });
    const acme = clientOn((await serveWorld(server)).as(key, 'acme'), server);
    const [command, read] = (await acme.ask('go', { bundle: 'coder' })).of('tool_result');
    assert.match(command.output, /^Commands are off(?!.*broken)/);
    assert.deepEqual([command.ok, read.ok], [false, true]);
  });

  it('is mended as the error says, with the data kept, even once it has been removed', async () => {
    const server = await startServer({});
    await (await server.tenant('broken')).session();
    put(server.home, { [RECORD]: '' });
    const { stderr } = await plnt(server, ['sessions', '--tenant', 'broken']);
    const [, blank] = /write (\{.*\}) into it/.exec(stderr);

    fs.rmSync(path.join(server.home, RECORD));
    const created = await plnt(server, ['tenants', 'create', 'broken']);
    assert.deepEqual([created.code, created.stderr.includes(blank)], [1, true]);

    put(server.home, { [RECORD]: blank });
    const { stdout } = await plnt(server, ['tenants', 'update', 'broken', '--new-key', '--root', '.']);
    assert.equal((await server.as(stdout.trim(), 'broken')('list_sessions', {})).sessions.length, 1);
  });
});
