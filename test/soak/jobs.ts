import { call } from '../support/model-server.ts';
import { plan } from '../support/runtime.ts';

const SLOTS = 200;
const slots = (tag) => Array.from({ length: SLOTS }, (_, i) => `${tag} slot ${i}.\n`).join('');

export const FILES = { 'a.txt': slots('a'), 'b.txt': slots('b'), 'src/c.txt': slots('c') };

/** Park and Miller's generator. `random(n)` is a whole number below `n`. */
export function seeded(seed) {
  let state = (seed * 7919 + 13) % 2147483647;
  const random = (n) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * n);
  random(1);
  return random;
}

const FAULTS = [
  { status: 529, headers: { 'retry-after-ms': '5' } },
  { status: 429, headers: { 'retry-after-ms': '5' } },
  { status: 400 },
  { text: 'Half a', cut: true },
  { text: 'Half a', garbage: true },
  { text: 'Half a', streamError: 'overloaded_error' },
  { text: 'Half a', stall: true },
];

function step(random, mark) {
  const path = Object.keys(FILES)[random(3)];
  const slot = ` slot ${random(SLOTS)}.\n`;
  return [
    call('write_file', { path: `made/${mark}`, content: `${mark}\n` }),
    call('edit_file', { path, old_text: slot, new_text: `${slot}${mark}\n` }),
    // It leaves a child behind, which must end with it.
    call('execute', {
      argv: ['sh', '-ec', `sleep 600 & mkdir -p made; echo ${mark} > made/${mark} || ! rm made/${mark}`],
    }),
    call('read_file', { path }),
  ][random(4)];
}

/** Run `number` of a soak: one to three agents with a few steps each, and a model that sometimes fails. */
export function makeJob(random, number) {
  const marks = [];
  const faulty = (replies) =>
    replies.flatMap((reply) => (random(25) ? [reply] : [FAULTS[random(FAULTS.length)], reply]));
  const agents = Array.from({ length: 1 + random(3) }, (_, i) => ({
    id: `j${number}a${i}`,
    bundle: 'coder',
    depends_on: i && random(2) ? [`j${number}a0`] : [],
  }));
  const replies = { decide: faulty([plan(...agents)]), synthesize: faulty(['Merged.']) };
  for (const { id } of agents) {
    const steps = Array.from({ length: 1 + random(4) }, (_, i) =>
      step(random, (marks[marks.length] = `mark-${number}-${id}-${i}`)),
    );
    replies[id] = faulty(
      [...steps, 'Done.'].map((reply) => ({
        ...(reply.calls ? reply : { text: reply }),
        delayMs: random(4),
      })),
    );
  }
  return { text: `job ${number}.`, marks, replies };
}

/** The model of all jobs. Earlier turns are quoted in a prompt, so the latest job that it names is the one. */
export function scriptOf(jobs) {
  return ({ purpose, agent, text }) => {
    const numbers = agent
      ? [/\d+/.exec(agent)[0]]
      : [...text.matchAll(/job (\d+)\./g)].map((match) => match[1]);
    return jobs[Math.max(...numbers)].replies[agent ?? purpose].shift() ?? 'Done.';
  };
}
