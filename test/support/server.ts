import { createHttpClient } from '../../src/runtime/protocol/http-client.ts';
import { clientOn, startCli, startWorld } from './runtime.ts';
import { until } from './scratch.ts';

export const ADMIN_TOKEN = 'test-admin-token';

/** The built CLI serving a world on a free loopback port. `args` is the command, such as `['serve', '--playground']`. */
export async function serveWorld(world, args = ['serve'], env = { PLNT_ADMIN_TOKEN: ADMIN_TOKEN }) {
  const cli = await startCli(world, [args[0], '--port', '0', ...args.slice(1)], { env });
  const url = await until(() => {
    if (cli.child.exitCode !== null) throw new Error(`The server did not start: ${cli.seen.stderr}`);
    return /listening on (\S+)/.exec(cli.seen.stdout)?.[1];
  });
  const as = (token?, tenant?) => createHttpClient({ url, token, tenant });

  /** One request, for tests of the wire itself. `body` is sent as JSON unless it is a string. */
  async function request(method, path, { token, body, headers } = {}) {
    const response = await fetch(url + path, {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      json: isJson ? JSON.parse(text) : undefined,
    };
  }

  /** A tenant with `installs`, and the short forms of `clientOn` under its key. `admin` calls it as the admin. */
  async function tenant(id, { roots = [world.folder], installs = ['coder'] } = {}) {
    const { api_key: key } = await as(ADMIN_TOKEN)('create_tenant', { id, workspace_roots: roots });
    const call = as(key, id);
    for (const bundle of installs) await call('install', { bundle });
    return { id, key, admin: as(ADMIN_TOKEN, id), ...clientOn(call, { folder: roots[0] }) };
  }

  return { ...world, url, cli, as, request, tenant };
}

/** `startWorld` and `serveWorld` in one. */
export async function startServer(script, { args, serverEnv, ...options } = {}) {
  return serveWorld(await startWorld(script, options), args, serverEnv);
}
