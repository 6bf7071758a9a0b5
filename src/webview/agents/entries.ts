/** The rows of the Agents view's list. */
import { causeOfFault, type EntryId, secretsOf } from '../../runtime/protocol/agents-view.ts';
import type { AgentsOverview, BundleError, ProjectApproval } from '../../runtime/protocol/bundles.ts';

export interface Flag {
  text: string;
  icon: 'error' | 'warning' | 'arrow-circle-up' | 'circle-slash';
}

export interface Entry {
  id: EntryId;
  icon: string;
  name: string;
  description: string;
  /** What needs the user's attention. */
  flag?: Flag | undefined;
}

export interface Section {
  title: string;
  entries: Entry[];
}

interface Standing {
  missing_secrets: string[];
  unavailable: string | null;
  approval?: ProjectApproval | null;
  enabled?: boolean;
  upgrade?: string | null;
}

function flagOf({ enabled, approval, missing_secrets, unavailable, upgrade }: Standing): Flag | undefined {
  if (enabled === false) return { text: 'disabled', icon: 'circle-slash' };
  if (approval?.approved === false) return { text: 'not approved', icon: 'warning' };
  if (missing_secrets.length) return { text: 'needs a secret', icon: 'warning' };
  if (unavailable) return { text: 'unavailable', icon: 'error' };
  return upgrade ? { text: 'upgrade', icon: 'arrow-circle-up' } : undefined;
}

/** Its folder and file, which is enough to tell one from another. */
export function nameOfFault({ path, file = path }: BundleError): string {
  return file.split(/[\\/]/).slice(-2).join('/');
}

export function sectionsOf(overview: AgentsOverview): Section[] {
  const { installs, broken_installs, project_bundles, catalog, agent_files, servers, skills, errors } =
    overview;
  const agent = (item: Standing & { name: string; description: string }): Entry => ({
    id: `agent:${item.name}`,
    icon: 'robot',
    name: item.name,
    description: item.description,
    flag: flagOf(item),
  });
  const sections: Record<string, Entry[]> = {
    Problems: errors
      .filter((fault) => !broken_installs.some(({ path }) => path === fault.path))
      .map((fault) => ({
        id: `problem:${fault.error}`,
        icon: 'error',
        name: nameOfFault(fault),
        description: causeOfFault(fault),
      })),
    'This project': project_bundles.map(agent),
    Installed: [
      ...installs.map(agent),
      ...broken_installs.map(({ name }): Entry => ({
        id: `agent:${name}`,
        icon: 'robot',
        name,
        description: 'Its files were changed after it was installed.',
        flag: { text: 'altered', icon: 'error' },
      })),
    ],
    Available: [...catalog, ...agent_files]
      .filter(({ installed }) => !installed)
      .map((item) => ({
        id: `offer:${item.path}`,
        icon: 'version' in item ? 'package' : 'markdown',
        name: item.name,
        description: item.description,
      })),
    'MCP servers': servers.map((server) => ({
      id: `server:${server.name}`,
      icon: 'mcp',
      name: server.name,
      description: server.target,
      flag: flagOf(server),
    })),
    Skills: skills.map(({ name, description }) => ({ id: `skill:${name}`, icon: 'book', name, description })),
    Secrets: secretsOf(overview).map(({ name, stored, users }) => ({
      id: `secret:${name}`,
      icon: 'key',
      name,
      description: users.length ? `For ${users.join(', ')}` : 'No agent or server here names it.',
      flag: stored ? undefined : { text: 'missing', icon: 'warning' },
    })),
  };
  return Object.entries(sections).map(([title, entries]) => ({ title, entries }));
}
