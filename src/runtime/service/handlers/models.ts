import type { ModelChoice } from '../../models/choose.ts';
import type { Environment } from '../../protocol/editor.ts';
import { hintOf, messageOf, PlntError } from '../../protocol/errors.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import { modelChoiceOf } from '../tenant-models.ts';
import type { Tenant } from '../tenant.ts';
import { whileOpen } from '../while-open.ts';
import type { TenantHandlers } from './handler.ts';

async function choiceOf(tenant: Tenant, trial: Environment | undefined): Promise<ModelChoice> {
  const settings = await tenant.host.settings(trial);
  // What is on trial is checked even if the tenant has a model of its own.
  return modelChoiceOf(tenant, settings, trial && null);
}

async function modelInUse(tenant: Tenant): Promise<RuntimeApi['get_model']['output']> {
  const own = tenant.store.ownModel();
  if (own) return { ...own, source: 'tenant' };
  const choice = await choiceOf(tenant, undefined).catch(() => undefined);
  if (!choice || choice.provider === 'vscode') return { source: 'none' };
  return { source: 'server', provider: choice.provider, model: choice.names.agent || undefined };
}

export const modelHandlers = {
  get_model: modelInUse,

  async set_model(tenant, own) {
    // Its key may be set afterwards.
    const choice = await modelChoiceOf(tenant, await tenant.host.settings(), own, () => 'unset').catch(
      (error: unknown) => {
        throw new PlntError('invalid', messageOf(error), hintOf(error));
      },
    );
    tenant.store.setOwnModel(own);
    tenant.store.audit.add('model_set', {
      provider: choice.provider,
      model: own.model,
      base_url: own.base_url,
    });
    return modelInUse(tenant);
  },

  delete_model({ store }) {
    store.setOwnModel(null);
    store.audit.add('model_deleted', {});
    return {};
  },

  async list_models(tenant, { settings }, context) {
    const { listModels } = await import('../../models/doctor.ts');
    const choice = await choiceOf(tenant, settings);
    const models = await whileOpen(tenant, context.signal, (signal) =>
      listModels(choice, { editor: tenant.host.editor, signal }),
    );
    return { provider: choice.provider, models };
  },

  async model_health(tenant, { settings, quick }, context) {
    const { checkModel } = await import('../../models/doctor.ts');
    const choice = await choiceOf(tenant, settings);
    return whileOpen(tenant, context.signal, (signal) =>
      checkModel(choice, { editor: tenant.host.editor, signal, quick }),
    );
  },
} satisfies Partial<TenantHandlers>;
