import { PlntError } from '../protocol/errors.ts';
import { isBuiltIn } from '../store/tenant-records.ts';
import { realPathOf } from '../workspace/copy/disk.ts';
import { findRepository } from '../workspace/copy/repository.ts';
import { relativeTo } from '../workspace/paths.ts';
import type { Caller } from './host.ts';
import type { Tenant } from './tenant.ts';

/** Hidden by a dot, or on macOS and Windows by a flag. */
const HIDDEN = /^(\.|Library$|AppData$)/i;

/** The folders that a tenant's key may reach. All paths are real. */
export interface Reach {
  roots: readonly string[];
  /** For the sole tenant of a personal server. */
  personal?: { cwd: string; userHome: string };
}

const contains = (outer: string, inner: string): boolean => relativeTo(outer, inner) !== null;

export function isWithinReach(folder: string, { roots, personal }: Reach): boolean {
  if (roots.some((root) => contains(root, folder))) return true;
  if (!personal) return false;
  const { cwd, userHome } = personal;
  // A server that was started in the home, or in `/`, has no working folder to offer.
  if (!contains(cwd, userHome) && contains(cwd, folder)) return true;
  // The home itself would bring its hidden folders along.
  const inHome = relativeTo(userHome, folder);
  return Boolean(inHome) && !HIDDEN.test(inHome?.split('/', 1)[0] ?? '');
}

function reachOf({ host, store }: Tenant, caller: Caller | undefined): Reach {
  const roots = host.records.find(store.id)?.workspace_roots ?? [];
  const isSole = (): boolean => host.records.list().every(({ id }) => id === store.id || isBuiltIn(id));
  if (!caller?.direct || !isSole()) return { roots };
  return { roots, personal: { cwd: realPathOf(host.cwd), userHome: realPathOf(host.userHome) } };
}

/** Refuses a tenant's key a folder that is out of its reach, alike whether or not the folder exists. */
export function checkFolder(tenant: Tenant, folder: string, caller: Caller | undefined): void {
  if (caller?.role !== 'tenant') return;
  const { id } = tenant.store;
  let real: string | undefined;
  try {
    real = realPathOf(folder);
  } catch {
    // What cannot be looked at is out of reach.
  }
  if (real !== undefined && isWithinReach(real, reachOf(tenant, caller))) return;
  throw new PlntError(
    'invalid',
    `The folder ${folder} is not among those that "${id}" may work on.`,
    `The admin can add one with "plnt tenants update ${id} --root DIR", or with PATCH /v1/tenants/${id} {"workspace_roots": [...]}.`,
  );
}

/** Commands see a repository's whole history, so a served tenant gets it only if all of the repository is its own. */
export function maySeeHistory(tenant: Tenant, folder: string, caller: Caller | undefined): boolean {
  if (!tenant.host.served) return true;
  const repository = findRepository(folder);
  if (!repository) return true;
  const reach = reachOf(tenant, caller);
  const places = [repository.root, repository.gitDir, repository.commonDir].map(realPathOf);
  return places.every((place) => contains(folder, place) || isWithinReach(place, reach));
}

/** Commands can read system folders such as `/opt`, and another tenant's root may lie in one. */
export function othersFolders({ host, store }: Tenant): string[] {
  return host.served ? host.records.rootsBeside(store.id) : [];
}
