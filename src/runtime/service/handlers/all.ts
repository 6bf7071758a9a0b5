import { bundleHandlers } from './bundles.ts';
import { controlHandlers } from './control.ts';
import type { TenantHandlers } from './handler.ts';
import { modelHandlers } from './models.ts';
import { recordHandlers } from './records.ts';
import { reviewHandlers } from './review.ts';
import { sessionHandlers } from './sessions.ts';
import { tenantHandlers } from './tenants.ts';

export const HANDLERS: TenantHandlers = {
  ...bundleHandlers,
  ...controlHandlers,
  ...modelHandlers,
  ...recordHandlers,
  ...reviewHandlers,
  ...sessionHandlers,
  ...tenantHandlers,
};
