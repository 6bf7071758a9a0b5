import assert from 'node:assert/strict';
import http from 'node:http';
import { fetchJson, streamJson } from '../../../src/runtime/models/http.ts';
import { choose, failsWith } from './support.ts';

const attempt = () => ({ signal: new AbortController().signal, alive() {} });
const openai = (env) => choose({ PLNT_MODEL_PROVIDER: 'openai', PLNT_MODEL_API_KEY: 'dummy-key', ...env });

describe('the transport', () => {
  let server;
  async function listen(handler) {
    server = http.createServer(handler);
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    return `http://127.0.0.1:${server.address().port}`;
  }
  afterEach(() => server.close().closeAllConnections());

  it('uses a connection again, and a new one when the server has dropped it', async () => {
    const ports = [];
    const url = await listen((req, res) =>
      ports.push(req.socket.remotePort) === 3 ? req.socket.destroy() : res.end('{"n":1}'),
    );
    for (let n = 0; n < 3; n++)
      assert.deepEqual(await fetchJson(openai({ PLNT_MODEL_URL: url }), '/x', undefined, attempt()), {
        n: 1,
      });
    assert.deepEqual(
      ports.map((port) => port === ports[0]),
      [true, true, true, false],
    );
  });

  it('sends the request that follows a stream at once on the same connection', async () => {
    const ports = new Set();
    const url = await listen((req, res) => {
      ports.add(req.socket.remotePort);
      res.end('data: {"n":1}\n\ndata: [DONE]\n\n');
    });
    const events = [];
    for (let n = 0; n < 3; n++)
      for await (const event of streamJson(openai({ PLNT_MODEL_URL: url }), '/x', {}, attempt()))
        events.push(event.n);
    assert.deepEqual([events, ports.size], [[1, 1, 1], 1]);
  });

  it('quotes nothing of a page that is not JSON', async () => {
    const url = await listen((req, res) =>
      res.writeHead(req.url.endsWith('ok') ? 200 : 502).end('<html>internal page</html>'),
    );
    for (const [path, kind] of [
      ['/ok', 'bad_reply'],
      ['/bad', 'overloaded'],
    ])
      await failsWith(
        fetchJson(openai({ PLNT_MODEL_URL: url }), path, undefined, attempt()),
        kind,
        /^(?!.*internal page)/,
      );
  });

  it('tunnels through HTTPS_PROXY without showing it the key', async () => {
    const seen = [];
    const proxy = await listen();
    server.on('connect', (req, socket) => {
      seen.push(req.url, req.headers['proxy-authorization'], req.headers.authorization);
      socket.end('HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n');
    });
    const choice = openai({
      PLNT_MODEL_URL: 'https://model.invalid',
      HTTPS_PROXY: proxy.replace('//', '//me:pw@'),
    });
    await failsWith(fetchJson(choice, '/models', undefined, attempt()), 'unreachable', /HTTPS_PROXY/);
    assert.deepEqual(seen, ['model.invalid:443', `Basic ${btoa('me:pw')}`, undefined]);
  });
});
