import * as z from 'zod';
import { ModelHealth, ModelSettings, OfferedModel } from '../models.ts';
import { Nothing, type Operation, TENANT } from './operation.ts';

/** The editor's settings as they would be, to try a model before it is stored. Other callers may not give them. */
const Trial = z.record(z.string(), z.string().optional()).optional();

const ModelInUse = z.object({
  ...ModelSettings.partial().shape,
  /** `tenant` when the other fields are its own settings. With `server`, only provider and model are told. */
  source: z.enum(['tenant', 'server', 'none']),
});

export const MODEL_OPERATIONS = {
  /** The tenant's own model, and the one that its runs use, which may be the server's. */
  get_model: { access: 'tenant', route: `GET ${TENANT}/model`, input: Nothing, output: ModelInUse },
  set_model: { access: 'tenant', route: `PUT ${TENANT}/model`, input: ModelSettings, output: ModelInUse },
  delete_model: { access: 'tenant', route: `DELETE ${TENANT}/model`, input: Nothing, output: Nothing },
  list_models: {
    access: 'local',
    input: z.object({ settings: Trial }),
    output: z.object({ provider: z.string(), models: z.array(OfferedModel) }),
  },
  /** With `quick`, only the checks that spend no tokens. */
  model_health: {
    access: 'tenant',
    route: `GET ${TENANT}/model/health`,
    input: z.object({ settings: Trial, quick: z.boolean().optional() }),
    output: ModelHealth,
  },
} satisfies Record<string, Operation>;
