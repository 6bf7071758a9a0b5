import { checkRunCap } from '../agent/call-model.ts';
import type { AgentResult } from '../agent/run-agent.ts';
import { PlntError } from '../protocol/errors.ts';
import { PARENT_ID, type PlannedAgent } from '../protocol/plan.ts';
import { type Report, taskFor } from './briefing.ts';
import { decide, type Team } from './decide.ts';
import { historyOf } from './history.ts';
import { merge } from './merge.ts';
import type { Retry } from './retry.ts';
import type { Reply, Run } from './run.ts';
import { schedule } from './schedule.ts';
import { enlist } from './start-agent.ts';

interface Work {
  /** The whole plan, and what the user dropped from it. */
  plan: readonly PlannedAgent[];
  dropped: readonly PlannedAgent[];
  /** The part of it to run now. `results` holds the rest. */
  agents: readonly PlannedAgent[];
  results: Map<string, AgentResult | undefined>;
  history: string;
  /** The parent's next step. */
  step: number;
}

/** Parent mode: decide, run the plan, merge. A run that gives no reply throws the reason. */
export async function runParentMode(run: Run, team: Team, approvePlan: boolean): Promise<Reply> {
  const emit = run.emitAs(PARENT_ID);
  const history = await historyOf(run);
  const { plan, calls } = await decide(run, team, history);
  const { kind: decision, reason } = plan;
  const reply = plan.reply?.trim() || null;
  const proposed = plan.agents ?? [];
  let agents = proposed;
  if (approvePlan && decision === 'agents') {
    const answer = run.controls.proposePlan(proposed);
    emit('plan_proposed', { reason, agents });
    agents = await answer;
  }
  emit('parent_decision', { decision, reason, reply, agents });
  if (decision !== 'agents') {
    return {
      text: reply ?? '',
      output: null,
      source: decision === 'chat' ? 'parent' : 'clarify',
      agents: [],
    };
  }
  const dropped = proposed.filter(({ id }) => !agents.some((agent) => agent.id === id));
  return carryOut(run, team, { plan: agents, dropped, agents, results: new Map(), history, step: calls + 1 });
}

/** Runs part of an earlier plan again, with no planning call, and merges afresh. */
export async function runRetry(
  run: Run,
  team: Team,
  { plan, dropped, again, results }: Retry,
): Promise<Reply> {
  const agents = plan
    .filter(({ id }) => again.includes(id))
    .map((agent) => ({ ...agent, depends_on: agent.depends_on.filter((id) => again.includes(id)) }));
  const reason = `Running ${again.join(' and ')} again.`;
  run.emitAs(PARENT_ID)('parent_decision', { decision: 'agents', reason, reply: null, agents });
  return carryOut(run, team, { plan, dropped, agents, results, history: await historyOf(run), step: 1 });
}

async function carryOut(run: Run, team: Team, work: Work): Promise<Reply> {
  const { plan, dropped, agents, results, history } = work;
  const reportOf = (planned: PlannedAgent): Report => ({ planned, result: results.get(planned.id) });
  const starters = new Map(agents.map(({ id }) => [id, enlist(run, id)]));
  await schedule(agents, team.concurrency, async (planned) => {
    const needs = plan.find(({ id }) => id === planned.id)?.depends_on ?? [];
    const result = await starters.get(planned.id)?.(() => {
      const install =
        team.installs.find(({ bundle }) => bundle.manifest.meta.name === planned.bundle) ?? null;
      if (planned.bundle && !install)
        throw new PlntError('conflict', `${planned.bundle} is no longer installed and enabled.`);
      if (!install && !team.dynamicRoles) throw new PlntError('conflict', 'Invented roles are turned off.');
      const task = taskFor(run, history, {
        intent: planned.intent,
        team: plan.filter(({ id }) => id !== planned.id && !needs.includes(id)),
        upstream: plan.filter(({ id }) => needs.includes(id)).map(reportOf),
        dropped,
      });
      return { planned, install, parent_id: PARENT_ID, task };
    });
    results.set(planned.id, result);
  });
  if (![...results.values()].some((result) => result?.answer)) checkRunCap(run.meter);
  return merge(run, plan.map(reportOf), work.step);
}
