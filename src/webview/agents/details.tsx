import type { VNode } from 'preact';
import { type EntryId, secretsOf } from '../../runtime/protocol/agents-view.ts';
import { Button } from '../ui/button.tsx';
import { AlteredPage, InstallPage, OfferPage, ProjectAgentPage } from './agent-pages.tsx';
import { nameOfFault } from './entries.ts';
import { Fault, Names, Page, Part, PathLink } from './page.tsx';
import { ServerPage } from './server-page.tsx';
import { useView } from './view.ts';

/** The page of the selected entry. When that has gone, as after an uninstall, it is the first page again. */
export function Details({ id }: { id: EntryId | null }): VNode {
  const { overview, command } = useView();
  const [, kind, key = ''] = /^(\w+):([^]*)$/.exec(id ?? '') ?? [];
  const find = <T extends { name: string }>(wanted: string, items: T[]): T | undefined =>
    items.find(({ name }) => kind === wanted && name === key);

  if (kind === 'offer') return <OfferPage path={key} />;
  const install = find('agent', overview.installs);
  if (install) return <InstallPage install={install} />;
  const bundle = find('agent', overview.project_bundles);
  if (bundle) return <ProjectAgentPage bundle={bundle} />;
  const altered = find('agent', overview.broken_installs);
  if (altered) return <AlteredPage install={altered} />;
  const server = find('server', overview.servers);
  if (server) return <ServerPage server={server} />;

  const skill = find('skill', overview.skills);
  if (skill) {
    return (
      <Page
        icon="book"
        name={skill.name}
        description={skill.description}
        facts={['Skill', <PathLink path={skill.path} />]}
      >
        <p class="muted">
          Every agent that reads files sees this description, and loads the skill when it fits.
        </p>
      </Page>
    );
  }

  const secret = find('secret', secretsOf(overview));
  if (secret) {
    const { name, stored, users } = secret;
    const buttons = (
      <>
        <Button look="primary" onClick={command('setSecret', name)}>
          {stored ? 'Replace…' : 'Set…'}
        </Button>
        {stored && <Button onClick={command('deleteSecret', name)}>Delete</Button>}
      </>
    );
    const description = 'Only the agents and MCP servers that name it get its value. The model never does.';
    return (
      <Page icon="key" facts={['Secret', stored ? 'Stored' : 'Missing']} {...{ name, description, buttons }}>
        {users.length > 0 && (
          <Part title="Used by">
            <Names names={users} />
          </Part>
        )}
      </Page>
    );
  }

  const fault = overview.errors.find(({ error }) => kind === 'problem' && error === key);
  if (fault) {
    return (
      <Page icon="error" name={nameOfFault(fault)} facts={['Did not load. The other agents go on working.']}>
        <Fault fault={fault} />
      </Page>
    );
  }

  return (
    <Page
      icon="organization"
      name="Agents"
      facts={[]}
      description="plnt plans each request, and hands its parts to the agents whose descriptions fit. Select one to change its settings, or to give it MCP servers."
    >
      <Part
        title="Write your own"
        note="An agent is a folder with a prompt and a short manifest. It can have tools in Python or TypeScript."
      >
        <Button look="link" icon="add" onClick={command('newAgent')}>
          New agent…
        </Button>
      </Part>
      <Part
        title="Bring what you have"
        note="The Markdown agents, skills and MCP servers that this project has for VS Code, Claude Code or Copilot are listed here too."
      >
        <Button look="link" icon="package" onClick={command('installAgent')}>
          Install from a folder or a Markdown file…
        </Button>
        <Button look="link" icon="mcp" onClick={command('editServers')}>
          Add an MCP server…
        </Button>
      </Part>
    </Page>
  );
}
