import type { ComponentChildren, TargetedEvent, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from '../ui/button.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';

/** A form's fields by name, trimmed. An empty one is absent. */
export type Values = Record<string, string | undefined>;

interface FieldProps {
  label: string;
  name: string;
  help?: ComponentChildren;
  /** What it starts with. */
  value?: string | number;
  /** A password field drops line breaks, which a private key has. */
  type?: 'text' | 'password' | 'number' | 'lines' | 'masked lines';
  /** Makes it a choice among these values, each with its text. */
  choices?: Record<string, string>;
  suggestions?: readonly string[];
  placeholder?: string;
  required?: boolean;
  autofocus?: boolean;
  onInput?: (value: string) => void;
}

export function Field(props: FieldProps): VNode {
  const { label, help, value = '', type = 'text', choices, suggestions, placeholder, onInput } = props;
  const id = useId();
  const first = useRef(String(value)).current;
  useLayoutEffect(() => void (props.autofocus && document.getElementById(id)?.focus()), []);
  const shared = {
    id,
    class: 'text-field',
    name: props.name,
    required: props.required,
    'aria-describedby': help ? `${id}-help` : undefined,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onInput?.(currentTarget.value),
  };
  const typed = { ...shared, defaultValue: first, placeholder, spellcheck: false, autocomplete: 'off' };
  return (
    <div class="labelled">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...shared}>
          {Object.entries(choices).map(([choice, text]) => (
            <option key={choice} value={choice} selected={choice === first}>
              {text}
            </option>
          ))}
        </select>
      ) : type.endsWith('lines') ? (
        <textarea {...typed} class={`text-field ${type}`} rows={3} />
      ) : (
        <input {...typed} type={type as 'text'} step="any" list={suggestions && `${id}-list`} />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      )}
      {help && (
        <p id={`${id}-help`} class="muted small">
          {help}
        </p>
      )}
    </div>
  );
}

interface FormProps {
  /** The submit button's text. */
  action: string;
  /** What it throws is shown, and the fields keep their text. */
  onSubmit: (values: Values) => Promise<unknown>;
  onCancel?: () => void;
  children: ComponentChildren;
}

export function Form({ action, onSubmit, onCancel, children }: FormProps): VNode {
  const { busy, error, run } = useAction();
  const submit = (event: TargetedEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const entries = [...new FormData(event.currentTarget)].map(
      ([name, value]) => [name, (value as string).trim() || undefined] as const,
    );
    if (!busy) void run(() => onSubmit(Object.fromEntries(entries)));
  };
  return (
    <form class="fields" onSubmit={submit} aria-busy={busy}>
      {children}
      <Failure error={error} />
      <div class="buttons">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button look="primary" busy={busy} icon={busy ? 'loading' : undefined}>
          {action}
        </Button>
      </div>
    </form>
  );
}
