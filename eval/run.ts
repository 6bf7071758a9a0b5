// npm run eval [-- --json] [--max-steps N] [plans] [tasks] [CASE...]: tries the model that the environment names.
import path from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/runtime/protocol/errors.ts';
import { addCost } from '../src/runtime/protocol/fold.ts';
import { formatCost, formatSeconds, formatTokens, plural } from '../src/runtime/protocol/format.ts';
import { type Result, type Subject, tryPlan, tryTask } from './harness.ts';
import { PLANS } from './plans.ts';
import { TASKS } from './tasks.ts';

const CASES = [
  ...PLANS.map((each) => ({
    group: 'plans',
    name: each.name,
    run: (subject: Subject) => tryPlan(subject, each),
  })),
  ...TASKS.map((each) => ({
    group: 'tasks',
    name: each.name,
    run: (subject: Subject) => tryTask(subject, each),
  })),
];

function figures(results: Result[]): string {
  const sum = (key: 'steps' | 'tokens' | 'seconds'): number =>
    results.reduce((total, each) => total + each[key], 0);
  const cost = formatCost(results.map(({ cost_usd }) => cost_usd).reduce(addCost, 0));
  return `${plural(sum('steps'), 'step')}, ${formatTokens(sum('tokens'))} tokens, ${cost}, ${formatSeconds(sum('seconds'))}`;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { json: { type: 'boolean' }, 'max-steps': { type: 'string', default: '40' } },
    allowPositionals: true,
  });
  const maxSteps = Number(values['max-steps']);
  if (!Number.isInteger(maxSteps) || maxSteps < 1)
    throw new Error(`--max-steps cannot be "${values['max-steps']}". Give a whole number above 0.`);
  const subject = { cli: path.resolve(import.meta.dirname, '../dist/cli.js'), env: process.env, maxSteps };
  const known = new Set(CASES.flatMap(({ group, name }) => [group, name]));
  const unknown = positionals.find((word) => !known.has(word));
  if (unknown) throw new Error(`There is no case "${unknown}". Choose from: ${[...known].join(', ')}.`);
  const wanted = new Set(positionals.length ? positionals : known);

  const done = new Map<string, Result[]>();
  for (const { group, name, run } of CASES.filter(
    (each) => wanted.has(each.group) || wanted.has(each.name),
  )) {
    const result = await run(subject);
    done.set(group, [...(done.get(group) ?? []), result]);
    const line = `${result.problem === null ? 'pass' : 'FAIL'}  ${name.padEnd(20)} ${figures([result])}  ${result.problem ?? ''}`;
    console.log(values.json ? JSON.stringify({ group, ...result }) : line.trimEnd());
  }
  if (values.json) return;
  console.log();
  for (const [group, results] of done) {
    const passed = results.filter(({ problem }) => problem === null).length;
    const rate = `${passed} of ${results.length} (${Math.round((100 * passed) / results.length)}%)`;
    console.log(`${results[0]?.model}, ${group}: ${rate}; ${figures(results)}`);
  }
}

await main().catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
