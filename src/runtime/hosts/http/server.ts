import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { getRequestListener } from '@hono/node-server';
import type { Environment } from '../../protocol/editor.ts';
import { messageOf, PlntError } from '../../protocol/errors.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import type { Client } from '../../protocol/rpc.ts';
import { createService, DEV, type Places, PLAYGROUND, type Service } from '../../service/service.ts';
import { demosOf } from '../../service/session-source.ts';
import { parseSettings } from '../../service/settings.ts';
import { checkServersModel } from '../../service/tenant-models.ts';
import { asDeveloper, byToken, isLoopbackName } from './access.ts';
import { createApp } from './app.ts';
import { createPlayground } from './playground.ts';

const SWEEP_MS = 3_600_000;
/** How long readers get to take a run's last events when the server stops. */
const GRACE_MS = 2000;
/** Longer than proxies keep an idle connection, so that they never send on one that is just closing. */
const KEEP_ALIVE_MS = 75_000;

export interface ServerOptions extends Places {
  env: Environment;
  host: string;
  port: number;
  dev?: boolean;
  playground?: boolean;
  version: string;
  log: (error: unknown) => void;
}

export interface Server {
  url: string;
  service: Service;
  /** Ends the runs, lets their streams tell of it, and then hangs up. */
  close: () => Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { env, host, port, root, dev = false, version, log } = options;
  const adminToken = env.PLNT_ADMIN_TOKEN?.trim() || undefined;
  if (adminToken && !/^[!-~]+$/.test(adminToken)) {
    throw new PlntError(
      'invalid',
      'PLNT_ADMIN_TOKEN holds a space or a character that a header cannot carry.',
      'Use letters and digits.',
    );
  }
  const settings = parseSettings(env);
  checkServersModel(settings);
  const ownTenant = dev ? DEV : options.playground ? PLAYGROUND : undefined;
  const service = createService({ ...options, canAsk: false, dynamicRoles: dev, served: !dev, ownTenant });
  const visitors: Client<RuntimeApi> = (name, input, more) => service.dispatch(PLAYGROUND, name, input, more);
  const playground = options.playground
    ? createPlayground(visitors, demosOf(options), settings.trustProxy)
    : undefined;
  const authorize = dev ? asDeveloper : byToken(service, adminToken, isLoopbackName(host));
  const app = createApp({ service, authorize, dev, playground, version, dist: path.join(root, 'dist'), log });

  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: true });
  const server = createServer(
    { noDelay: true, keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: 60_000 },
    (request, response) => void listener(request, response),
  );
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new PlntError(
      'unavailable',
      `Cannot listen on ${host}, port ${port}: ${messageOf(error)}.`,
      'Choose another --port or --host.',
    );
  });
  const sweep = (): void => void playground?.sweep().catch(log);
  const sweeper = setInterval(sweep, SWEEP_MS);
  sweep();

  async function close(): Promise<void> {
    clearInterval(sweeper);
    const closed = once(server.close(), 'close');
    await service.close('killed');
    const idle = setInterval(() => server.closeIdleConnections(), 20);
    const grace = setTimeout(() => server.closeAllConnections(), GRACE_MS);
    await closed;
    clearInterval(idle);
    clearTimeout(grace);
  }

  const name = host.includes(':') ? `[${host}]` : host;
  return { url: `http://${name}:${(server.address() as AddressInfo).port}`, service, close };
}
