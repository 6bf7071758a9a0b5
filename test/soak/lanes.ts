import { once } from 'node:events';
import { forkRuntime, startCli } from '../support/runtime.ts';

// A lane is one user of the home. `kill` is SIGKILL for the process that it has at that moment, and `decide` says
// whether everything was decided. `died` hears of a process that ended without having been told to.

export function editorLane(world, ledger, died) {
  let runtime;
  let latest = Promise.resolve();
  const current = () => (latest = latest.then(alive));
  async function alive() {
    if (runtime && !runtime.child.killed && runtime.child.connected) return runtime;
    const { child } = (runtime = await forkRuntime(world, {}, { silent: true }));
    let said = '';
    child.stderr.on('data', (chunk) => (said = (said + chunk).slice(-3000)));
    child.on('close', (code) => code && died(said));
    return runtime;
  }
  return {
    create: async () => (await current()).session(),
    async run(session_id, text) {
      const { call } = await current();
      const { seq } = await call('send_message', { session_id, text });
      await call(
        'stream',
        { session_id, after: seq - 1, until_idle: true },
        { onItem: (events) => events.forEach(ledger.published) },
      );
    },
    decide: async (session_id, how) => !(await (await current()).call(how, { session_id })).conflicts.length,
    stop: async (session_id) => (await current()).call('kill', { session_id }),
    kill: () => runtime?.child.kill('SIGKILL'),
    async close() {
      const { child } = await current();
      child.disconnect();
      await once(child, 'exit');
    },
  };
}

export function cliLane(world, ledger, died, create) {
  let child;
  async function plnt(...args) {
    const cli = await startCli(world, args);
    ({ child } = cli);
    const result = await cli.done;
    if (/^Node\.js v/m.test(result.stderr)) died(result.stderr);
    return result;
  }
  return {
    create,
    async run(session_id, text) {
      const { stdout } = await plnt('ask', text, '--session', session_id, '--json');
      for (const line of stdout.split('\n').slice(0, -1)) ledger.published(JSON.parse(line));
    },
    decide: async (session_id, how) => (await plnt(how, session_id)).code === 0,
    stop: async () => child?.kill('SIGINT'),
    kill: () => child?.kill('SIGKILL'),
    close: async () => {},
  };
}
