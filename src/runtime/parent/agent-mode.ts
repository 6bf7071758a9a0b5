import type { Install } from '../bundles/installs.ts';
import { titleOf } from '../protocol/fold.ts';
import { PARENT_ID } from '../protocol/plan.ts';
import { followUpFor, taskFor } from './briefing.ts';
import { historyOf } from './history.ts';
import { merge } from './merge.ts';
import type { Reply, Run } from './run.ts';
import { startAgent } from './start-agent.ts';

/**
 * Agent mode: one install takes the message. The session's `own` agent goes on with its conversation.
 * Any other is told the session so far, as a planned agent would be.
 */
export async function runAgentMode(run: Run, install: Install, own: boolean): Promise<Reply> {
  const { name } = install.bundle.manifest.meta;
  const id = name === PARENT_ID ? `${name}-agent` : name;
  const planned = { id, role: name, bundle: name, intent: titleOf(run.text), depends_on: [] };
  const memory = own ? run.memoryOf(`agent:${id}`) : undefined;
  const earlier = memory?.load();
  const result = await startAgent(run, run.controls.reinsOf(id), {
    planned,
    install,
    parent_id: null,
    task: taskFor(run, earlier ? '' : await historyOf(run)),
    resume: memory && { memory, earlier, followUp: followUpFor(run, id) },
  });
  return merge(run, [{ planned, result }], 1);
}
