/** What passes between the editor's Agents view and the extension. */
import type { ApprovalRequest } from './approvals.ts';
import type { AgentsOverview, BundleError, Config } from './bundles.ts';
import type { RuntimeApi } from './operations.ts';
import type { Signature } from './rpc.ts';

/** `offer` is followed by the path of what could be installed, `problem` by its text, and the rest by a name. */
export type EntryId = `${'agent' | 'offer' | 'server' | 'skill' | 'secret' | 'problem'}:${string}`;

export interface AgentsState {
  /** Null until it has first loaded. */
  overview: AgentsOverview | null;
  /** Why it could not be loaded. */
  failure: string | null;
  /** The folder whose own agents and servers are listed. */
  folder: string | null;
  trusted: boolean;
  /** The entry that a command has asked to show. `turn` tells one asking from the next. */
  wanted: { id: EntryId; turn: number } | null;
}

/** Each is also `plnt.<name>` in the palette, where it asks for the name that it is not given. */
export type AgentsCommand =
  | 'newAgent'
  | 'installAgent'
  | 'enableAgent'
  | 'disableAgent'
  | 'upgradeAgent'
  | 'uninstallAgent'
  | 'editServers'
  | 'setSecret'
  | 'deleteSecret';

type Action<Input> = Signature<Input, void>;

/** A secret's value never passes through the view. */
export interface AgentsViewApi {
  /** Sends the state at once and after each change. */
  watch_state: Signature<Record<string, never>, void, AgentsState>;
  run_command: Action<{ command: AgentsCommand; name?: string }>;
  inspect_bundle: RuntimeApi['inspect_bundle'];
  install: Action<{ path: string; config: Config }>;
  save_config: Action<{ slug: string; config: Config }>;
  give_server: Action<{ slug: string; server: string; given: boolean }>;
  set_approval: Action<{ request: ApprovalRequest; approved: boolean }>;
  check_server: Signature<{ name: string }, RuntimeApi['check_server']['output']>;
  /** Opens a new chat with that agent. */
  use_agent: Action<{ name: string }>;
  /** Opens a file, or of a folder a file that the user picks. Lines count from 1. */
  open_path: Action<{ path: string; line?: number }>;
}

/** Each secret that is stored or wanted, with the agents and servers that use it. */
export function secretsOf(overview: AgentsOverview): { name: string; stored: boolean; users: string[] }[] {
  const { installs, project_bundles, servers, secrets } = overview;
  const users = [...installs, ...project_bundles, ...servers];
  const names = new Set([...users.flatMap((user) => user.missing_secrets), ...secrets]);
  return [...names].map((name) => ({
    name,
    stored: secrets.includes(name),
    users: users.filter((user) => user.required_secrets.includes(name)).map((user) => user.name),
  }));
}

/** The error's text without the place that it starts with. */
export function causeOfFault({ error, file, line }: BundleError): string {
  const place = `${file}${line ? `:${line}` : ''}: `;
  return error.startsWith(place) ? error.slice(place.length) : error;
}
