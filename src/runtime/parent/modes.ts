import { capReached, checkRunCap } from '../agent/call-model.ts';
import { type AgentResult, runAgent } from '../agent/run-agent.ts';
import { failureOf } from '../agent/stop.ts';
import type { Install } from '../bundles/installs.ts';
import { type Assignment, equip } from '../bundles/spec.ts';
import { explain } from '../protocol/errors.ts';
import { titleOf } from '../protocol/fold.ts';
import { PARENT_ID, type PlannedAgent } from '../protocol/plan.ts';
import { followUpFor, type Report, taskFor } from './briefing.ts';
import { decide, type Team } from './decide.ts';
import { historyOf } from './history.ts';
import { merge } from './merge.ts';
import { type Reply, type Run, scopeOf } from './run.ts';
import { schedule } from './schedule.ts';

const UNSTARTED = { answer: null, error: null, tokens: 0, wall_seconds: 0 };

/** Parent mode: decide, run the plan, merge. A run that gives no reply throws the reason. */
export async function runParentMode(run: Run, team: Team): Promise<Reply> {
  const history = await historyOf(run);
  const { plan, calls } = await decide(run, team, history);
  const agents = plan.agents ?? [];
  const reply = plan.reply?.trim() || null;
  run.emitAs(PARENT_ID)('parent_decision', { decision: plan.kind, reason: plan.reason, reply, agents });
  if (plan.kind !== 'agents') {
    return {
      text: reply ?? '',
      output: null,
      source: plan.kind === 'chat' ? 'parent' : 'clarify',
      agents: [],
    };
  }

  const results = new Map<string, AgentResult | undefined>();
  const reportOf = (planned: PlannedAgent): Report => ({ planned, result: results.get(planned.id) });
  await schedule(agents, team.concurrency, async (planned) => {
    const task = taskFor(run, history, {
      intent: planned.intent,
      team: agents.filter((other) => other !== planned && !planned.depends_on.includes(other.id)),
      upstream: agents.filter((other) => planned.depends_on.includes(other.id)).map(reportOf),
    });
    const install = team.installs.find(({ bundle }) => bundle.manifest.meta.name === planned.bundle) ?? null;
    results.set(planned.id, await start(run, { planned, install, parent_id: PARENT_ID, task }));
  });
  if (![...results.values()].some((result) => result?.answer)) checkRunCap(run.meter);
  return merge(run, agents.map(reportOf), calls + 1);
}

/**
 * Agent mode: one install takes the message. With `resume` it goes on with its own conversation;
 * without, it is told the session so far, as a planned agent would be.
 */
export async function runAgentMode(run: Run, install: Install, resume: boolean): Promise<Reply> {
  const { name } = install.bundle.manifest.meta;
  const id = name === PARENT_ID ? `${name}-agent` : name;
  const planned = { id, role: name, bundle: name, intent: titleOf(run.text), depends_on: [] };
  const assignment: Assignment = {
    planned,
    install,
    parent_id: null,
    task: taskFor(run, resume ? '' : await historyOf(run)),
    resume: resume ? { memory: run.memoryOf(id), followUp: followUpFor(run) } : undefined,
  };
  const scope = scopeOf(run, id);
  const result = await runAgent(await equip(assignment, run.supplies, scope), scope);
  return merge(run, [{ planned, result }], 1);
}

/** Runs a planned agent, or records why it does not start. */
async function start(run: Run, assignment: Assignment): Promise<AgentResult | undefined> {
  const scope = scopeOf(run, assignment.planned.id);
  if (run.signal.aborted || capReached(run.meter)) {
    scope.emit('agent_finished', { ...UNSTARTED, outcome: 'skipped' });
    return undefined;
  }
  return equip(assignment, run.supplies, scope).then(
    (agent) => runAgent(agent, scope),
    (error: unknown) => {
      scope.emit('agent_finished', { ...UNSTARTED, outcome: 'error', error: explain(error) });
      return { failure: failureOf(error), changed: [] };
    },
  );
}
