import * as z from 'zod';

export const Config = z.record(z.string(), z.unknown());
export type Config = z.infer<typeof Config>;

export const BundleSummary = z.object({
  name: z.string(),
  version: z.string(),
  description: z.string(),
  tags: z.array(z.string()),
  tools: z.array(z.string()),
  required_secrets: z.array(z.string()),
  config_schema: Config.nullable(),
});
export type BundleSummary = z.infer<typeof BundleSummary>;

/** A bundle that did not load. */
export const BundleError = z.object({ path: z.string(), error: z.string() });
export type BundleError = z.infer<typeof BundleError>;

export const InstallSummary = BundleSummary.extend({
  enabled: z.boolean(),
  config: Config,
  digest: z.string(),
});
export type InstallSummary = z.infer<typeof InstallSummary>;
