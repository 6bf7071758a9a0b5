import { agentHandlers } from './agents.ts';
import { bundleHandlers } from './bundles.ts';
import { controlHandlers } from './control.ts';
import type { TenantHandlers } from './handler.ts';
import { modelHandlers } from './models.ts';
import { recordHandlers } from './records.ts';
import { reviewHandlers } from './review.ts';
import { secretHandlers } from './secrets.ts';
import { sessionHandlers } from './sessions.ts';
import { tenantHandlers } from './tenants.ts';

export const HANDLERS: TenantHandlers = {
  ...agentHandlers,
  ...bundleHandlers,
  ...controlHandlers,
  ...modelHandlers,
  ...recordHandlers,
  ...reviewHandlers,
  ...secretHandlers,
  ...sessionHandlers,
  ...tenantHandlers,
};
