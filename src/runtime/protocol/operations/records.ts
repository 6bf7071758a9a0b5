import * as z from 'zod';
import { AnyEvent, Cost, StoredEvent } from '../events.ts';
import { Transcript } from '../transcript.ts';
import { InSession, Limit, Nothing, type Operation, SESSION, TENANT } from './operation.ts';

const After = InSession.extend({ after: z.int().nonnegative().optional() });
const Usage = z.object({
  /** Those that made the calls. */
  runs: z.number(),
  model_calls: z.number(),
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cached_tokens: z.number(),
  cost_usd: Cost,
});

export const RECORD_OPERATIONS = {
  events: {
    access: 'tenant',
    route: `GET ${SESSION}/events`,
    input: After.extend({ limit: Limit }),
    output: z.object({ events: z.array(StoredEvent) }),
  },
  transcript: { access: 'tenant', route: `GET ${SESSION}/transcript`, input: InSession, output: Transcript },
  /** Replays the log after `after`, then follows it until aborted, or with `until_idle` until no run is active. */
  stream: {
    access: 'tenant',
    route: `GET ${SESSION}/stream`,
    input: After.extend({ until_idle: z.boolean().optional() }),
    item: z.array(AnyEvent),
    output: Nothing,
  },
  usage: {
    access: 'tenant',
    route: `GET ${TENANT}/usage`,
    input: z.object({ since: z.number().optional() }),
    output: Usage.extend({
      by_bundle_model: z.array(Usage.extend({ bundle: z.string(), model: z.string() })),
    }),
  },
  /** Usage in slices of `seconds`, counted from `since`. Empty slices are left out. */
  usage_over_time: {
    access: 'tenant',
    route: `GET ${TENANT}/usage/over-time`,
    input: z.object({ since: z.number().nonnegative(), seconds: z.int().min(60) }),
    output: z.object({
      usage: z.array(Usage.extend({ ts: z.number(), bundle: z.string(), model: z.string() })),
      /** Runs that called a model, by the time of their first call. */
      runs: z.array(z.object({ ts: z.number(), runs: z.number() })),
    }),
  },
  audit: {
    access: 'tenant',
    route: `GET ${TENANT}/audit`,
    input: z.object({ limit: Limit, action: z.string().optional() }),
    output: z.object({ events: z.array(z.looseObject({ ts: z.number(), action: z.string() })) }),
  },
} satisfies Record<string, Operation>;
