import type { EditorApi, Environment } from '../protocol/editor.ts';
import type { Owner } from '../protocol/owner.ts';
import type { Client } from '../protocol/rpc.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Settings } from './settings.ts';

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
  /** For faults that have no caller to go to. */
  log: (error: unknown) => void;
  /** The scripted demo's pause after each word. */
  demoPaceMs?: number;
}

/** What all tenants of one process share. */
export interface Host extends ServiceOptions {
  owner: Owner;
  sandbox: Sandbox;
  /** The settings as they are now, or as they would be with `trial` in place of the editor's. */
  settings: (trial?: Environment) => Promise<Settings>;
}
