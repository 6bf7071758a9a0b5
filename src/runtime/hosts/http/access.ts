import type { IncomingMessage } from 'node:http';
import { PlntError } from '../../protocol/errors.ts';
import type { Route } from '../../protocol/routes.ts';
import { type Caller, DEV, matchesHash, type Service, sha256 } from '../../service/service.ts';

const PROXY_HEADERS = /^(forwarded|via|x-forwarded-.*|x-real-ip|cf-connecting-ip|true-client-ip)$/;

export interface Identity extends Caller {
  /** The one tenant that it may reach. The admin of a server reaches all. */
  tenant_id?: string;
}

/** Says who a request is from, or throws if it may not use the route on the tenant that it names. */
export type Authorize = (request: IncomingMessage, route: Route, tenant: string | undefined) => Identity;

export function isLoopbackName(host: string): boolean {
  return /^(localhost|(::ffff:)?127(\.\d+){3}|::1|\[::1\])$/i.test(host);
}

export function tokenOf({ headers }: IncomingMessage): string {
  return /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1] ?? '';
}

const namesLoopback = ({ headers }: IncomingMessage): boolean =>
  isLoopbackName((headers.host ?? '').replace(/:\d+$/, ''));
const isProxied = ({ headers }: IncomingMessage): boolean =>
  Object.keys(headers).some((name) => PROXY_HEADERS.test(name));

export function byToken(service: Service, adminToken: string | undefined, loopbackOnly: boolean): Authorize {
  const adminHash = adminToken && sha256(adminToken);
  return (request, route, tenant) => {
    if (route.access === 'admin' && !adminHash) {
      const hint = 'Start it with PLNT_ADMIN_TOKEN set, or use the CLI on the server.';
      throw new PlntError('unavailable', 'This server has no admin token.', hint);
    }
    const token = tokenOf(request);
    const direct = loopbackOnly && namesLoopback(request) && !isProxied(request);
    if (matchesHash(token, adminHash)) return { role: 'admin', direct };
    const tenant_id = service.ownerOfKey(token);
    if (tenant_id && route.access === 'tenant' && (tenant ?? tenant_id) === tenant_id)
      return { role: 'tenant', direct, tenant_id };
    const wanted = route.access === 'admin' ? 'the admin token' : "the tenant's key or the admin token";
    throw new PlntError('unauthorized', `This needs ${wanted}.`, 'Send it as "Authorization: Bearer TOKEN".');
  };
}

/** `plnt dev` asks for no token, so it offers nothing but the tenant `dev`. */
export const asDeveloper: Authorize = (_request, route, tenant) => {
  if (route.name !== 'whoami' && (tenant !== DEV || route.name === 'delete_tenant')) {
    throw new PlntError(
      'forbidden',
      `"plnt dev" serves only the tenant "${DEV}".`,
      'To manage tenants, use "plnt serve".',
    );
  }
  return { role: 'admin', direct: true, tenant_id: DEV };
};

/** With no token to ask for, only this keeps other web pages, and names that point at loopback, from using the API. */
export function checkSameMachine(request: IncomingMessage): void {
  const { origin, host } = request.headers;
  if (!namesLoopback(request) || isProxied(request)) {
    throw new PlntError(
      'forbidden',
      '"plnt dev" answers only requests that are made directly to localhost.',
      'For anything else, use "plnt serve".',
    );
  }
  const embedded =
    request.headers['sec-fetch-site']?.endsWith('-site') && request.headers['sec-fetch-dest'] !== 'document';
  if (embedded || (origin !== undefined && origin !== `http://${host}`)) {
    throw new PlntError('forbidden', '"plnt dev" answers no other site\'s pages.');
  }
}
