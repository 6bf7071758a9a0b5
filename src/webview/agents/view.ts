import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { AgentsCommand, AgentsViewApi, EntryId } from '../../runtime/protocol/agents-view.ts';
import type { AgentsOverview } from '../../runtime/protocol/bundles.ts';
import type { Client } from '../../runtime/protocol/rpc.ts';

/** What every part of the Agents view works with. */
export interface View {
  overview: AgentsOverview;
  client: Client<AgentsViewApi>;
  /** Makes a call whose failure the page shows. */
  act: <N extends keyof AgentsViewApi>(name: N, input: AgentsViewApi[N]['input']) => void;
  /** A handler for a button. */
  command: (command: AgentsCommand, name?: string) => () => void;
  select: (id: EntryId) => void;
  /** Text with the open folder's path taken out of the paths in it. */
  short: (text: string) => string;
}

export const ViewContext = createContext<View | null>(null);

export const useView = (): View => useContext(ViewContext) as View;
