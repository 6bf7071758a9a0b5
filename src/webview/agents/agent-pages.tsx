import type { VNode } from 'preact';
import type { AgentsOverview, BundleSummary } from '../../runtime/protocol/bundles.ts';
import { Button } from '../ui/button.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useLoaded } from '../ui/use-loaded.ts';
import { fieldsOf } from './config-fields.ts';
import { ConfigForm } from './config-form.tsx';
import { Fault, Grant, Names, Needs, Page, Part, PathLink, Withdraw } from './page.tsx';
import { useView } from './view.ts';

type Item<Key extends keyof AgentsOverview> = AgentsOverview[Key][number];

/** What a bundle may use. */
function Reach({ bundle, servers }: { bundle: BundleSummary; servers?: boolean }): VNode {
  const { tools, required_secrets, required_servers } = bundle;
  return (
    <>
      <Part title="Tools">{tools.length ? <Names names={tools} /> : <p class="muted">It has none.</p>}</Part>
      {required_secrets.length > 0 && (
        <Part title="Secrets" note="Its own tools get these, and no others.">
          <Names names={required_secrets} />
        </Part>
      )}
      {servers && required_servers.length > 0 && (
        <Part title="MCP servers">
          <Names names={required_servers} />
        </Part>
      )}
    </>
  );
}

export function InstallPage({ install }: { install: Item<'installs'> }): VNode {
  const { overview, client, act, command } = useView();
  const { name, version, description, enabled, source, upgrade, config_schema, given_config } = install;
  const servers = new Set([
    ...install.required_servers,
    ...overview.servers.map((one) => one.name),
    ...install.servers,
  ]);
  const buttons = (
    <>
      {enabled && (
        <Button look="primary" onClick={() => act('use_agent', { name })}>
          Use in Chat
        </Button>
      )}
      {upgrade && (
        <Button look="primary" onClick={command('upgradeAgent', name)}>
          {upgrade === version ? 'Upgrade from Source' : `Upgrade to ${upgrade}`}
        </Button>
      )}
      <Button
        look={enabled ? 'secondary' : 'primary'}
        onClick={command(enabled ? 'disableAgent' : 'enableAgent', name)}
      >
        {enabled ? 'Disable' : 'Enable'}
      </Button>
      <Button onClick={command('uninstallAgent', name)}>Uninstall</Button>
    </>
  );
  const facts = [
    version,
    !enabled && 'Disabled',
    source ? (
      <>
        From <PathLink path={source} />
      </>
    ) : (
      'From the catalog'
    ),
  ];
  return (
    <Page icon="robot" {...{ name, facts, description, buttons }}>
      <Needs {...install} />
      {overview.errors.flatMap((fault) =>
        fault.path === source ? <Fault key={fault.error} fault={fault} /> : [],
      )}
      {fieldsOf(config_schema, given_config).length > 0 && (
        <Part title="Settings">
          <ConfigForm
            key={install.digest}
            schema={config_schema}
            given={given_config}
            onSave={(config) => client('save_config', { slug: name, config })}
          />
        </Part>
      )}
      {servers.size > 0 && (
        <Part
          title="MCP servers"
          note="It gets the tools of those that are ticked. They act outside the private copy, so you are asked first."
        >
          {[...servers].map((server) => (
            <Grant key={server} install={install} server={server} label={server} />
          ))}
        </Part>
      )}
      <Reach bundle={install} />
    </Page>
  );
}

export function ProjectAgentPage({ bundle }: { bundle: Item<'project_bundles'> }): VNode {
  const { act } = useView();
  const { name, version, description, path, approval } = bundle;
  const buttons = (
    <>
      <Button look={approval.approved ? 'primary' : 'secondary'} onClick={() => act('use_agent', { name })}>
        Use in Chat
      </Button>
      <Button onClick={() => act('open_path', { path })}>Open Files…</Button>
      <Withdraw approval={approval} />
    </>
  );
  return (
    <Page icon="robot" facts={[version, <PathLink path={path} />]} {...{ name, description, buttons }}>
      <Needs {...bundle} />
      <Reach bundle={bundle} servers />
    </Page>
  );
}

export function AlteredPage({
  install: { name, path, source },
}: {
  install: Item<'broken_installs'>;
}): VNode {
  const { overview, command, select } = useView();
  const origin = source ?? overview.catalog.find((bundle) => bundle.name === name)?.path;
  const buttons = (
    <>
      {origin && (
        <Button look="primary" onClick={() => select(`offer:${origin}`)}>
          Install Again…
        </Button>
      )}
      <Button onClick={command('uninstallAgent', name)}>Uninstall</Button>
    </>
  );
  return (
    <Page icon="robot" facts={['Altered', <PathLink path={path} />]} {...{ name, buttons }}>
      <Notice
        kind="error"
        message="Its files were changed after it was installed, so it will not run."
        hint="Installing it again discards those changes, and keeps your settings. To change an agent, edit its source."
      />
    </Page>
  );
}

/** A bundle of the catalog, a folder or a Markdown agent, before it is installed. */
export function OfferPage({ path }: { path: string }): VNode {
  const { overview, client } = useView();
  const { value: bundle, error } = useLoaded(() => client('inspect_bundle', { path }), [path, overview]);
  if (error !== undefined) {
    return (
      <Page icon="package" name={path.split(/[\\/]/).at(-1) ?? path} facts={[<PathLink path={path} />]}>
        <Failure error={error} />
      </Page>
    );
  }
  if (!bundle) return <Progress>Reading it…</Progress>;
  const { name, version, description, config_schema, notes } = bundle;
  const present = overview.installs.find((install) => install.name === name);
  const keys = fieldsOf(config_schema, {}).map(({ key }) => key);
  const given = Object.fromEntries(
    Object.entries(present?.given_config ?? {}).filter(([key]) => keys.includes(key)),
  );
  const form = (
    <ConfigForm
      schema={config_schema}
      given={given}
      action="Install"
      onSave={(config) => client('install', { path, config })}
    />
  );
  const facts = [version, 'Not installed', <PathLink path={path} />];
  return (
    <Page
      icon={/\.md$/i.test(path) ? 'markdown' : 'package'}
      {...{ name, facts, description }}
      buttons={!keys.length && form}
    >
      {present && (
        <Notice
          kind="warning"
          message={`You have ${name} ${present.version}. This takes its place, unless its version is lower.`}
        />
      )}
      {notes.map((note) => (
        <Notice key={note} kind="info" message={note} />
      ))}
      <Reach bundle={bundle} servers />
      {keys.length > 0 && <Part title="Settings">{form}</Part>}
    </Page>
  );
}
