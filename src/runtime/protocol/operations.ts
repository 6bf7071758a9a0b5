import { BUNDLE_OPERATIONS } from './operations/bundles.ts';
import { CONTROL_OPERATIONS } from './operations/control.ts';
import { MODEL_OPERATIONS } from './operations/models.ts';
import type { ApiOf } from './operations/operation.ts';
import { RECORD_OPERATIONS } from './operations/records.ts';
import { REVIEW_OPERATIONS } from './operations/review.ts';
import { SESSION_OPERATIONS } from './operations/sessions.ts';
import { TENANT_OPERATIONS } from './operations/tenants.ts';

/** Everything that the runtime can be asked. Hosts, clients and handlers all derive from this table. */
export const OPERATIONS = {
  ...TENANT_OPERATIONS,
  ...BUNDLE_OPERATIONS,
  ...MODEL_OPERATIONS,
  ...SESSION_OPERATIONS,
  ...CONTROL_OPERATIONS,
  ...RECORD_OPERATIONS,
  ...REVIEW_OPERATIONS,
};

export type OperationName = keyof typeof OPERATIONS;
export type RuntimeApi = ApiOf<typeof OPERATIONS>;
