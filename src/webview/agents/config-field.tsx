import type { VNode } from 'preact';
import { messageOf } from '../../runtime/protocol/errors.ts';
import { IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { type Field, isSame, parse, spell } from './config-fields.ts';

const MAX_ROWS = 12;

export interface Edit {
  /** Undefined when it is not set. */
  value: unknown;
  /** What was typed, which stays as it is while the user types on. */
  text?: string;
  problem?: string;
}

interface Props {
  id: string;
  field: Field;
  state: Edit;
  /** The runtime has refused its value. */
  refused: boolean;
  onEdit: (edit: Edit) => void;
}

const NOTES: Partial<Record<Field['control'], string>> = { lines: 'One to a line.', json: 'As JSON.' };

/** One setting, laid out as in VS Code's own settings. */
export function FieldRow(props: Props): VNode {
  const { id, field, state, onEdit } = props;
  const modified = state.value !== undefined || state.problem !== undefined;
  const note = [field.description, NOTES[field.control]].filter(Boolean).join(' ');
  const description = (
    <span id={`${id}-note`} class="field-note">
      {note}
    </span>
  );
  return (
    <div class={`field ${modified ? 'modified' : ''}`}>
      <div class="field-title">
        <label id={`${id}-label`} for={id} title={field.key}>
          {field.label}
        </label>
        {field.required && <span class="muted small">required</span>}
        {modified && (
          <IconButton
            icon="discard"
            label={`Reset ${field.label}`}
            onClick={() => onEdit({ value: undefined })}
          />
        )}
      </div>
      {field.control === 'switch' ? (
        <label class="check">
          <Control {...props} />
          {description}
        </label>
      ) : (
        <>
          {description}
          <Control {...props} />
        </>
      )}
      {state.problem && (
        <p class="field-problem" role="alert">
          {state.problem}
        </p>
      )}
    </div>
  );
}

function Control({ id, field, state, refused, onEdit }: Props): VNode {
  const { control, choices, fallback } = field;
  const shown = state.value === undefined ? fallback : state.value;
  const set = (value: unknown, text?: string): void =>
    onEdit({ value: isSame(value, fallback) ? undefined : value, text });
  const named = { id, 'aria-labelledby': `${id}-label`, 'aria-describedby': `${id}-note` };
  const common = { ...named, 'aria-invalid': refused || state.problem !== undefined };

  function type(text: string): void {
    try {
      set(parse(field, text), text);
    } catch (error) {
      onEdit({ value: state.value, text, problem: messageOf(error) });
    }
  }

  if (control === 'switch')
    return (
      <input
        {...common}
        type="checkbox"
        class="checkbox"
        checked={shown === true}
        onChange={() => set(shown !== true)}
      />
    );
  if (control === 'one') {
    const index = choices.findIndex(({ value }) => isSame(value, shown));
    return (
      <span class="select">
        <select
          class="text-field"
          {...common}
          value={index}
          onChange={(event) => set(choices[Number(event.currentTarget.value)]?.value)}
        >
          {(fallback === undefined || index < 0) && <option value={-1}>Not set</option>}
          {choices.map(({ label }, at) => (
            <option key={at} value={at}>
              {label}
            </option>
          ))}
        </select>
        <Icon name="chevron-down" />
      </span>
    );
  }
  if (control === 'several') {
    const has = (value: unknown): boolean =>
      Array.isArray(shown) && shown.some((item) => isSame(item, value));
    const toggle = (at: number): void =>
      set(choices.filter(({ value }, other) => has(value) !== (other === at)).map(({ value }) => value));
    return (
      <div {...named} role="group" class="checks">
        {choices.map(({ label, value }, at) => (
          <label key={at} class="check">
            <input type="checkbox" class="checkbox" checked={has(value)} onChange={() => toggle(at)} />
            <span>{label}</span>
          </label>
        ))}
      </div>
    );
  }
  const text = state.text ?? spell(field, shown);
  const typed = { ...common, class: `text-field ${control}`, value: text, spellcheck: false };
  if (control === 'text' || control === 'number') {
    const placeholder = control === 'number' ? spell(field, fallback) : undefined;
    return (
      <input
        {...typed}
        type="text"
        placeholder={placeholder}
        autocomplete="off"
        onInput={(event) => type(event.currentTarget.value)}
      />
    );
  }
  const rows = Math.min(MAX_ROWS, text.split('\n').length + 1);
  return <textarea {...typed} rows={rows} onInput={(event) => type(event.currentTarget.value)} />;
}
