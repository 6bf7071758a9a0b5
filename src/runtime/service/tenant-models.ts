import { chooseModel, type ModelChoice } from '../models/choose.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

const serversModel = ({ env }: Settings): ModelChoice =>
  chooseModel({ env, own: null, secret: () => undefined });

/** Throws if one of the model's variables has a bad value. A server needs no model: its tenants may bring theirs. */
export function checkServersModel(settings: Settings): void {
  try {
    serversModel(settings);
  } catch (error) {
    if (!(error instanceof PlntError && error.code === 'conflict')) throw error;
  }
}

function serversUrl(settings: Settings): string | undefined {
  try {
    return serversModel(settings).url;
  } catch {
    return undefined;
  }
}

/** The model that a tenant's run would use. Throws, saying how to connect one, if there is none. */
export async function modelChoiceOf(
  { host, store }: Tenant,
  settings: Settings,
  own = store.ownModel(),
  secret = store.secrets.get,
): Promise<ModelChoice> {
  const choice = chooseModel({ env: settings.env, own, secret });
  // An address that the operator did not choose must not lead into the server's own network.
  if (!host.served || !own || (!own.base_url && choice.url === serversUrl(settings))) return choice;
  const { checkHostName, resolveForTenant } = await import('./addresses.ts');
  checkHostName(new URL(choice.url).hostname, settings.allowPrivateAddresses);
  return { ...choice, resolve: (hostname) => resolveForTenant(hostname, settings.allowPrivateAddresses) };
}
