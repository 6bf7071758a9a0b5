import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type ErrorCode, explain, PlntError } from '../../protocol/errors.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import type { ServerApi } from '../../protocol/operations/server.ts';
import { API_PREFIX, type Route, ROUTES, STATUS_OF } from '../../protocol/routes.ts';
import { type Client, clientOf, type Handlers } from '../../protocol/rpc.ts';
import { parseInput, PLAYGROUND, type Service } from '../../service/service.ts';
import { type Authorize, checkSameMachine, type Identity } from './access.ts';
import { createAtOnceLimit } from './at-once.ts';
import { readBody, readLastEventId, readQuery } from './input.ts';
import { openApiDocument } from './openapi.ts';
import { addPages } from './pages.ts';
import type { Playground } from './playground.ts';
import { sendEvents } from './sse.ts';

export interface Bindings {
  Bindings: HttpBindings;
}

export interface AppOptions {
  service: Service;
  authorize: Authorize;
  dev: boolean;
  playground?: Playground;
  version: string;
  dist: string;
  log: (error: unknown) => void;
}

/** Every route comes from the operations table. */
export function createApp({
  service,
  authorize,
  dev,
  playground,
  version,
  dist,
  log,
}: AppOptions): Hono<Bindings> {
  const routes = ROUTES.filter(({ path }) => playground ?? !path.startsWith('/playground'));
  const atOnce = createAtOnceLimit();

  /** Only a `PlntError` is written for the caller. Anything else may name the server's own files. */
  function describe(error: unknown): { detail: string; code: ErrorCode; hint?: string } {
    if (error instanceof PlntError) return { detail: explain(error), code: error.code, hint: error.hint };
    log(error);
    return {
      detail: "The server failed. Its operator can find the cause in the server's log.",
      code: 'internal',
    };
  }

  function ownHandlers(identity: Identity | undefined): Handlers<ServerApi> {
    return {
      health: () => ({ ok: true, version, dev }),
      whoami: () => ({ role: identity?.role ?? 'tenant', tenant_id: identity?.tenant_id }),
    };
  }

  async function handle(c: Context<Bindings>, route: Route): Promise<Response> {
    const request = c.env.incoming;
    const { t, ...params } = c.req.param() as Record<string, string | undefined>;
    const visiting = route.access === 'visitor';
    if (visiting) await playground?.admit(request, params.session_id ?? '');
    const caller = visiting || route.access === 'public' ? undefined : authorize(request, route, t);
    const tenant = visiting ? PLAYGROUND : (t ?? '');

    const fields = route.hasBody ? await readBody(route, request) : readQuery(route, c.req.queries());
    const input = parseInput(route, { ...fields, ...params });
    const runtime: Client<RuntimeApi> = (name, given, options) =>
      service.dispatch(tenant, name, given, { ...options, caller });
    const holder = visiting ? (params.session_id ?? '') : tenant;
    if (route.item) {
      if (c.req.method === 'HEAD') return c.body(null);
      input.after = readLastEventId(request) ?? input.after;
      const recheck = (): void => void (caller && authorize(request, route, t));
      await atOnce(route, holder, () =>
        sendEvents(c.env.outgoing, runtime, input as RuntimeApi['stream']['input'], { describe, recheck }),
      );
      return RESPONSE_ALREADY_SENT;
    }

    const gone = new AbortController();
    c.env.outgoing.once('close', () => gone.abort());
    const own: Handlers<ServerApi> = { ...ownHandlers(caller), ...playground?.handlersFor(request) };
    const call = clientOf(own, runtime);
    const output: unknown = await atOnce(route, holder, () =>
      call(route.name as 'patch', input as never, { signal: gone.signal }),
    );
    if (route.status === 204) return c.body(null, 204);
    if (!route.bytes) return c.json(output, route.status as ContentfulStatusCode);
    return c.body(Buffer.from((output as { base64: string }).base64, 'base64'), 200, {
      'content-type': route.bytes,
    });
  }

  const app = new Hono<Bindings>();
  app.use((c, next) => {
    c.env.outgoing.setHeader('x-content-type-options', 'nosniff').setHeader('cache-control', 'no-store');
    if (dev) checkSameMachine(c.env.incoming);
    return next();
  });
  const pathOf = ({ path }: Route): string => API_PREFIX + path.replace(/\{(\w+)\}/g, ':$1');
  for (const route of routes) app.on(route.method, pathOf(route), (c) => handle(c, route));
  for (const path of new Set(routes.map(pathOf))) {
    const allow = routes.flatMap((route) => (pathOf(route) === path ? route.method : [])).join(', ');
    app.all(path, (c) => c.json({ detail: `This route takes ${allow}.`, code: 'invalid' }, 405, { allow }));
  }
  let document: object | undefined;
  app.get('/openapi.json', (c) => c.json((document ??= openApiDocument(routes, version))));
  addPages(app, dist, playground ? ['console', 'playground'] : ['console']);

  const fail = (error: unknown, c: Context<Bindings>): Response => {
    // A caller that has hung up needs no answer, and its broken request is no fault of the server's.
    if (c.env.outgoing.destroyed) return RESPONSE_ALREADY_SENT;
    const body = describe(error);
    if (body.code === 'unauthorized') c.header('www-authenticate', 'Bearer');
    return c.json(body, STATUS_OF[body.code] as ContentfulStatusCode);
  };
  app.onError(fail);
  app.notFound((c) =>
    fail(new PlntError('not_found', 'There is no such route.', '/openapi.json lists them.'), c),
  );
  return app;
}
