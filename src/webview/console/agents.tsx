import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BundleSummary, Config, InstallSummary } from '../../runtime/protocol/bundles.ts';
import { ConfigForm } from '../agents/config-form.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import type { PageProps } from './account.ts';
import { Dialog, FormDialog } from './dialog.tsx';
import { Loaded, Page, Pill, useData } from './parts.tsx';
import { linkTo } from './route.ts';

type Open =
  { kind: 'install'; agent: BundleSummary } | { kind: 'settings' | 'uninstall'; agent: InstallSummary };

const isNewer = (a: string, b: string): boolean => a.localeCompare(b, 'en', { numeric: true }) > 0;

export function Agents({ client, tenant }: PageProps): VNode {
  const data = useData(
    () => Promise.all([client('list_installs', {}), client('list_bundles', {}), client('list_secrets', {})]),
    [],
  );
  const [open, setOpen] = useState<Open>();
  const action = useAction();
  const act = (work: () => Promise<unknown>): void => void action.run(work).then(data.reload);
  const onClose = (): void => {
    setOpen(undefined);
    data.reload();
  };
  const install = (bundle: string, config?: Config): Promise<unknown> =>
    client('install', { bundle, config });
  const slug = open?.agent.name ?? '';

  function installed(agent: InstallSummary, catalog: BundleSummary[], secrets: string[]): VNode {
    const { name, version, enabled } = agent;
    const newer = catalog.find((other) => other.name === name && isNewer(other.version, version));
    const missing = agent.required_secrets.filter((secret) => !secrets.includes(secret));
    return (
      <Tile key={name} agent={agent} off={!enabled}>
        {missing.length > 0 && (
          <Notice kind="warning" message={`It needs ${missing.join(', ')}.`}>
            <a href={linkTo(tenant, 'settings')}>Set secrets</a>
          </Notice>
        )}
        <div class="buttons">
          <label class="tick">
            <input
              type="checkbox"
              class="checkbox"
              checked={enabled}
              onChange={() => act(() => client('update_install', { slug: name, enabled: !enabled }))}
            />
            Enabled
          </label>
          {newer && (
            <Button busy={action.busy} onClick={() => act(() => client('upgrade', { slug: name }))}>
              Upgrade to {newer.version}
            </Button>
          )}
          {agent.config_schema && (
            <IconButton
              icon="settings-gear"
              label={`Settings of ${name}`}
              onClick={() => setOpen({ kind: 'settings', agent })}
            />
          )}
          <IconButton
            icon="trash"
            label={`Uninstall ${name}`}
            onClick={() => setOpen({ kind: 'uninstall', agent })}
          />
        </div>
      </Tile>
    );
  }

  function available(agent: BundleSummary): VNode {
    const { required } = agent.config_schema ?? {};
    const asks = Array.isArray(required) && required.length > 0;
    return (
      <Tile key={agent.name} agent={agent}>
        <div class="buttons">
          <Button
            icon="add"
            onClick={() => (asks ? setOpen({ kind: 'install', agent }) : act(() => install(agent.name)))}
          >
            Install
          </Button>
        </div>
      </Tile>
    );
  }

  return (
    <Page
      title="Agents"
      about="The parent plans each request and hands its parts to the agents that are enabled."
    >
      <Failure error={action.error} />
      <Loaded data={data}>
        {([{ installs, errors }, { bundles }, { secrets }]) => {
          const rest = bundles.filter(({ name }) => !installs.some((other) => other.name === name));
          return (
            <>
              {errors.map(({ path, error }) => (
                <Notice key={path} kind="warning" message={error} />
              ))}
              <h2>Installed</h2>
              {installs.length ? (
                <div class="tiles">{installs.map((agent) => installed(agent, bundles, secrets))}</div>
              ) : (
                <p class="muted">None yet. Install one from the catalog to start a session.</p>
              )}
              {rest.length > 0 && (
                <>
                  <h2>Catalog</h2>
                  <div class="tiles">{rest.map(available)}</div>
                </>
              )}
            </>
          );
        }}
      </Loaded>
      {open?.kind === 'install' && (
        <Dialog title={`Install ${slug}`} onClose={onClose}>
          <ConfigForm
            schema={open.agent.config_schema}
            given={{}}
            action="Install"
            onSave={(config) => install(slug, config).then(onClose)}
          />
        </Dialog>
      )}
      {open?.kind === 'settings' && (
        <Dialog title={`Settings of ${slug}`} onClose={onClose}>
          <ConfigForm
            schema={open.agent.config_schema}
            given={open.agent.given_config}
            onSave={(config) => client('update_install', { slug, config }).then(onClose)}
          />
        </Dialog>
      )}
      {open?.kind === 'uninstall' && (
        <FormDialog
          title={`Uninstall ${slug}?`}
          action="Uninstall"
          danger
          onClose={onClose}
          onSubmit={() => client('uninstall', { slug })}
        >
          <p>Its settings go with it. Past sessions stay.</p>
        </FormDialog>
      )}
    </Page>
  );
}

function Tile(props: { agent: BundleSummary; off?: boolean; children: ComponentChildren }): VNode {
  const { name, version, description, tools } = props.agent;
  return (
    <article class="panel tile" aria-label={name}>
      <div class="tile-name">
        <h3>{name}</h3>
        <span class="muted small">{version}</span>
        {props.off && <Pill>off</Pill>}
      </div>
      <p>{description}</p>
      <p class="muted small tile-tools">{tools.length > 0 && `Tools: ${tools.join(', ')}`}</p>
      {props.children}
    </article>
  );
}
