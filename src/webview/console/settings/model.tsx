import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ModelHealth, ModelSettings } from '../../../runtime/protocol/models.ts';
import type { RuntimeApi } from '../../../runtime/protocol/operations.ts';
import { Button } from '../../ui/button.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { useAction } from '../../ui/use-action.ts';
import type { WebClient } from '../../web/page.tsx';
import { FormDialog } from '../dialog.tsx';
import { Field, type Values } from '../form.tsx';
import { Panel, Pill } from '../parts.tsx';

const PROVIDERS = { anthropic: 'Anthropic', openai: 'OpenAI or compatible', ollama: 'Ollama' };
const APIS = { '': 'By the address', chat: 'Chat Completions', responses: 'Responses' };
const NUMBERS = {
  num_ctx: 'Context window, in tokens',
  max_tokens: 'Longest reply, in tokens',
  cost_in_per_m: 'Input price, $ per million',
  cost_out_per_m: 'Output price, $ per million',
};
const KEY_SECRET = 'MODEL_API_KEY';

export interface ModelProps {
  client: WebClient;
  model: RuntimeApi['get_model']['output'];
  secrets: readonly string[];
  reload: () => void;
}

export function Model(props: ModelProps): VNode {
  const { client, model, reload } = props;
  const [open, setOpen] = useState<'edit' | 'remove'>();
  const [health, setHealth] = useState<ModelHealth>();
  const checking = useAction();
  const own = model.source === 'tenant';
  const check = (): void => {
    setHealth(undefined);
    void checking.run(() => client('model_health', {}).then(setHealth));
  };
  const onClose = (): void => {
    setOpen(undefined);
    setHealth(undefined);
    checking.dismiss();
    reload();
  };
  return (
    <Panel
      title="Model"
      about="A health check makes a few small calls to the model."
      tools={
        <>
          {model.source !== 'none' && (
            <Button busy={checking.busy} icon={checking.busy ? 'loading' : 'pulse'} onClick={check}>
              Check health
            </Button>
          )}
          <Button onClick={() => setOpen('edit')}>{own ? 'Edit' : 'Use your own'}</Button>
          {own && <Button onClick={() => setOpen('remove')}>Remove</Button>}
        </>
      }
    >
      {model.provider ? (
        <div>
          <p>
            <span class="row-title">{model.model ?? "The provider's default"}</span>{' '}
            <Pill>{own ? "this tenant's own" : "the server's"}</Pill>
          </p>
          <p class="muted small">{[PROVIDERS[model.provider], model.base_url].filter(Boolean).join(' · ')}</p>
        </div>
      ) : (
        <Notice
          kind="warning"
          message="No model is connected."
          hint="Use your own, or ask the operator to give the server one."
        />
      )}
      <Failure error={checking.error} />
      {health && <Health health={health} />}
      {open === 'edit' && <ModelDialog {...props} reload={onClose} />}
      {open === 'remove' && (
        <FormDialog
          title="Remove this model?"
          action="Remove"
          danger
          onClose={onClose}
          onSubmit={() => client('delete_model', {})}
        >
          <p>Runs then use the server's model, if it has one. The key stays among the secrets.</p>
        </FormDialog>
      )}
    </Panel>
  );
}

function Health({ health }: { health: ModelHealth }): VNode {
  return (
    <div class="health" role="status">
      <strong>{health.ok ? 'The model works.' : 'The model has a problem.'}</strong>
      <ul>
        {health.checks.map(({ name, ok, detail, hint }) => (
          <li key={name}>
            <Icon
              name={ok ? 'pass' : 'error'}
              label={ok ? 'Passed' : 'Failed'}
              class={ok ? 'status-done' : 'status-failed'}
            />
            <p>
              <strong>{name}</strong> <span class="muted">{detail}</span> {hint}
            </p>
          </li>
        ))}
      </ul>
    </div>
  );
}

function ModelDialog({ client, model, secrets, reload }: ModelProps): VNode {
  const own: Partial<ModelSettings> = model.source === 'tenant' ? model : {};
  async function save({ key, ...values }: Values): Promise<void> {
    const numbers = Object.keys(NUMBERS).map((name) => [name, values[name] && Number(values[name])] as const);
    const api_key_secret = values.api_key_secret ?? (key && KEY_SECRET);
    await client('set_model', { ...values, ...Object.fromEntries(numbers), api_key_secret } as ModelSettings);
    if (key && api_key_secret) await client('set_secret', { name: api_key_secret, value: key });
  }
  return (
    <FormDialog title="Your own model" action="Save" onClose={reload} onSubmit={save}>
      <div class="fields paired">
        <Field label="Provider" name="provider" choices={PROVIDERS} value={own.provider} />
        <Field label="Model" name="model" value={own.model} />
      </div>
      <Field
        label="Address"
        name="base_url"
        value={own.base_url}
        help="Leave it empty for the provider's own."
      />
      <Field
        label="API key"
        name="key"
        type="password"
        help={
          own.api_key_secret ? `Leave it empty to keep ${own.api_key_secret}.` : 'It is kept as a secret.'
        }
      />
      <details>
        <summary>More settings</summary>
        <div class="fields paired">
          <Field
            label="Secret that holds the key"
            name="api_key_secret"
            value={own.api_key_secret}
            suggestions={secrets}
            placeholder={KEY_SECRET}
          />
          <Field label="Model for deep work" name="deep_model" value={own.deep_model} />
          {Object.entries(NUMBERS).map(([name, label]) => (
            <Field
              key={name}
              label={label}
              name={name}
              type="number"
              value={own[name as keyof typeof NUMBERS]}
            />
          ))}
          <Field label="OpenAI protocol" name="api" choices={APIS} value={own.api} />
        </div>
      </details>
    </FormDialog>
  );
}
