import type { EditorApi, Environment } from '../protocol/editor.ts';
import type { Owner } from '../protocol/owner.ts';
import type { CallOptions, Client } from '../protocol/rpc.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { TenantRecords } from '../store/tenant-records.ts';
import type { Settings } from './settings.ts';
import type { Tenants } from './tenants.ts';

export interface Places {
  /** `$PLNT_HOME`. */
  home: string;
  /** plnt's own folder, which holds `dist`, `bundles` and `demos`. */
  root: string;
  /** What relative paths start from. */
  cwd: string;
  userHome: string;
}

/** What an entry point tells the service. */
export interface ServiceOptions extends Places {
  env: Environment;
  editor?: Client<EditorApi>;
  /** Whether a person is there to approve commands. */
  canAsk: boolean;
  /** Whether the parent may invent roles, unless a setting says. */
  dynamicRoles: boolean;
  /** Whether it serves others than the machine's user, who then get only what the operator allows. */
  served?: boolean;
  /** The tenant that is made on first use. Unless the process serves others, it is `local`. */
  ownTenant?: string;
  /** For faults that have no caller to go to. */
  log: (error: unknown) => void;
  /** The scripted demo's pause after each word. */
  demoPaceMs?: number;
}

/** What all tenants of one process share. */
export interface Host extends ServiceOptions {
  owner: Owner;
  records: TenantRecords;
  tenants: Tenants;
  sandbox: Sandbox;
  /** The settings as they are now, or as they would be with `trial` in place of the editor's. */
  settings: (trial?: Environment) => Promise<Settings>;
}

/** Who is calling over HTTP. */
export interface Caller {
  role: 'admin' | 'tenant';
  /** The server listens on loopback only, and the request came through no proxy. */
  direct: boolean;
}

/** With no `caller`, the machine's own user is calling. */
export type CallContext<Item = never> = CallOptions<Item> & { caller?: Caller };
