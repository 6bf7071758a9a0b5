import { startServer } from '../../test/support/server.ts';
import { forkRuntime, plnt, startWorld } from '../../test/support/runtime.ts';

/** What a user does with a session. Each call returns once the interface has delivered all of its answer. */
export interface Interface {
  model: { requests: unknown[] };
  /** Starts a session with `coder`, or without `bundle` with the parent, and returns its id when the run has ended. */
  ask: (text: string, options?: { session_id?: string; bundle?: string }) => Promise<string>;
  read: (what: 'patch' | 'apply' | 'transcript', session_id: string) => Promise<unknown>;
}

type Open = (script: unknown, options: object) => Promise<Interface>;

function over(model, client, call): Interface {
  return {
    model,
    async ask(text, fields) {
      const { session_id, turn } = await client.ask(text, fields);
      if (turn.outcome !== 'ok') throw new Error(turn.error);
      return session_id;
    },
    read: (what, session_id) => call(what, { session_id }),
  };
}

export const INTERFACES: Record<string, Open> = {
  /** The child process and the channel that the extension uses. */
  async editor(script, options) {
    const runtime = await forkRuntime(await startWorld(script, options));
    return over(runtime.model, runtime, runtime.call);
  },

  async CLI(script, options) {
    const world = await startWorld(script, options);
    const run = async (...args: string[]): Promise<string> => {
      const { code, stderr } = await plnt(world, args);
      if (code !== 0) throw new Error(stderr);
      return stderr;
    };
    const WORDS = { patch: ['diff'], apply: ['apply'], transcript: ['show', '--json'] };
    return {
      model: world.model,
      async ask(text, { session_id, bundle } = {}) {
        const said = await run(
          ...(bundle ? ['run', bundle] : ['ask']),
          text,
          ...(session_id ? ['--session', session_id] : []),
        );
        return /session (\w+)/.exec(said)[1];
      },
      read: (what, session_id) => run(...WORDS[what], session_id),
    };
  },

  async HTTP(script, options) {
    const server = await startServer(script, options);
    const tenant = await server.tenant('acme');
    return over(server.model, tenant, tenant.admin);
  },
};
