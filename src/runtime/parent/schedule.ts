import type { PlannedAgent } from '../protocol/plan.ts';

/**
 * Starts each agent the moment that its own dependencies have ended and a place is free, in the plan's order.
 * The plan must have no cycle. If `start` throws, the agents that are running still end before this does.
 */
export async function schedule(
  agents: readonly PlannedAgent[],
  concurrency: number,
  start: (agent: PlannedAgent) => Promise<void>,
): Promise<void> {
  const waiting = new Set(agents);
  const running = new Map<string, Promise<string>>();
  const ended = new Set<string>();
  try {
    while (ended.size < agents.length) {
      for (const agent of waiting) {
        if (running.size >= concurrency || !agent.depends_on.every((id) => ended.has(id))) continue;
        waiting.delete(agent);
        running.set(
          agent.id,
          start(agent).then(() => agent.id),
        );
      }
      const id = await Promise.race(running.values());
      running.delete(id);
      ended.add(id);
    }
  } finally {
    await Promise.allSettled(running.values());
  }
}
