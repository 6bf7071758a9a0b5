import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { ROUTES } from '../../../../src/runtime/protocol/routes.ts';
import { closeAll, plnt } from '../../../support/runtime.ts';
import { ADMIN_TOKEN, startServer } from '../../../support/server.ts';

/** Who gets past the door, written out apart from the table's own `access`. */
const PUBLIC = ['GET /health', 'GET /bundles', 'GET /playground', 'POST /playground/sessions'];
const ADMIN_ONLY = [
  'POST /tenants',
  'GET /tenants',
  'PATCH /tenants/{t}',
  'DELETE /tenants/{t}',
  'POST /tenants/{t}/keys',
  'POST /tenants/{t}/sessions/{session_id}/apply',
  'POST /tenants/{t}/sessions/{session_id}/undo',
];

function admitted(route) {
  if (PUBLIC.includes(route)) return ['nobody', 'stranger', 'tenant', 'admin'];
  if (route === 'GET /whoami') return ['stranger', 'tenant', 'admin'];
  if (route.includes('/playground/')) return [];
  return ADMIN_ONLY.includes(route) ? ['admin'] : ['tenant', 'admin'];
}

describe('access over HTTP', () => {
  describe('to every route', () => {
    let server, stranger;
    before(async () => {
      server = await startServer({}, { args: ['serve', '--playground'] });
      stranger = await server.tenant('stranger', { installs: [] });
    });
    after(closeAll);

    for (const [index, { route, method, path: template }] of ROUTES.entries()) {
      it(`${route} admits ${admitted(route).join(', ') || 'no key'}`, async () => {
        const tenant = await server.tenant(`t${index}`, { installs: [] });
        const url = `/v1${template.replace('{t}', tenant.id).replace(/\{\w+\}/g, 'nothing')}`;
        const tokens = { nobody: undefined, stranger: stranger.key, tenant: tenant.key, admin: ADMIN_TOKEN };
        const passed = [];
        for (const [who, token] of Object.entries(tokens)) {
          const { status, json } = await server.request(method, `${url}?quick=1`, { token });
          assert.ok(status < 500, `${who} got ${status}`);
          if (status >= 400) assert.equal(typeof json.detail, 'string');
          if (status !== 401) passed.push(who);
        }
        assert.deepEqual(passed, admitted(route));
      });
    }
  });

  describe('by key', () => {
    afterEach(closeAll);

    it('keeps only a hash, and heeds at once a key that the CLI replaces or deletes', async () => {
      const server = await startServer({});
      const first = (
        await plnt(server, ['tenants', 'create', 'acme', '--name', 'Acme', '--root', '.'])
      ).stdout.trim();
      const whoami = (token) => server.request('GET', '/v1/whoami', { token });
      assert.deepEqual((await whoami(first)).json, { role: 'tenant', tenant_id: 'acme' });
      const dir = path.join(server.home, 'tenants', 'acme');
      for (const name of ['tenant.json', 'audit.jsonl'])
        assert.ok(!fs.readFileSync(path.join(dir, name), 'utf8').includes(first.slice(-48)));
      assert.match(
        (await plnt(server, ['tenants', 'list'])).stdout,
        new RegExp(`acme +Acme +${server.folder.replaceAll('\\', '\\\\')}`),
      );

      const second = (await plnt(server, ['tenants', 'update', 'acme', '--new-key'])).stdout.trim();
      assert.deepEqual([(await whoami(first)).status, (await whoami(second)).status], [401, 200]);
      await server.as(second, 'acme')('install', { bundle: 'coder' });
      await server.as(second, 'acme')('create_session', {});

      if (process.platform === 'win32') await server.as(ADMIN_TOKEN, 'acme')('delete_tenant', {});
      else await plnt(server, ['tenants', 'delete', 'acme']);
      assert.deepEqual([(await whoami(second)).status, fs.readdirSync(path.dirname(dir))], [401, []]);
      const again = await server.tenant('acme', { installs: [] });
      assert.deepEqual(await again.call('list_sessions', {}), { sessions: [] });
    });

    it('answers 503 on the admin routes while there is no admin token, and takes no empty one', async () => {
      const server = await startServer({}, { serverEnv: { PLNT_ADMIN_TOKEN: ' ' } });
      assert.equal((await server.request('GET', '/v1/tenants', { token: 'x' })).status, 503);
      assert.equal(
        (await server.request('GET', '/v1/whoami', { headers: { authorization: 'Bearer ' } })).status,
        401,
      );
    });

    it("refuses a tenant that exists, one of plnt's own, a bad id and a root that is no folder", async () => {
      const server = await startServer({});
      const create = async (body) =>
        (await server.request('POST', '/v1/tenants', { token: ADMIN_TOKEN, body })).status;
      const bodies = [
        { id: 'a' },
        { id: 'a' },
        { id: 'local' },
        { id: '../b' },
        { id: 'b', workspace_roots: ['nowhere'] },
      ];
      const statuses = [];
      for (const body of bodies) statuses.push(await create(body));
      assert.deepEqual(statuses, [201, 409, 409, 422, 422]);
      assert.deepEqual(fs.readdirSync(path.join(server.home, 'tenants')), ['a']);
    });
  });

  describe('under plnt dev', () => {
    afterEach(closeAll);

    it('needs no token, has the shipped agents, and reaches no other tenant', async () => {
      const server = await startServer({}, { args: ['dev'], serverEnv: {} });
      await plnt(server, ['sessions']);
      assert.equal((await server.as(undefined, 'dev')('list_installs', {})).installs.length, 5);
      assert.deepEqual(await server.as()('whoami', {}), { role: 'admin', tenant_id: 'dev' });
      for (const url of ['/v1/tenants/local/sessions', '/v1/tenants'])
        assert.equal((await server.request('GET', url)).status, 403);
    });

    it("keeps the tenant's sessions when its record has been removed", async () => {
      const server = await startServer({}, { args: ['dev'], serverEnv: {} });
      const dev = server.as(undefined, 'dev');
      await dev('create_session', {});
      fs.rmSync(path.join(server.home, 'tenants/dev/tenant.json'));
      assert.equal((await dev('list_sessions', {})).sessions.length, 1);
    });

    it('checks Host and Origin', async () => {
      const { url } = await startServer({}, { args: ['dev'], serverEnv: {} });
      const status = (headers) =>
        new Promise((resolve) =>
          http.get(`${url}/v1/tenants/dev/sessions`, { headers }, (response) =>
            resolve(response.resume().statusCode),
          ),
        );
      assert.deepEqual(
        [await status({}), await status({ origin: url }), await status({ host: 'localhost:1' })],
        [200, 200, 200],
      );
      const foreign = [
        { host: 'site.example' },
        { host: '127.0.0.1.site.example' },
        { origin: 'http://site.example' },
        { origin: 'null' },
        { origin: 'http://127.0.0.1:1' },
        { 'sec-fetch-site': 'cross-site' },
        { 'x-forwarded-for': '192.0.2.1' },
      ];
      for (const headers of foreign) assert.equal(await status(headers), 403, JSON.stringify(headers));
    });
  });
});
