import * as z from 'zod';
import { ModelHealth, OfferedModel } from '../models.ts';
import { type Operation, TENANT } from './operation.ts';

/** The editor's settings as they would be, to try a model before it is stored. Other callers may not give them. */
const Trial = z.record(z.string(), z.string().optional()).optional();

export const MODEL_OPERATIONS = {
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
