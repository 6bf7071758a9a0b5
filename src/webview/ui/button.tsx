import type { ComponentChildren, VNode } from 'preact';
import { Icon } from './icon.tsx';
import { useFocusHeir } from './use-focus-heir.ts';

interface Props {
  children: ComponentChildren;
  look?: 'primary' | 'secondary' | 'link';
  icon?: string;
  disabled?: boolean;
  /** Ignores clicks as `disabled` does, but keeps the focus. */
  busy?: boolean;
  /** Without it, the button submits its form. */
  onClick?: () => void;
}

export function Button({ children, look = 'secondary', icon, disabled, busy, onClick }: Props): VNode {
  return (
    <button
      type={onClick ? 'button' : 'submit'}
      class={`button ${look}`}
      ref={useFocusHeir()}
      disabled={disabled}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
    >
      {icon && <Icon name={icon} />}
      <span>{children}</span>
    </button>
  );
}

interface IconProps {
  icon: string;
  label: string;
  class?: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, class: extra = '', disabled, onClick }: IconProps): VNode {
  return (
    <button
      type="button"
      class={`icon-button ${extra}`}
      ref={useFocusHeir()}
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
