import type { Install } from '../bundles/installs.ts';
import type { Supplies } from '../bundles/spec.ts';
import type { Models } from '../models/model.ts';
import type { Session } from '../protocol/transcript.ts';
import type { RunWorkspace } from './run-workspace.ts';
import type { Settings } from './settings.ts';
import { stock } from './tenant-bundles.ts';
import type { Tenant } from './tenant.ts';

/** The agents that a session can use. */
export interface Roster {
  has: (slug: string) => boolean;
  /** `slug` or `slug@version`. Throws if it cannot be had. */
  get: (name: string) => Install;
  /** Those that the parent is offered, and why each of the others did not load. */
  offer: () => { installs: Install[]; broken: string[] };
}

export async function rosterOf(tenant: Tenant, _folder: Session['folder']): Promise<Roster> {
  await stock(tenant);
  const { has, get, list } = tenant.installs;
  return {
    has,
    get,
    offer() {
      const { installs, errors } = list();
      return {
        installs: installs.filter(({ enabled }) => enabled),
        broken: errors.map(({ error }) => error),
      };
    },
  };
}

export interface SupplyOptions {
  session: Session;
  settings: Settings;
  models: Models;
  workspace: RunWorkspace | undefined;
  signal: AbortSignal;
}

/** What a run's agents are equipped from. `close` ends whatever was started for them. */
export function openSupplies(
  { store }: Tenant,
  { settings, models, workspace }: SupplyOptions,
): Supplies & { close: () => Promise<void> } {
  return {
    models,
    builtinTools: workspace?.builtinTools,
    hasSecret: (name) => store.secrets.get(name) !== undefined,
    readOnly: settings.readOnly,
    roleBudget: settings.roleBudget,
    close: () => Promise.resolve(),
  };
}
