import { randomUUID } from 'node:crypto';
import type { AgentScope } from '../agent/run-agent.ts';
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
