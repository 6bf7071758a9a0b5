import type { ModelChoice } from '../../models/choose.ts';
import type { Environment } from '../../protocol/editor.ts';
import { modelChoiceOf } from '../tenant-models.ts';
import type { Tenant } from '../tenant.ts';
import type { TenantHandlers } from './handler.ts';

async function choiceOf(tenant: Tenant, trial: Environment | undefined): Promise<ModelChoice> {
  const settings = await tenant.host.settings(trial);
  // What is on trial is checked even if the tenant has a model of its own.
  return modelChoiceOf(tenant, settings, trial && null);
}

export const modelHandlers = {
  async list_models(tenant, { settings }, { signal = tenant.closed }) {
    const { listModels } = await import('../../models/doctor.ts');
    const choice = await choiceOf(tenant, settings);
    return {
      provider: choice.provider,
      models: await listModels(choice, { editor: tenant.host.editor, signal }),
    };
  },

  async model_health(tenant, { settings, quick }, { signal = tenant.closed }) {
    const { checkModel } = await import('../../models/doctor.ts');
    return checkModel(await choiceOf(tenant, settings), { editor: tenant.host.editor, signal, quick });
  },
} satisfies Partial<TenantHandlers>;
