import { plan } from '../../support/runtime.ts';

export const IDS = ['north', 'east', 'south', 'west'];
/** With a call and a result for each read, four agents store over 20,000 events. */
export const STEPS = 25;
export const FILES = { 'lines.txt': 'x\n'.repeat(3000) };
export const SETTINGS = { 'plnt.run.maxConcurrency': 4 };

const CALLS_A_STEP = 100;

/** A model's script for one very long run. `more(step)` gives further fields for each agent's reply. */
export function longScript(more) {
  const reads = (step) =>
    Array.from({ length: CALLS_A_STEP }, (_, index) => {
      const line = step * CALLS_A_STEP + index + 1;
      return { name: 'read_file', args: { path: 'lines.txt', start: line, end: line } };
    });
  const replies = () =>
    Array.from({ length: STEPS + 1 }, (_, step) => ({
      text: `Step ${step}.`,
      calls: step < STEPS ? reads(step) : [],
      usage: { input: 10, output: 10 },
      ...more(step),
    }));
  return {
    decide: [plan(...IDS.map((id) => ({ id })))],
    synthesize: ['All read.'],
    ...Object.fromEntries(IDS.map((id) => [id, replies()])),
  };
}
