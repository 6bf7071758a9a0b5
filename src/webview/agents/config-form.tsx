import type { VNode } from 'preact';
import { useEffect, useId, useState } from 'preact/hooks';
import type { Config } from '../../runtime/protocol/bundles.ts';
import { messageOf } from '../../runtime/protocol/errors.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { type Edit, FieldRow } from './config-field.tsx';
import { fieldsOf, isSame } from './config-fields.ts';
import './config-form.css';

export interface ConfigFormProps {
  schema: Config | null;
  /** What the user has set, without the schema's defaults. */
  given: Config;
  /** Gets all that is set, to replace `given`. What it throws is shown in the form. */
  onSave: (config: Config) => Promise<unknown>;
  /** Another label for "Save". Such a form can be sent with nothing changed. */
  action?: string;
}

/**
 * A bundle's settings, in the editor and the console alike. A setting that is left at its default is not saved,
 * so that it follows a new version's default.
 */
export function ConfigForm({ schema, given, onSave, action }: ConfigFormProps): VNode {
  const id = useId();
  const [edits, setEdits] = useState<ReadonlyMap<string, Edit>>(new Map());
  const [saved, setSaved] = useState(false);
  const saving = useAction();
  const fields = fieldsOf(schema, given);
  const values = new Map(Object.entries(given));
  for (const [key, { value }] of edits) values.set(key, value);
  const config = Object.fromEntries([...values].filter(([, value]) => value !== undefined));
  const mistyped = [...edits.values()].some(({ problem }) => problem);
  const changed = mistyped || !isSame(config, given);
  // The runtime's message names each field as "key: problem" or "key.0: problem".
  const refusal = saving.error === undefined ? '' : messageOf(saving.error);

  // Once what was typed is stored, the form follows `given` again.
  useEffect(() => void (changed || setEdits(new Map())), [JSON.stringify(given)]);

  function edit(next: ReadonlyMap<string, Edit>): void {
    setEdits(next);
    setSaved(false);
    saving.dismiss();
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (mistyped || saving.busy || !(await saving.run(() => onSave(config)))) return;
    setSaved(true);
  }

  if (!fields.length && !action) return <p class="muted">It has no settings.</p>;
  return (
    <form class="config-form" aria-label="Settings" noValidate onSubmit={(event) => void submit(event)}>
      {fields.map((field, index) => (
        <FieldRow
          key={field.key}
          id={`${id}-${index}`}
          field={field}
          state={edits.get(field.key) ?? { value: values.get(field.key) }}
          refused={[':', '.'].some((end) => refusal.includes(` ${field.key}${end}`))}
          onEdit={(next) => edit(new Map(edits).set(field.key, next))}
        />
      ))}
      {refusal && <Notice kind="error" message={refusal} alert />}
      <div class="buttons">
        <Button look="primary" busy={saving.busy} disabled={mistyped || (!changed && !action)}>
          {action ?? 'Save'}
        </Button>
        {changed && !saved && !action && <Button onClick={() => edit(new Map())}>Discard</Button>}
        <span class="muted small" role="status">
          {saved && !action ? 'Saved.' : ''}
        </span>
      </div>
    </form>
  );
}
