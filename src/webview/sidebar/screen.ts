import type { Client } from '../../runtime/protocol/rpc.ts';
import type { SidebarApi, SidebarCommand, SidebarState } from '../../runtime/protocol/sidebar.ts';

/** What every screen of the sidebar is given. */
export interface ScreenProps {
  client: Client<SidebarApi>;
  state: SidebarState;
  /** Calls the extension without waiting. A failure is shown at the top of the sidebar. */
  act: <N extends keyof SidebarApi>(name: N, input: SidebarApi[N]['input']) => void;
  /** The click handler for one of the extension's commands. */
  command: (command: SidebarCommand) => () => void;
}
