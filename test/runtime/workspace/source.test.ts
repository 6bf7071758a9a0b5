import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { resolveWorkspace, workspaceKind } from '../../../src/runtime/workspace/source.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';
import { commitAll, git, PATH } from './copy/setup.ts';

function machine() {
  const home = scratch({
    'p/a.txt': 'a',
    '.plnt/x/a.txt': '',
    'demos/shop/app/a.py': 'shop',
    'demos/todo/a': '',
  });
  const into = path.join(home, '.plnt/sources/s1');
  const defaults = {
    cwd: home,
    userHome: home,
    plntHome: path.join(home, '.plnt'),
    demosDir: path.join(home, 'demos'),
  };
  const resolve = (spec, options = {}) =>
    resolveWorkspace(spec, { ...defaults, into, env: { PATH, HOME: home }, allowGit: true, ...options });
  return { home, into, resolve };
}

describe('a workspace', () => {
  const servers = [];
  async function serve(handler) {
    const server = http.createServer(handler);
    servers.push(server);
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    return `127.0.0.1:${server.address().port}/repo.git`;
  }
  afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

  it('is told by its spelling', () => {
    const specs = ['demo:a', 'https://example.com/a', 'git@example.com:a/b.git', 'C:\\a', 'a/b@c:d', '.'];
    assert.deepEqual(specs.map(workspaceKind), ['demo', 'git', 'git', 'folder', 'folder', 'folder']);
  });

  it('is a folder under its real path, however it was named', async () => {
    const { home, into, resolve } = machine();
    const folder = path.join(home, 'p');
    fs.symlinkSync(folder, path.join(home, 'link'), 'junction');
    for (const spec of ['p', '~/p', folder, 'link', './p/']) {
      assert.deepEqual(await resolve(spec), { workspace: folder, folder, kind: 'folder' });
    }
    assert.ok(!fs.existsSync(into));
  });

  it('is refused when it is missing, a file, or inside PLNT_HOME', async () => {
    const { resolve } = machine();
    await assert.rejects(resolve('nope'), { code: 'invalid', message: /nope does not exist/ });
    await assert.rejects(resolve('p/a.txt'), /is not a folder/);
    for (const spec of ['.plnt', '.plnt/x']) await assert.rejects(resolve(spec), /inside PLNT_HOME/);
  });

  it('is a fresh copy of a demo, and an unknown name lists the known', async () => {
    const { into, resolve } = machine();
    for (const spec of ['demo:nope', 'demo:../p', 'demo:']) {
      await assert.rejects(resolve(spec), { hint: 'The demos are: demo:shop, demo:todo.' });
    }
    assert.deepEqual(await resolve('demo:shop'), { workspace: 'demo:shop', folder: into, kind: 'demo' });
    assert.equal(read(into, 'app/a.py'), 'shop');
  });

  it('is a shallow clone of a git URL, even when git variables name another repository', async () => {
    const { home, into, resolve } = machine();
    const origin = commitAll(scratch({ 'a.txt': 'one' }));
    put(origin, { 'a.txt': 'two' });
    git(origin, 'commit', '-qam', 'Second');
    const env = { PATH, GIT_INDEX_FILE: path.join(home, 'index') };
    assert.equal((await resolve(pathToFileURL(origin).href, { env })).kind, 'git');
    assert.equal(read(into, 'a.txt'), 'two');
    assert.equal(git(into, 'log', '--format=%s'), 'Second\n');
    assert.ok(!fs.existsSync(env.GIT_INDEX_FILE));
  });

  it('refuses a URL when git is turned off, missing, or would not know the scheme', async () => {
    const { home, into, resolve } = machine();
    const url = pathToFileURL(path.join(home, 'p')).href;
    await assert.rejects(resolve(url, { allowGit: false }), { hint: /PLNT_WORKSPACE_GIT/ });
    await assert.rejects(resolve(url, { env: { PATH: scratch() } }), { hint: /Install git/ });
    await assert.rejects(resolve(url.replace('file', 'other')), /not a git URL/);
    await assert.rejects(resolve(url), /Could not clone/);
    assert.ok(!fs.existsSync(into));
  });

  it('never asks for a password, and never repeats one', async () => {
    const { home, into, resolve } = machine();
    const address = await serve((_, response) =>
      response.writeHead(401, { 'www-authenticate': 'Basic' }).end(),
    );
    fs.writeFileSync(path.join(home, 'ask'), `#!/bin/sh\ntouch '${home}/asked'\n`, { mode: 0o755 });
    const env = { PATH, GIT_ASKPASS: path.join(home, 'ask'), SSH_ASKPASS: path.join(home, 'ask') };
    await assert.rejects(resolve(`http://${address}`, { env }), { hint: /never asks for a password/ });
    await assert.rejects(
      resolve(`http://u:dummy-token@${address}`),
      (error) => !error.message.includes('dummy-token'),
    );
    assert.ok(!fs.existsSync(path.join(home, 'asked')) && !fs.existsSync(into));
  });

  it('gives up on a server that hangs, or when stopped, and leaves nothing behind', async () => {
    const { into, resolve } = machine();
    const stop = new AbortController();
    let hungUp = false;
    const stopping = await serve(
      (request) => (request.socket.on('close', () => (hungUp = true)), stop.abort()),
    );
    await assert.rejects(resolve(`http://${stopping}`, { signal: stop.signal }), { name: 'AbortError' });
    await until(() => hungUp);
    await assert.rejects(
      resolve(`http://${await serve(() => {})}`, { cloneTimeoutMs: 200 }),
      /took over 0.2 seconds/,
    );
    assert.ok(!fs.existsSync(into));
  });
});
