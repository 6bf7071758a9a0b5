import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic } from './model-server/anthropic.ts';
import { ollama } from './model-server/ollama.ts';
import { chat, responses } from './model-server/openai.ts';
import { joinTurns, tokensIn, unpairedCalls } from './model-server/wire.ts';

const WIRES = { anthropic, chat, responses, ollama };

/**
 * A reply is a string, or an object with any of:
 *
 * - `text`, `thinking`, `json` (sent as text), `calls: [{name, args}]` (a string as `args` is sent as it is)
 * - `stop`: a stop reason as Anthropic spells it. `usage: {input, output, cache_read, cache_write}`
 * - `status`, with `headers`, `error` (the message) and `code`: an HTTP failure
 * - `delayMs`: a pause before each piece of the stream
 * - `hold`: a promise. The content is streamed, and the stream ends once it resolves. `stall: true`: never
 * - `cut: true` drops the connection after the content, and `cut: 'clean'` ends the response there
 * - `garbage: true` sends broken JSON after the content, and `streamError: 'overloaded_error'` an error event
 * - `frames`: the pieces of the response body, exactly
 */
export const call = (name, args = {}) => ({ calls: [{ name, args }] });

/** For `hold`: `const { hold, release } = gate()`. */
export function gate() {
  let release;
  const hold = new Promise((resolve) => (release = resolve));
  return { hold, release };
}

/**
 * A model server on loopback that answers from a script, and refuses what the real API is documented to refuse.
 *
 * `script` is `(request) => reply`, or `{decide, synthesize, compact, agents: {ID}}`: lists of replies or such
 * functions, taken in turn. A function in place of a list answers every time.
 *
 * Options: `wire` (anthropic, chat, responses or ollama), `window` (in tokens of four characters; `env` tells plnt of
 * it unless `tellWindow` is false), `key`, `port`, and `paths`: what a look-up such as '/v1/models' gives instead.
 *
 * `close()` throws if a request was refused or the script ran out or threw. A test that expects that reads
 * `faults` and calls `close({ expectFaults: true })`.
 */
export async function startModelServer(script, options = {}) {
  const { wire: chosen = 'anthropic', window, tellWindow = true, key = 'sk-test-0123456789abcdef' } = options;
  const next = typeof script === 'function' ? script : inTurn(script);
  const wire = WIRES[chosen];
  const requests = [];
  const faults = [];
  let ids = 0;
  const state = { window, nextId: () => ++ids };

  async function serve(req, res) {
    const chunks = await req.toArray();
    const { pathname } = new URL(req.url, 'http://localhost');
    const send = (status, value, headers) =>
      void res
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(value));
    const refuse = (message) => {
      faults.push(message);
      send(400, wire.error(400, message));
    };
    if (key && req.headers.authorization !== `Bearer ${key}`)
      return send(401, wire.error(401, `Incorrect API key provided: ${req.headers.authorization}`));
    const body = chunks.length ? JSON.parse(Buffer.concat(chunks).toString()) : undefined;
    if (pathname !== wire.path) {
      const found =
        options.paths && pathname in options.paths
          ? options.paths[pathname]
          : wire.lookUp(pathname, body, state);
      return found ? send(200, found) : send(404, wire.error(404, `Not found: ${pathname}`));
    }
    if (!wire.models.includes(body.model)) return send(404, wire.error(404, `model: ${body.model}`));

    const parsed = wire.parse(body);
    parsed.turns = joinTurns(parsed.turns);
    const problem = wire.check(body, req.headers) ?? unpairedCalls(parsed.turns);
    if (problem) return refuse(problem);
    const size = tokensIn(parsed);
    if (window && size > window) return refuse(wire.tooLong(size, window));

    const closed = new Promise((resolve) => res.on('close', () => res.writableEnded || resolve()));
    const request = { body, headers: req.headers, closed, ...describe(parsed) };
    requests.push(request);
    let reply;
    try {
      reply = await next(request);
      if (reply === undefined) throw new Error(`The script gave no reply to a "${request.purpose}" request.`);
    } catch (error) {
      return refuse(`Scripted model: ${error.message}`);
    }
    if (typeof reply === 'string') reply = { text: reply };
    if (reply.status)
      return send(
        reply.status,
        wire.error(reply.status, reply.error ?? 'Scripted failure', reply.code),
        reply.headers,
      );
    await stream(res, complete(reply, size), body);
  }

  async function stream(res, reply, body) {
    const { content, ending } = reply.frames
      ? { content: reply.frames, ending: [] }
      : wire.frames(reply, body, state);
    res.writeHead(200, { 'content-type': wire.contentType, ...reply.headers });
    for (const frame of reply.delayMs ? content : [content.join('')]) {
      if (reply.delayMs) await sleep(reply.delayMs);
      if (res.destroyed) return;
      res.write(frame);
    }
    if (reply.stall) return;
    await reply.hold;
    if (reply.cut === 'clean') res.end();
    else if (reply.cut) res.write('\n', () => res.destroy());
    else if (reply.garbage) res.end(wire.garbage);
    else if (reply.streamError) res.end(wire.streamError(reply.streamError));
    else res.end(ending.join(''));
  }

  const server = http.createServer({ noDelay: true }, (req, res) =>
    serve(req, res).catch((error) => {
      if (!req.readableAborted) faults.push(`The model server failed: ${error.stack}`);
      res.destroy();
    }),
  );
  await new Promise((resolve) => server.listen(options.port ?? 0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { ...wire.env(url, key), ...(window && tellWindow && { PLNT_MODEL_NUM_CTX: String(window) }) };

  async function close({ expectFaults = false } = {}) {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
    if (faults.length && !expectFaults) throw new Error(`The model server refused:\n${faults.join('\n')}`);
  }
  return { url, env, key, requests, faults, close };
}

function describe({ system, turns, tools, structured }) {
  const said = turns.filter(({ role, text }) => role === 'user' && text).map(({ text }) => text);
  const agent = /<agent id="([^"]*)"/.exec(system)?.[1];
  const called = turns.at(-2)?.calls ?? [];
  const results = turns
    .at(-1)
    .results.map(({ id, ok, output }) => ({ tool: called.find((c) => c.id === id)?.name, ok, output }));
  let purpose = structured || system.includes('<planner>') ? 'decide' : 'synthesize';
  if (agent !== undefined) purpose = 'act';
  if (said.at(-1)?.includes('<summary_request>')) purpose = 'compact';
  return {
    system,
    text: said.join('\n'),
    tools: tools.map(({ name }) => name),
    purpose,
    agent,
    results,
    images: turns.reduce((sum, { images }) => sum + images, 0),
  };
}

function inTurn(script) {
  const taken = new Map();
  return (request) => {
    const [name, list] =
      request.purpose === 'act'
        ? [`agents.${request.agent}`, script.agents?.[request.agent]]
        : [request.purpose, script[request.purpose]];
    const index = taken.get(name) ?? 0;
    taken.set(name, index + 1);
    const item = typeof list === 'function' ? list : list?.[index];
    if (item === undefined) throw new Error(`the script has no reply number ${index + 1} under "${name}".`);
    return typeof item === 'function' ? item(request) : item;
  };
}

function complete(reply, size) {
  const text = reply.json === undefined ? (reply.text ?? '') : JSON.stringify(reply.json);
  const calls = (reply.calls ?? []).map(({ args = {}, ...rest }) => ({
    ...rest,
    args: typeof args === 'string' ? args : JSON.stringify(args),
  }));
  const output = Math.ceil((text.length + calls.reduce((sum, { args }) => sum + args.length, 1)) / 4);
  const usage = { input: size, output, cache_read: 0, cache_write: 0, ...reply.usage };
  return { ...reply, text, calls, usage, stop: reply.stop ?? (calls.length ? 'tool_use' : 'end_turn') };
}
