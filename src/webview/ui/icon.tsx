import type { VNode } from 'preact';

interface Props {
  /** A codicon's name. `loading` spins. */
  name: string;
  /** Without one, the icon is decoration and screen readers skip it. */
  label?: string;
  class?: string;
}

export function Icon({ name, label, class: extra = '' }: Props): VNode {
  const classes = `codicon codicon-${name} ${extra}`;
  return label ? (
    <span class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <span class={classes} aria-hidden="true" />
  );
}
