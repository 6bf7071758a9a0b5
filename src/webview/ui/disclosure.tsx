import type { ComponentChildren, VNode } from 'preact';
import { Icon } from './icon.tsx';
import { useRemembered } from './memory.ts';

export function Chevron({ open }: { open: boolean }): VNode {
  return <Icon name={open ? 'chevron-down' : 'chevron-right'} class="chevron" />;
}

interface Props {
  /** Under which it is remembered as open. */
  id: string;
  label: string;
  children: ComponentChildren;
}

/** A quiet line that unfolds. What it holds is in the page only while it is open. */
export function Disclosure({ id, label, children }: Props): VNode {
  const [open, setOpen] = useRemembered(id, false);
  return (
    <div class="disclosure">
      <button type="button" class="toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Chevron open={open} />
        <span>{label}</span>
      </button>
      {open && <div class="disclosed">{children}</div>}
    </div>
  );
}
