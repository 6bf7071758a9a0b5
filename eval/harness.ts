import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import type { Environment } from '../src/runtime/protocol/editor.ts';
import type { Payload, StoredEvent } from '../src/runtime/protocol/events.ts';
import { addCost } from '../src/runtime/protocol/fold.ts';
import { plural } from '../src/runtime/protocol/format.ts';
import { put, scratch } from '../test/support/scratch.ts';
import type { PlanCase } from './plans.ts';
import type { Task } from './tasks.ts';

export interface Subject {
  /** The built CLI. */
  cli: string;
  /** Names the model. */
  env: Environment;
  /** A case that has not ended after this many model calls is stopped, and fails. */
  maxSteps?: number;
}

export interface Result {
  name: string;
  /** Why the case failed. Null if it passed. */
  problem: string | null;
  model: string | undefined;
  /** Model calls. */
  steps: number;
  tokens: number;
  cost_usd: number | null;
  seconds: number;
}

/** The run is killed as soon as there is a plan. */
export async function tryPlan(subject: Subject, planCase: PlanCase): Promise<Result> {
  const run = await ask(subject, [planCase.message, '--workspace', 'demo:notes-api'], 'parent_decision');
  const plan = run.events.find((event) => event.kind === 'parent_decision')?.payload;
  return { name: planCase.name, problem: plan ? faultInPlan(planCase, plan) : run.error, ...run.totals };
}

export async function tryTask(subject: Subject, task: Task): Promise<Result> {
  const folder = folderFor(task);
  const run = await ask(subject, [task.message, '--workspace', folder, '--apply']);
  return { name: task.name, problem: run.error ?? faultInFolder(task, folder), ...run.totals };
}

export function folderFor({ files }: Task): string {
  return scratch({
    'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
    ...files,
  });
}

export function faultInPlan(
  wanted: PlanCase,
  { decision, agents }: Payload<'parent_decision'>,
): string | null {
  if (decision !== wanted.kind) return `${decision} instead of ${wanted.kind}`;
  const team = wanted.agents ?? [];
  const chosen = agents.map(({ bundle }) => bundle);
  if (chosen.length !== team.length || !team.every((fit) => fit.some((bundle) => chosen.includes(bundle))))
    return `chose ${chosen.map((bundle) => bundle ?? 'a role').join(', ')}`;
  const ordered = agents.some(({ depends_on }) => depends_on.length);
  if (ordered !== (wanted.ordered ?? ordered))
    return ordered ? 'a needless dependency' : 'a missing dependency';
  const lost = wanted.keeps?.find((words) => !agents.some(({ intent }) => intent.includes(words)));
  return lost ? `no intent keeps "${lost}"` : null;
}

export function faultInFolder(task: Task, folder: string): string | null {
  const prelude = `import assert from 'node:assert/strict'; import fs from 'node:fs'; const read = (name) => fs.readFileSync(name, 'utf8');`;
  put(folder, { 'hidden-check.mjs': `${prelude}\n${task.check}` });
  // The check runs what a model wrote, so it may read this folder, and can't write files or start programs.
  const flags = ['--permission', `--allow-fs-read=${folder}`];
  const passes = (): boolean =>
    spawnSync(process.execPath, [...flags, 'hidden-check.mjs'], { cwd: folder, env: {}, timeout: 30_000 })
      .status === 0;
  if (!passes()) return 'the hidden check failed';
  for (const mutant of task.mutants ?? []) {
    put(folder, mutant);
    if (passes()) return 'the tests miss a planted bug';
  }
  return null;
}

async function ask({ cli, env, maxSteps = Infinity }: Subject, args: string[], until?: StoredEvent['kind']) {
  const started = performance.now();
  const child = spawn(process.execPath, [cli, 'ask', '--json', ...args], {
    cwd: scratch(),
    env: { ...env, PLNT_HOME: path.join(scratch(), 'home') },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [closed, stderr] = [once(child, 'close'), child.stderr.toArray()];
  const events: StoredEvent[] = [];
  let begun = 0;
  for await (const line of createInterface(child.stdout)) {
    if (child.killed) continue;
    const event: StoredEvent = JSON.parse(line);
    events.push(event);
    if (event.kind === 'model_call') begun++;
    if (event.kind === until || begun > maxSteps) child.kill('SIGINT');
  }
  const [code] = await closed;
  const said = Buffer.concat(await stderr)
    .toString()
    .trim();
  // With no event at all, it is the set-up that failed and not the model.
  if (!events.length) throw new Error(said);
  const calls = events.flatMap((event) => (event.kind === 'model_result' ? event.payload : []));
  const error = events.find((event) => event.kind === 'run_error')?.payload.error ?? (code ? said : null);
  return {
    events,
    error: begun > maxSteps ? `no answer in ${plural(maxSteps, 'step')}` : error,
    totals: {
      model: events.find((event) => event.kind === 'run_started')?.payload.model,
      steps: calls.length,
      tokens: calls.reduce((sum, { tokens }) => sum + tokens, 0),
      cost_usd: calls.map(({ cost_usd }) => cost_usd).reduce(addCost, 0),
      seconds: (performance.now() - started) / 1000,
    },
  };
}
