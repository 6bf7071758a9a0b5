import type * as z from 'zod';
import { BUNDLE_OPERATIONS } from './operations/bundles.ts';
import { CONTROL_OPERATIONS } from './operations/control.ts';
import { MODEL_OPERATIONS } from './operations/models.ts';
import { RECORD_OPERATIONS } from './operations/records.ts';
import { REVIEW_OPERATIONS } from './operations/review.ts';
import { SESSION_OPERATIONS } from './operations/sessions.ts';
import type { Signature } from './rpc.ts';

/** Everything that the runtime can be asked. Hosts, clients and handlers all derive from this table. */
export const OPERATIONS = {
  ...BUNDLE_OPERATIONS,
  ...MODEL_OPERATIONS,
  ...SESSION_OPERATIONS,
  ...CONTROL_OPERATIONS,
  ...RECORD_OPERATIONS,
  ...REVIEW_OPERATIONS,
};

type Table = typeof OPERATIONS;
export type OperationName = keyof Table;

export type RuntimeApi = {
  [N in OperationName]: Signature<
    z.infer<Table[N]['input']>,
    z.infer<Table[N]['output']>,
    Table[N] extends { item: z.ZodType } ? z.infer<Table[N]['item']> : never
  >;
};
