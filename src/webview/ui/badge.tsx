import type { VNode } from 'preact';

/** A count beside a label. It is left out of the label's accessible name. */
export function Badge({ count }: { count: number }): VNode {
  return (
    <span class="badge" aria-hidden="true">
      {count}
    </span>
  );
}
