import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { InstallSummary } from '../../../runtime/protocol/bundles.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { FormDialog } from '../dialog.tsx';
import { Field } from '../form.tsx';
import { Panel, Pill } from '../parts.tsx';
import type { ModelProps } from './model.tsx';

export function Secrets(props: ModelProps & { installs: readonly InstallSummary[] }): VNode {
  const { client, model, secrets, installs, reload } = props;
  const [open, setOpen] = useState<{ kind: 'set' | 'delete'; name: string }>();
  const onClose = (): void => {
    setOpen(undefined);
    reload();
  };
  const needs = [
    ...installs.flatMap(({ name, required_secrets }) =>
      required_secrets.map((secret) => ({ secret, by: name })),
    ),
    ...(model.api_key_secret ? [{ secret: model.api_key_secret, by: 'the model' }] : []),
  ];
  const names = [...new Set([...secrets, ...needs.map(({ secret }) => secret)])].sort();
  return (
    <Panel
      title="Secrets"
      about="An agent's tools get only those that it asks for. A value is never shown again."
      tools={
        <Button icon="add" onClick={() => setOpen({ kind: 'set', name: '' })}>
          Add secret
        </Button>
      }
    >
      {names.length === 0 && <p class="muted">There are no secrets.</p>}
      {names.length > 0 && (
        <ul class="rows">
          {names.map((name) => {
            const users = needs.filter(({ secret }) => secret === name).map(({ by }) => by);
            const isSet = secrets.includes(name);
            return (
              <li key={name}>
                <p class="row-text">
                  <code>{name}</code> {!isSet && <Pill tone="warning">not set</Pill>}{' '}
                  {users.length > 0 && <span class="muted small">for {users.join(', ')}</span>}
                </p>
                <div class="buttons">
                  <IconButton
                    icon="edit"
                    label={`Set ${name}`}
                    onClick={() => setOpen({ kind: 'set', name })}
                  />
                  {isSet && (
                    <IconButton
                      icon="trash"
                      label={`Delete ${name}`}
                      onClick={() => setOpen({ kind: 'delete', name })}
                    />
                  )}
                </div>
              </li>
            );
          })}
        </ul>
      )}
      {open?.kind === 'set' && (
        <FormDialog
          title={open.name ? `Set ${open.name}` : 'Add a secret'}
          action="Save"
          onClose={onClose}
          onSubmit={({ name = open.name, value = '' }) => client('set_secret', { name, value })}
        >
          {!open.name && <Field label="Name" name="name" placeholder="GITHUB_TOKEN" required />}
          <Field label="Value" name="value" type="masked lines" required />
        </FormDialog>
      )}
      {open?.kind === 'delete' && (
        <FormDialog
          title={`Delete ${open.name}?`}
          action="Delete"
          danger
          onClose={onClose}
          onSubmit={() => client('delete_secret', { name: open.name })}
        >
          <p>Whatever needs it cannot run until it is set again.</p>
        </FormDialog>
      )}
    </Panel>
  );
}
