import type { ComponentChildren, VNode } from 'preact';
import { hintOf, messageOf } from '../../runtime/protocol/errors.ts';
import { Button } from './button.tsx';
import { Icon } from './icon.tsx';

interface Props {
  kind: 'error' | 'warning' | 'info';
  icon?: string;
  message: string;
  hint?: string;
  /** Has screen readers say it as it appears. */
  alert?: boolean;
  children?: ComponentChildren;
}

export function Notice({ kind, icon = kind, message, hint, alert, children }: Props): VNode {
  return (
    <div class={`notice ${kind}`} role={alert ? 'alert' : undefined}>
      <Icon name={icon} />
      <div class="notice-body">
        <p>{message}</p>
        {hint && <p class="hint">{hint}</p>}
        {children}
      </div>
    </div>
  );
}

/** What a failed call threw, with its hint. Nothing while there is no error. */
export function Failure({ error, children }: { error: unknown; children?: ComponentChildren }): VNode | null {
  if (error === undefined) return null;
  return (
    <Notice kind="error" message={messageOf(error)} hint={hintOf(error)} alert>
      {children}
    </Notice>
  );
}

export function DismissibleFailure({ error, onDismiss }: { error: unknown; onDismiss: () => void }): VNode {
  return (
    <Failure error={error}>
      <Button look="link" onClick={onDismiss}>
        Dismiss
      </Button>
    </Failure>
  );
}
