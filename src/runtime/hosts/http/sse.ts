import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { PlntError } from '../../protocol/errors.ts';
import type { AnyEvent } from '../../protocol/events.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import type { Client } from '../../protocol/rpc.ts';

const PAGE = 500;
const HEARTBEAT_MS = 15_000;
/** How far a reader may fall behind the live events, and how long it may take nothing while it catches up. */
const MAX_BEHIND_BYTES = 4 * 1024 * 1024;
const MAX_STALL_MS = 30_000;

const frameOf = (event: AnyEvent): string =>
  `${event.seq === undefined ? '' : `id: ${event.seq}\n`}event: ${event.kind}\ndata: ${JSON.stringify(event)}\n\n`;

interface Options {
  /** Puts a failure for the reader. */
  describe: (error: unknown) => object;
  /** Throws once the reader has lost its access, as when its key has been replaced. */
  recheck: () => void;
}

/**
 * Sends a session's events until the stream or the reader ends. A failure before the first byte is thrown,
 * and a later one is sent as the event `error`.
 */
export async function sendEvents(
  response: ServerResponse,
  call: Client<RuntimeApi>,
  { session_id, after = 0, until_idle }: RuntimeApi['stream']['input'],
  { describe, recheck }: Options,
): Promise<void> {
  const slow = new PlntError(
    'limit',
    'This stream was read too slowly.',
    'Connect again with Last-Event-ID.',
  );
  const ended = new AbortController();
  const { signal } = ended;
  response.once('close', () => ended.abort());
  let { events } = await call('events', { session_id, after, limit: PAGE });
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store, no-transform',
    'x-content-type-options': 'nosniff',
    'x-accel-buffering': 'no',
  });
  response.flushHeaders();
  const write = (text: string): boolean => signal.aborted || response.write(text);
  const heartbeat = setInterval(() => write(': waiting\n\n'), HEARTBEAT_MS);
  try {
    // The stored log goes at the reader's pace. Live events cannot wait for it.
    while (events.length && !signal.aborted) {
      after = events.at(-1)?.seq ?? after;
      if (!write(events.map(frameOf).join(''))) {
        const stall = setTimeout(() => ended.abort(slow), MAX_STALL_MS);
        await once(response, 'drain', { signal }).finally(() => clearTimeout(stall));
      }
      events = events.length < PAGE ? [] : (await call('events', { session_id, after, limit: PAGE })).events;
    }
    const onItem = (batch: AnyEvent[]): void => {
      try {
        if (response.writableLength > MAX_BEHIND_BYTES) throw slow;
        // Each step of a run has a stored event, so streamed text need not pay for this.
        if (batch.some(({ seq }) => seq !== undefined)) recheck();
      } catch (error) {
        ended.abort(error);
      }
      write(batch.map(frameOf).join(''));
    };
    await call('stream', { session_id, after, until_idle }, { signal, onItem });
    signal.throwIfAborted();
    response.end();
  } catch (error) {
    if (response.destroyed) return;
    response.end(
      `event: error\ndata: ${JSON.stringify(describe(signal.aborted ? signal.reason : error))}\n\n`,
    );
    setTimeout(() => response.writableFinished || response.destroy(), MAX_STALL_MS).unref();
  } finally {
    clearInterval(heartbeat);
  }
}
