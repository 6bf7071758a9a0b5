/** What the commands that look at a workspace's agents share. */
import type { AgentsOverview } from '../../protocol/bundles.ts';
import type { Cli } from './cli.ts';

export const WORKSPACE = ['--workspace <folder>', 'the project (default: the current folder)'] as const;
export const JSON_FLAG = ['--json', 'print it as JSON'] as const;

export interface Listing {
  workspace?: string;
  json?: boolean;
}

export const overviewOf = ({ call, cwd }: Cli, { workspace = cwd }: Listing): Promise<AgentsOverview> =>
  call('agents_overview', { workspace });
