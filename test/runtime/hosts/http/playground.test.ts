import assert from 'node:assert/strict';
import path from 'node:path';
import { createRateLimit, networkOf } from '../../../../src/runtime/hosts/http/rate-limit.ts';
import { loadSqlite } from '../../../../src/runtime/store/sqlite.ts';
import { call } from '../../../support/model-server.ts';
import { chat, closeAll, plan } from '../../../support/runtime.ts';
import { until } from '../../../support/scratch.ts';
import { ADMIN_TOKEN, serveWorld, startServer } from '../../../support/server.ts';

const args = ['serve', '--playground'];

async function visit(server, input = {}) {
  const { session_id, token } = await server.as()('playground_create_session', input);
  const visitor = (name, more = {}, options?) =>
    server.as(token)(`playground_${name}`, { session_id, ...more }, options);
  async function ask(text) {
    await visitor('send_message', { text });
    await visitor('stream', { until_idle: true });
    return visitor('transcript');
  }
  return { session_id, token, visitor, ask };
}

describe('the playground', () => {
  afterEach(closeAll);

  it('runs invented roles on a demo, read-only, for the holder of the token alone', async () => {
    const replies = [call('read_file', { path: 'app/store.py' }), 'It stores notes.'];
    const server = await startServer(
      { decide: [plan({ id: 'reader' })], agents: { reader: replies } },
      { args },
    );
    assert.deepEqual((await server.as()('playground', {})).workspaces, ['demo:notes-api', 'demo:shop-cart']);
    const [mine, other] = [await visit(server), await visit(server)];
    const transcript = await mine.ask('what is this?');
    assert.deepEqual(
      [transcript.turns[0].reply.text, transcript.turns[0].agents[0].tools],
      ['It stores notes.', ['list_files', 'read_file', 'search']],
    );
    assert.ok(!JSON.stringify([transcript, await mine.visitor('events')]).includes(server.home));
    await assert.rejects(other.visitor('transcript', { session_id: mine.session_id }), {
      code: 'unauthorized',
    });
    await assert.rejects(server.as(mine.token, 'playground')('list_sessions', {}), { code: 'unauthorized' });
    await assert.rejects(visit(server, { workspace: server.folder }), /only on its demo projects/);
    await assert.rejects(mine.ask('x'.repeat(501)), /at most 500 characters/);
  });

  it('allows an address 10 sessions and 30 messages, whatever it claims to be', async () => {
    const server = await startServer({ decide: () => chat('Hello.') }, { args });
    const visits = [];
    for (let count = 0; count < 10; count++) visits.push(await visit(server));
    const eleventh = await server.request('POST', '/v1/playground/sessions', {
      headers: { 'x-forwarded-for': '192.0.2.9' },
    });
    assert.deepEqual(
      [eleventh.status, /10 sessions from one address/.test(eleventh.json.detail)],
      [429, true],
    );
    for (let count = 0; count < 30; count++) await visits[count % 10].ask('hi');
    await assert.rejects(visits[0].ask('hi'), { code: 'limit', message: /30 messages/ });
  });

  it('lets one session hold five streams, so that a visitor cannot shut the others out', async () => {
    const server = await startServer({}, { args });
    const [mine, other] = [await visit(server), await visit(server)];
    const open = ({ session_id, token }) =>
      fetch(`${server.url}/v1/playground/sessions/${session_id}/stream`, {
        headers: { authorization: `Bearer ${token}` },
      });
    const held = [];
    for (let count = 0; count < 5; count++) held.push(await open(mine));
    assert.deepEqual([(await open(mine)).status, (await open(other)).status], [429, 200]);
    await held.pop().body.cancel();
    await until(async () => (await open(mine)).status === 200);
    await Promise.all(held.map(({ body }) => body.cancel()));
  });

  it('closes for the day after two million tokens', async () => {
    const server = await startServer(
      { decide: [{ ...chat('Hello.'), usage: { input: 2_000_000, output: 1 } }] },
      { args },
    );
    const { ask } = await visit(server);
    await ask('hi');
    await assert.rejects(ask('again'), { code: 'unavailable', message: /tokens for today/ });
  });

  it('lets a session expire after a day', async () => {
    const server = await startServer({}, { args });
    const [old, young] = [await visit(server), await visit(server)];
    const db = loadSqlite(import.meta.url)(path.join(server.home, 'tenants/playground/data.db'));
    db.prepare('UPDATE sessions SET created_at = created_at - 86401 WHERE id = ?').run(old.session_id);
    db.close();
    await assert.rejects(old.visitor('transcript'), /expired/);
    const admin = (await serveWorld(server, args)).as(ADMIN_TOKEN, 'playground');
    await until(
      async () =>
        (await admin('list_sessions', {})).sessions.map(({ session_id }) => session_id).join() ===
        young.session_id,
    );
  });

  it('counts uses in a sliding window, and an IPv6 network as one visitor', () => {
    const limit = createRateLimit(2, 600);
    assert.deepEqual(
      [limit('a', 0), limit('a', 100), limit('a', 200), limit('b', 200), limit('a', 601), limit('a', 602)],
      [0, 0, 400, 0, 0, 98],
    );
    assert.deepEqual(
      ['2001:db8::1', '2001:0DB8:0:0:9::2', '2001:db8:0:1::1', '::ffff:192.0.2.1'].map(networkOf),
      ['2001:db8:0:0', '2001:db8:0:0', '2001:db8:0:1', '192.0.2.1'],
    );
  });
});
