import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { MemoryContext, useRemembered } from '../../ui/memory.ts';

const KEY = 'approve-plan';

/** Tells, when it is called, whether the box is ticked. */
export function useApprovesPlan(): () => boolean {
  const memory = useContext(MemoryContext);
  return () => memory.get(KEY) === true;
}

export function ApprovePlan(): VNode {
  const [on, setOn] = useRemembered(KEY, false);
  return (
    <label class="tick muted small">
      <input type="checkbox" class="checkbox" checked={on} onChange={() => setOn(!on)} />
      Show me the plan first
    </label>
  );
}
