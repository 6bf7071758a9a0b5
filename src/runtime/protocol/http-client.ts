import { type ErrorCode, messageOf, PlntError } from './errors.ts';
import type { AnyEvent } from './events.ts';
import { API_PREFIX, type HttpApi, ROUTES } from './routes.ts';
import type { CallOptions, Client } from './rpc.ts';
import { createLineSplitter } from './split-lines.ts';

export interface HttpTarget {
  /** The server's root, with no closing slash. */
  url: string;
  token?: string;
  /** For the routes under `/tenants/{t}`. */
  tenant?: string;
}

interface ErrorBody {
  detail?: string;
  code?: ErrorCode;
  hint?: string;
}

/** The same client as over IPC, for every operation that has a route. */
export function createHttpClient({ url, token, tenant = '' }: HttpTarget): Client<HttpApi> {
  async function request(
    name: string,
    input: object,
    { signal, onItem }: CallOptions<unknown>,
  ): Promise<unknown> {
    const route = ROUTES.find((other) => other.name === name);
    if (!route) throw new PlntError('not_found', `The operation "${name}" is not served over HTTP.`);
    const fields: Record<string, unknown> = { ...input, t: tenant };
    const path = route.path.replace(/\{(\w+)\}/g, (_, param: string) =>
      encodeURIComponent(String(fields[param])),
    );
    const rest = Object.entries(input).filter(
      ([key, value]) => value !== undefined && !route.params.includes(key),
    );
    const query = route.hasBody
      ? ''
      : new URLSearchParams(rest.map(([key, value]): [string, string] => [key, String(value)])).toString();
    const response = await fetch(`${url}${API_PREFIX}${path}${query && '?'}${query}`, {
      method: route.method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(route.hasBody && { 'content-type': 'application/json' }),
      },
      body: route.hasBody ? JSON.stringify(Object.fromEntries(rest)) : undefined,
      signal,
    });
    if (!response.ok) {
      const body = (await response.json().catch(() => ({}))) as ErrorBody;
      throw errorOf({ detail: `The server answered with status ${response.status}.`, ...body });
    }
    if (route.item) return readEvents(response, (events) => onItem?.(events));
    if (route.bytes) return { base64: toBase64(new Uint8Array(await response.arrayBuffer())) };
    return response.status === 204 ? {} : response.json();
  }

  const call = (name: string, input: object, options: CallOptions<unknown> = {}): Promise<unknown> =>
    request(name, input, options).catch((error: unknown) => {
      if (error instanceof PlntError) throw error;
      // As over IPC, aborting is how a stream is meant to end.
      if (options.signal?.aborted && options.onItem) return {};
      throw new PlntError(
        'unavailable',
        `The server cannot be reached: ${messageOf(error)}.`,
        'Check that it is running.',
      );
    });
  return call as Client<HttpApi>;
}

function errorOf({ detail = '', code = 'internal', hint }: ErrorBody): PlntError {
  return new PlntError(code, hint ? detail.slice(0, -hint.length - 1) : detail, hint);
}

async function readEvents(response: Response, send: (events: AnyEvent[]) => void): Promise<object> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const lines = createLineSplitter();
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const items = lines
      .push(read.value)
      .filter((line) => line.startsWith('data: '))
      .map((line) => JSON.parse(line.slice(6)) as AnyEvent | ErrorBody);
    const events = items.filter((item) => 'kind' in item);
    if (events.length) send(events);
    for (const item of items) if (!('kind' in item)) throw errorOf(item);
  }
  return {};
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}
