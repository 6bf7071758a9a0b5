import { capReached } from '../agent/call-model.ts';
import { type AgentResult, type AgentScope, runAgent } from '../agent/run-agent.ts';
import { failureOf } from '../agent/stop.ts';
import { type Assignment, equip } from '../bundles/spec.ts';
import { explain } from '../protocol/errors.ts';
import type { Reins } from './controls.ts';
import type { Run } from './run.ts';

const UNSTARTED = { answer: null, error: null, tokens: 0, wall_seconds: 0 };

/** Equips an agent and runs it. Throws if it cannot be equipped. */
export async function startAgent(run: Run, reins: Reins, assignment: Assignment): Promise<AgentResult> {
  const { id } = assignment.planned;
  const { meter, attachments, rulesFor } = run;
  const { signal, inbox } = reins;
  const scope: AgentScope = {
    emit: run.emitAs(id),
    approve: run.approveAs(id),
    signal,
    inbox,
    meter,
    attachments,
    rulesFor,
  };
  try {
    return await runAgent(await equip(assignment, run.supplies, scope), scope);
  } finally {
    reins.release();
  }
}

/**
 * Puts a planned agent under the user's control while it waits, and returns what starts it. That gives no
 * result for an agent that was skipped.
 */
export function enlist(run: Run, id: string): (assign: () => Assignment) => Promise<AgentResult | undefined> {
  const emit = run.emitAs(id);
  const reins = run.controls.reinsOf(id);
  const skip = (): void => {
    reins.release();
    emit('agent_finished', { ...UNSTARTED, outcome: 'skipped' });
  };
  // When the whole run is stopped, its ending marks the agents that still wait.
  const onStop = (): void => {
    try {
      if (!run.signal.aborted) skip();
    } catch {
      // So it does when this could not be stored. An error thrown from a listener would end the process.
    }
  };
  reins.signal.addEventListener('abort', onStop);

  return async (assign) => {
    reins.signal.removeEventListener('abort', onStop);
    if (reins.signal.aborted) return undefined;
    if (capReached(run.meter)) return void skip();
    try {
      return await startAgent(run, reins, assign());
    } catch (error) {
      reins.release();
      const failure = failureOf(error);
      emit('agent_finished', { ...UNSTARTED, outcome: failure.stopped, error: explain(error) });
      return { failure, changed: [] };
    }
  };
}
