import { chooseModel, type ModelChoice } from '../models/choose.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

/** The model that a tenant's run would use. Throws, saying how to connect one, if there is none. */
export function modelChoiceOf({ store }: Tenant, { env }: Settings, own = store.ownModel()): ModelChoice {
  return chooseModel({ env, own, secret: store.secrets.get });
}
