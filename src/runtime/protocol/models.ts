import * as z from 'zod';

/** A tenant's own model, as kept in `model.json`. */
export const ModelSettings = z.strictObject({
  provider: z.enum(['anthropic', 'openai', 'ollama']),
  /** Which of OpenAI's two protocols to speak, where the address doesn't tell. */
  api: z.enum(['chat', 'responses']).optional(),
  model: z.string().min(1).optional(),
  base_url: z.string().optional(),
  deep_model: z.string().optional(),
  /** The name of the tenant's secret that holds the key. */
  api_key_secret: z.string().optional(),
  num_ctx: z.int().positive().optional(),
  max_tokens: z.int().positive().optional(),
  cost_in_per_m: z.number().nonnegative().optional(),
  cost_out_per_m: z.number().nonnegative().optional(),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

export const OfferedModel = z.object({
  id: z.string(),
  name: z.string(),
  context_tokens: z.number().nullable(),
});
export type OfferedModel = z.infer<typeof OfferedModel>;

export const ModelHealth = z.object({
  ok: z.boolean(),
  provider: z.string(),
  model: z.string(),
  checks: z.array(
    z.object({ name: z.string(), ok: z.boolean(), detail: z.string(), hint: z.string().optional() }),
  ),
});
export type ModelHealth = z.infer<typeof ModelHealth>;
