import type { AgentsOverview, BundleSummary, ProjectApproval } from '../../protocol/bundles.ts';
import { inform, oneLine, paint, plain, print, printTable } from './terminal.ts';

const DESCRIPTION_LENGTH = 70;

const unapproved = (approval: ProjectApproval | null): string | false =>
  approval?.approved === false && 'not approved';
const joined = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join(', ');

export function describeAgents(overview: AgentsOverview): void {
  const { installs, project_bundles, catalog, agent_files, skills } = overview;
  const row = (
    { name, version = '', description }: Pick<BundleSummary, 'name' | 'description'> & { version?: string },
    state: string,
  ): string[] => [name, version, state, oneLine(description, DESCRIPTION_LENGTH)];
  printTable([
    ['AGENT', 'VERSION', 'STATE', 'DESCRIPTION'],
    ...installs.map((install) => {
      const { enabled, unavailable, upgrade } = install;
      const state = enabled ? 'installed' : 'disabled';
      return row(install, joined(state, unavailable && 'unavailable', upgrade && `upgrade to ${upgrade}`));
    }),
    ...project_bundles.map((bundle) =>
      row(bundle, joined('in the project', unapproved(bundle.approval), bundle.unavailable && 'unavailable')),
    ),
    ...[...catalog, ...agent_files].flatMap((item) => (item.installed ? [] : [row(item, 'not installed')])),
  ]);
  if (skills.length) {
    print('');
    const rows = skills.map(({ name, origin, description }) => [
      oneLine(name),
      origin,
      oneLine(description, DESCRIPTION_LENGTH),
    ]);
    printTable([['SKILL', 'FROM', 'DESCRIPTION'], ...rows]);
  }
  describeProblems([...installs, ...project_bundles], overview);
}

export function describeServers(overview: AgentsOverview): void {
  const rows = overview.servers.map(({ name, origin, approval, unavailable, agents, target }) => [
    oneLine(name),
    joined(origin, unapproved(approval), unavailable && 'unavailable'),
    agents.join(', ') || 'none',
    oneLine(target),
  ]);
  if (rows.length) printTable([['SERVER', 'FROM', 'AGENTS', 'STARTS'], ...rows]);
  else inform(plain(`There are no MCP servers. Add yours to ${overview.servers_file}.`));
  describeProblems(overview.servers, overview);
}

function describeProblems(items: { unavailable: string | null }[], { errors }: AgentsOverview): void {
  for (const problem of [
    ...items.flatMap(({ unavailable }) => unavailable ?? []),
    ...errors.map(({ error }) => error),
  ]) {
    inform(`${paint('yellow', 'warning:')} ${plain(problem)}`);
  }
}
