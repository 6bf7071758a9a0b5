import type { LookupAddress } from 'node:dns';
import { type IncomingHttpHeaders, type IncomingMessage, request as plainRequest } from 'node:http';
import type { LookupFunction } from 'node:net';
import { isObject } from '../protocol/json.ts';
import { createLineSplitter } from '../protocol/split-lines.ts';
import type { ModelChoice } from './choose.ts';
import { cutOff, fromNetwork, fromServer, notJson } from './failures.ts';
import { parseJson } from './json.ts';
import type { Attempt } from './provider.ts';

// Requests go through node:http rather than fetch, which is slower to load and to call, follows redirects and
// ignores proxies.

export interface HttpRequest {
  url: string;
  headers: Record<string, string>;
  /** Sent with POST. Without one, the request is a GET. */
  body?: string;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** The body's text as it arrives. Read it, or the connection stays open. */
  chunks: AsyncIterable<string>;
  /** Reads all of `chunks`. */
  text: () => Promise<string>;
}

const MAX_RESPONSE_LENGTH = 256 * 1024 * 1024;

export async function send(
  choice: ModelChoice,
  request: HttpRequest,
  attempt: Attempt,
): Promise<HttpResponse> {
  const { url, headers, body } = request;
  const { signal } = attempt;
  // A dynamic import of Node's own module would evaluate its lazy exports, and one of those loads all of fetch.
  const secure = url.startsWith('https:') ? await import('./https.ts') : undefined;
  const [open, agent] = [secure?.request ?? plainRequest, await secure?.agentFor(choice.proxy)];
  const addresses = await choice.resolve?.(new URL(url).hostname.replace(/^\[|\]$/g, ''));
  const lookup = addresses && pinnedTo(addresses);
  const once = (): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const outgoing = open(url, { method: body === undefined ? 'GET' : 'POST', headers, agent, lookup });
      let incoming: IncomingMessage | undefined;
      outgoing.on('response', (response) => resolve((incoming = response)));
      // The `signal` option would also fail a connection that has gone back to the pool, where nothing listens.
      signal.addEventListener('abort', () => incoming?.complete || outgoing.destroy());
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close a kept connection just as it is used again.
        const stale = !incoming && outgoing.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(error.code ?? '');
        if (stale) resolve(once());
        else reject(fromNetwork(choice, error));
      });
      outgoing.end(body);
    });
  const response = await once();
  const chunks = read(choice, response, attempt);
  return { status: response.statusCode ?? 0, headers: response.headers, chunks, text: () => textOf(chunks) };
}

/** A second look-up could give another answer than the one that was vetted. */
function pinnedTo(addresses: LookupAddress[]): LookupFunction {
  return (_hostname, { all }, done) =>
    setImmediate(done, null, all ? addresses : (addresses[0]?.address ?? ''), addresses[0]?.family);
}

async function* read(
  choice: ModelChoice,
  response: IncomingMessage,
  { alive }: Attempt,
): AsyncGenerator<string> {
  const closed = new Promise((resolve) => response.on('close', resolve));
  let length = 0;
  try {
    for await (const chunk of response.setEncoding('utf8').iterator({ destroyOnReturn: false })) {
      alive();
      if ((length += (chunk as string).length) > MAX_RESPONSE_LENGTH) return;
      // The connection is free a few ticks after the last chunk. A quick tool's result would else open a second.
      if (response.complete && !response.readableLength) await closed;
      yield chunk;
    }
  } catch {
    throw cutOff(choice);
  } finally {
    // A reader stops at the last event. The connection can be used again only once the body has ended too.
    if (!response.complete) setTimeout(() => response.destroy(), 1000).unref();
    response.on('error', () => {}).resume();
  }
}

/** Sends JSON with the key to a path under the server's address, and throws unless the server accepts it. */
async function exchange(
  choice: ModelChoice,
  path: string,
  body: unknown,
  attempt: Attempt,
): Promise<HttpResponse> {
  const headers = {
    'user-agent': 'plnt',
    'content-type': 'application/json',
    ...(choice.key && { authorization: `Bearer ${choice.key}` }),
  };
  const response = await send(
    choice,
    { url: choice.url + path, headers, body: JSON.stringify(body) },
    attempt,
  );
  const { status } = response;
  if (status < 300) return response;
  const header = (name: string): string | undefined => response.headers[name]?.toString();
  throw fromServer(choice, { status, header, body: parseJson(await response.text()) });
}

export async function fetchJson<T>(
  choice: ModelChoice,
  path: string,
  body: unknown,
  attempt: Attempt,
): Promise<T> {
  return objectIn(choice, await (await exchange(choice, path, body, attempt)).text());
}

/**
 * The JSON objects of a streamed response, whether server-sent events or one object a line. A server that
 * ignores `stream` gives one object. `[DONE]` ends the stream, and an object with an `error` is thrown.
 */
export async function* streamJson<T>(
  choice: ModelChoice,
  path: string,
  body: unknown,
  attempt: Attempt,
): AsyncGenerator<T> {
  const response = await exchange(choice, path, body, attempt);
  let unstreamed: string[] | undefined;
  for await (const lines of linesOf(response.chunks)) {
    for (const line of lines) {
      if (unstreamed || line === '{') (unstreamed ??= []).push(line);
      else if (/^data: ?\[DONE\]/.test(line)) return;
      else if (line.startsWith('error:')) throw fromServer(choice, { body: parseJson(line.slice(6)) });
      else if (!/^(|data:|(event|id|retry|):.*)$/.test(line))
        yield objectIn(choice, line.replace(/^data:/, ''));
    }
  }
  if (unstreamed) yield objectIn(choice, unstreamed.join('\n'));
}

async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string[]> {
  const { push, rest } = createLineSplitter();
  for await (const chunk of chunks) yield push(chunk).map((line) => line.trim());
  yield [rest().trim()];
}

async function textOf(chunks: AsyncIterable<string>): Promise<string> {
  let text = '';
  for await (const chunk of chunks) text += chunk;
  return text;
}

function objectIn<T>(choice: ModelChoice, text: string): T {
  const value = parseJson(text);
  if (!isObject(value)) throw notJson(choice);
  if (value.error) throw fromServer(choice, { body: value });
  return value as T;
}
