import type { Suggestion } from '../../runtime/protocol/drafts.ts';
import type { Runtime } from '../runtime.ts';
import { bestMatches, candidateOf, marksIn } from './fuzzy.ts';

export interface AgentChoice {
  name: string;
  description: string;
  /** The workspace defines it. */
  project: boolean;
}

/** The agents that can take a message in `folder`. A project's own replaces an install of the same name. */
export async function agentChoices({ call }: Runtime, folder: string | null): Promise<AgentChoice[]> {
  const { installs, project_bundles } = await call('agents_overview', { workspace: folder ?? undefined });
  const all = [
    ...installs.filter(({ enabled }) => enabled).map((install) => ({ ...install, project: false })),
    ...project_bundles.map((bundle) => ({ ...bundle, project: true })),
  ];
  const byName = new Map(all.map(({ name, description, project }) => [name, { name, description, project }]));
  return [...byName.values()].sort((a, b) => a.name.localeCompare(b.name));
}

export const iconOf = ({ project }: AgentChoice): string => (project ? 'repo' : 'hubot');

export function agentRows(choices: AgentChoice[], query: string): Suggestion[] {
  const candidates = choices.map((choice) => ({ ...candidateOf(choice.name), choice }));
  return bestMatches(candidates, query, choices.length).map(({ choice }) => ({
    icon: iconOf(choice),
    label: choice.name,
    detail: choice.description,
    marks: marksIn(choice.name, query),
    insert: choice.name,
  }));
}
