import { randomUUID } from 'node:crypto';
import type { AgentScope } from '../agent/run-agent.ts';
import { unlessAborted } from '../protocol/abort.ts';
import type { ApprovalRequest } from '../protocol/approvals.ts';
import { explain } from '../protocol/errors.ts';

/**
 * Something that must happen before an agent starts, and that may take time, ask the user or fail. It is
 * reported as a call of step 0, which every view can show. `work` returns what to say of its success.
 */
export async function setUpStep(
  { emit, approve, signal }: AgentScope,
  tool: string,
  name: string,
  work: (approve: (request: ApprovalRequest) => Promise<void>) => Promise<string>,
): Promise<void> {
  const call = { step: 0, call_id: randomUUID(), tool };
  emit('tool_call', { ...call, args: { name } });
  try {
    const output = await work((request) => approve(request, call.call_id, signal));
    emit('tool_result', { ...call, ok: true, output, read: [] });
  } catch (error) {
    emit('tool_result', { ...call, ok: false, output: explain(error), read: [] });
    throw error;
  }
}

/**
 * A set-up that a run's agents share. The first to need it does it, in its own card. If that agent is stopped
 * meanwhile, the next one begins again. `work` must end when its agent is stopped; the others just stop waiting.
 */
export function sharedSetUp<T>(): (key: unknown, scope: AgentScope, work: () => Promise<T>) => Promise<T> {
  const attempts = new Map<unknown, { signal: AbortSignal; result: Promise<T> }>();
  return async function take(key, scope, work) {
    const attempt = attempts.get(key) ?? { signal: scope.signal, result: work() };
    attempts.set(key, attempt);
    try {
      return await (attempt.signal === scope.signal
        ? attempt.result
        : unlessAborted(attempt.result, scope.signal));
    } catch (error) {
      if (scope.signal.aborted || !attempt.signal.aborted) throw error;
      if (attempts.get(key) === attempt) attempts.delete(key);
      return take(key, scope, work);
    }
  };
}
