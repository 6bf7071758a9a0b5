import type { ComponentChildren, VNode } from 'preact';

interface Props {
  label: string;
  open: boolean;
  onToggle: (open: boolean) => void;
  children: ComponentChildren;
}

/** The line that unfolds a step. Its button lies beside the content and not round it, since that may hold a link. */
export function StepRow({ label, open, onToggle, children }: Props): VNode {
  return (
    <div class="step-row">
      <button
        type="button"
        class="step-toggle"
        aria-expanded={open}
        aria-label={label}
        onClick={() => onToggle(!open)}
      />
      {children}
    </div>
  );
}
