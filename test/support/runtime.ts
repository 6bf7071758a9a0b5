import { fork, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { build, RUNTIME_BUNDLES } from '../../esbuild.mjs';
import { clientOf, createPeer } from '../../src/runtime/protocol/rpc.ts';
import { createService } from '../../src/runtime/service/service.ts';
import { startModelServer } from './model-server.ts';
import { scratch } from './scratch.ts';

const CHECKOUT = path.resolve(import.meta.dirname, '../..');

let built;

/** plnt's folder with the runtime built from the current source, once a process. */
export function builtRoot() {
  return (built ??= (async () => {
    const root = scratch();
    for (const name of ['bundles', 'demos', 'node_modules', 'package.json'])
      fs.symlinkSync(path.join(CHECKOUT, name), path.join(root, name), 'junction');
    const { failed } = await build({ outdir: path.join(root, 'dist'), only: Object.keys(RUNTIME_BUNDLES) });
    if (failed.length) throw new Error(`The build failed: ${failed.join(', ')}`);
    return root;
  })());
}

/** Nothing of the machine's environment but what finds programs. */
export function cleanEnv(extra = {}) {
  const { PATH, SystemRoot, PATHEXT } = process.env;
  return { PATH, ...(SystemRoot && { SystemRoot, PATHEXT }), HOME: scratch(), ...extra };
}

const open = new Set<() => Promise<void>>();

/** Pass to `afterEach`: ends what the test started, and fails it if the model server refused a request. */
export async function closeAll() {
  const closers = [...open].reverse();
  open.clear();
  const errors = [];
  for (const close of closers) await close().catch((error) => errors.push(error));
  if (errors.length) throw errors[0];
}

/** A scripted model, a folder holding `files` and a scratch home, with the environment that joins them. */
export async function startWorld(
  script,
  { files = { 'a.txt': 'one\n' }, env = {}, server = {}, ...given } = {},
) {
  const { folder = scratch(files), home = path.join(scratch(), 'home'), expectFaults = false } = given;
  const model = await startModelServer(script, server);
  open.add(() => model.close({ expectFaults }));
  return { model, folder, home, env: cleanEnv({ PLNT_HOME: home, ...model.env, ...env }) };
}

/** The real service in this process, on a world. Further options (`editor`, `canAsk`) go to the service. */
export async function startService(world, options = {}) {
  const logged = [];
  const service = createService({
    home: world.home,
    root: await builtRoot(),
    cwd: world.folder,
    userHome: world.env.HOME,
    env: world.env,
    canAsk: false,
    dynamicRoles: true,
    demoPaceMs: 0,
    log: (error) => logged.push(error),
    ...options,
  });
  async function close() {
    open.delete(close);
    await service.close('killed');
    if (logged.length) throw logged[0];
  }
  open.add(close);
  return {
    ...world,
    ...clientOn((name, input, more) => service.dispatch('local', name, input, more), world),
    close,
  };
}

/** Short ways to do what most tests do, over any client of the runtime. */
export function clientOn(call, { folder }) {
  const session = async (fields = {}) =>
    (await call('create_session', { workspace: folder, ...fields })).session_id;

  /** Sends a message, with further fields in `message`, to a session that is made of `fields` if need be. */
  async function send(text, { session_id, message, ...fields } = {}) {
    session_id ??= await session(fields);
    return follow(session_id, call('send_message', { session_id, text, ...message }));
  }

  /** Follows a run. `events` fills as it goes, transient ones included, and `done` gives its result. */
  async function follow(session_id, starting) {
    const { seq } = await starting;
    const events = [];
    const of = (kind, agent) =>
      events
        .filter((e) => e.kind === kind && (agent === undefined || e.agent_id === agent))
        .map((e) => e.payload);
    const run = { session_id, events, of };
    const onItem = (batch) => events.push(...batch);
    const done = call('stream', { session_id, after: seq - 1, until_idle: true }, { onItem }).then(
      async () => ({
        ...run,
        turn: (await call('transcript', { session_id })).turns.at(-1),
      }),
    );
    done.catch(() => {});
    return { ...run, done };
  }

  return { call, session, send, follow, ask: async (text, fields) => (await send(text, fields)).done };
}

/** `startWorld` and `startService` in one. */
export async function startRuntime(script, { service, ...options } = {}) {
  return startService(await startWorld(script, options), service);
}

/** The built runtime as the editor starts it: a child that gets its key from `editor`, which has the EditorApi's calls. */
export async function forkRuntime(world, editor = {}, options = {}) {
  const { ANTHROPIC_API_KEY, ...env } = world.env;
  const child = fork(path.join(await builtRoot(), 'dist', 'runtime.js'), { env, execArgv: [], ...options });
  open.add(async () => void child.kill('SIGKILL'));
  const handlers = { settings: () => ({ ANTHROPIC_API_KEY }), unsaved_buffers: () => [], ...editor };
  const peer = createPeer((message) => child.send(message, () => {}), clientOf(handlers));
  child.on('message', peer.receive).on('exit', () => peer.close(new Error('The runtime has gone.')));
  return { ...world, child, ...clientOn(peer.call, world) };
}

/** Runs the built CLI in the world's folder. `done` gives `{code, stdout, stderr, bytes}`. */
export async function startCli(world, args, { input = '', env = {} } = {}) {
  const cli = path.join(await builtRoot(), 'dist', 'cli.js');
  const child = spawn(process.execPath, [cli, ...args], { cwd: world.folder, env: { ...world.env, ...env } });
  open.add(async () => void child.kill('SIGKILL'));
  pipeline(typeof input === 'string' || Buffer.isBuffer(input) ? [input] : input, child.stdin, () => {});
  const chunks = [];
  const seen = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (chunks.push(chunk), (seen.stdout += chunk)));
  child.stderr.setEncoding('utf8').on('data', (chunk) => (seen.stderr += chunk));
  const done = new Promise((resolve) => child.on('close', resolve)).then((code) => {
    const bytes = Buffer.concat(chunks);
    return { code, stdout: bytes.toString(), stderr: seen.stderr, bytes };
  });
  return { child, seen, done };
}

export const plnt = async (world, args, options?) => (await startCli(world, args, options)).done;

/** A scripted plan: `plan({id, bundle?, depends_on?, intent?}, ...)`. Without a bundle, an agent is an invented role. */
export function plan(...agents) {
  const fill = (agent) => ({
    role: agent.id,
    bundle: null,
    intent: `do the ${agent.id} part`,
    depends_on: [],
    ...agent,
  });
  return { json: { kind: 'agents', reason: 'It needs the code.', reply: null, agents: agents.map(fill) } };
}

export const chat = (reply, kind = 'chat') => ({
  json: { kind, reason: 'No agent is needed.', reply, agents: [] },
});
