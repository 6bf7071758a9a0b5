import type { ErrorCode } from './errors.ts';
import { OPERATIONS, type RuntimeApi } from './operations.ts';
import { Nothing, type Operation } from './operations/operation.ts';
import {
  PLAYGROUND_OPERATIONS,
  type PlaygroundApi,
  SERVER_OPERATIONS,
  type ServerApi,
} from './operations/server.ts';

export const API_PREFIX = '/v1';

export type HttpApi = RuntimeApi & ServerApi & PlaygroundApi;

export const STATUS_OF: Record<ErrorCode, number> = {
  invalid: 422,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  limit: 429,
  internal: 500,
  unavailable: 503,
};

/** An operation as HTTP has it. */
export interface Route extends Omit<Operation, 'status'> {
  name: keyof HttpApi;
  method: string;
  /** With `{names}`, under the prefix. */
  path: string;
  params: string[];
  /** Whether the input that is not in the path goes in the body, and not in the query. */
  hasBody: boolean;
  status: number;
}

export const ROUTES: Route[] = Object.entries<Operation>({
  ...SERVER_OPERATIONS,
  ...OPERATIONS,
  ...PLAYGROUND_OPERATIONS,
}).flatMap(([name, operation]) => {
  if (!operation.route) return [];
  const [method = '', path = ''] = operation.route.split(' ');
  return {
    ...operation,
    // Only a GET streams. Another request just gives the result.
    item: method === 'GET' ? operation.item : undefined,
    name: name as keyof HttpApi,
    method,
    path,
    params: [...path.matchAll(/\{(\w+)\}/g)].map(([, param = '']) => param),
    hasBody: method !== 'GET' && method !== 'DELETE',
    status: operation.status ?? (operation.output === Nothing && !operation.item ? 204 : 200),
  };
});
