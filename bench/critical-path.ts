// How much longer a run of four agents takes than the longest chain of its model calls.
// Usage: node bench/critical-path.ts [--rounds 3]. Exits 1 if the target is missed.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { call } from '../test/support/model-server.ts';
import { closeAll, plan } from '../test/support/runtime.ts';
import { INTERFACES } from './support/interfaces.ts';
import { median, report, timed } from './support/measure.ts';

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '3' } } });

/** Quicker than a hosted model's usual call, which makes the target harder. */
const CALL_MS = 1000;

// A scheduler that waited for whole layers would take 4 + 4 calls here, not 6.
const AGENTS = [
  { id: 'short', calls: 2, depends_on: [] },
  { id: 'long', calls: 4, depends_on: [] },
  { id: 'after-short', calls: 4, depends_on: ['short'] },
  { id: 'after-both', calls: 2, depends_on: ['short', 'long'] },
];
const endOf = (id: string): number => {
  const { calls, depends_on } = AGENTS.find((agent) => agent.id === id);
  return calls + Math.max(0, ...depends_on.map(endOf));
};
/** With the plan and the merge. */
const CRITICAL_MS = (Math.max(...AGENTS.map(({ id }) => endOf(id))) + 2) * CALL_MS;

async function script({ purpose, agent, body }): Promise<unknown> {
  await sleep(CALL_MS);
  if (purpose === 'decide')
    return plan(...AGENTS.map(({ id, depends_on }) => ({ id, bundle: 'coder', depends_on })));
  const step = (body.messages.length + 1) / 2;
  if (purpose !== 'act' || step === AGENTS.find(({ id }) => id === agent).calls) return 'Done.';
  return step % 2
    ? call('write_file', { path: `${agent}-${step}.txt`, content: 'text\n' })
    : call('read_file', { path: 'a.txt' });
}

console.log(`Four agents, ${CALL_MS} ms a model call, medians of ${values.rounds} rounds after a first`);
for (const [name, open] of Object.entries(INTERFACES)) {
  const { ask } = await open(script, {});
  const samples = [];
  for (let round = 0; round <= Number(values.rounds); round++) samples.push(await timed(() => ask('Go.')));
  report(name, median(samples.slice(1)), {
    versus: { ms: CRITICAL_MS, of: 'the critical path', target: 1.05 },
  });
  await closeAll();
}
