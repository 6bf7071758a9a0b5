import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { CallToolResult, Tool as ServerTool } from '@modelcontextprotocol/client';
import { unlessAborted } from '../../protocol/abort.ts';
import type { Environment } from '../../protocol/editor.ts';
import { messageOf, PlntError } from '../../protocol/errors.ts';
import { type Redact, redactor } from '../redact.ts';
import type { Server } from './config.ts';
import type * as Sdk from './sdk.ts';
import { stdioTransport } from './stdio.ts';
import { resolveServer, type Variables } from './variables.ts';

/** `npx` may have to download the server first. */
const START_SECONDS = 60;
/** Without a word of progress. */
const CALL_SECONDS = 300;
const FAREWELL_MS = 1000;
const SHOWN_LOG = 1500;

export interface Connection {
  tools: ServerTool[];
  instructions: string | undefined;
  redact: Redact;
  call: (name: string, args: Record<string, unknown>, signal: AbortSignal) => Promise<CallToolResult>;
  close: () => Promise<void>;
}

export interface ConnectOptions {
  /** plnt's `dist` folder. */
  dist: string;
  variables: Variables;
  /** What a server's own environment is picked from. */
  env: Environment;
  signal: AbortSignal;
}

/** Starts a server or reaches it. On failure nothing is left running, and the error holds no secret. */
export async function connect(
  server: Server,
  { dist, variables, env, signal }: ConnectOptions,
): Promise<Connection> {
  const resolved = resolveServer(server, variables);
  if (resolved.problem) throw resolved.problem;
  const redact = redactor(resolved.secrets);
  const file = path.join(dist, 'mcp-client.cjs');
  const sdk = createRequire(file)(file) as typeof Sdk;
  const stdio = server.type === 'stdio' ? stdioTransport(resolved, env, sdk.deserializeMessage) : undefined;
  const Remote = server.type === 'sse' ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
  const transport =
    stdio ?? new Remote(new URL(resolved.url), { requestInit: { headers: resolved.headers } });
  const client = new sdk.Client({ name: 'plnt', version: '1' }, { capabilities: { roots: {} } });
  const { folder } = variables;
  client.setRequestHandler('roots/list', () => ({
    roots: folder === null ? [] : [{ uri: pathToFileURL(folder).href }],
  }));

  async function close(): Promise<void> {
    if (transport instanceof sdk.StreamableHTTPClientTransport) {
      await Promise.race([
        transport.terminateSession().catch(() => {}),
        sleep(FAREWELL_MS, null, { ref: false }),
      ]);
    }
    await transport.close();
  }

  function causeOf(error: unknown): string {
    const { code, log = '' } = stdio?.state() ?? {};
    const inner = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    const cause = typeof code === 'number' ? `it ended with exit code ${code}` : messageOf(error) + inner;
    const printed = code === undefined ? '' : redact(log).trim().slice(-SHOWN_LOG);
    return `${redact(cause).slice(0, SHOWN_LOG).replace(/\.$/, '')}.${printed && ` It printed:\n${printed}\n`}`;
  }

  const late = AbortSignal.timeout(START_SECONDS * 1000);
  try {
    const listed = client
      .connect(transport)
      .then(async () => client.getServerCapabilities()?.tools && client.listTools());
    const { tools = [] } = (await unlessAborted(listed, AbortSignal.any([signal, late]))) ?? {};
    const options = { timeout: CALL_SECONDS * 1000, resetTimeoutOnProgress: true, onprogress: () => {} };
    return {
      tools,
      instructions: client.getInstructions(),
      redact,
      call: (name, args, signal) =>
        client.callTool({ name, arguments: args }, { ...options, signal }).catch((error: unknown) => {
          throw new PlntError(
            'unavailable',
            `The call to the MCP server "${server.name}" failed: ${causeOf(error)}`,
          );
        }),
      close,
    };
  } catch (error) {
    const cause = late.aborted ? `it gave no answer in ${START_SECONDS} seconds.` : causeOf(error);
    await close();
    signal.throwIfAborted();
    const refused =
      !stdio &&
      /\b40[13]\b|unauthori[sz]ed/i.test(`${cause} ${String((error as { status?: unknown }).status)}`);
    const hint = refused
      ? `Give it a token under "headers" in ${server.file}. plnt does not sign in with OAuth.`
      : `Check its entry in ${server.file}.`;
    throw new PlntError('unavailable', `The MCP server "${server.name}" did not start: ${cause}`, hint);
  }
}
