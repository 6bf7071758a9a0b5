import * as z from 'zod';
import { TenantId, TenantInfo } from '../tenants.ts';
import { Nothing, type Operation, TENANT } from './operation.ts';

const Fields = z.object({
  name: z.string().min(1).max(200).optional(),
  workspace_roots: z.array(z.string().min(1).max(4096)).max(100).optional(),
});

/** The key is shown this once. */
const WithKey = z.object({ tenant: TenantInfo, api_key: z.string() });

export const TENANT_OPERATIONS = {
  create_tenant: {
    access: 'admin',
    route: 'POST /tenants',
    status: 201,
    scope: 'host',
    input: Fields.extend({ id: TenantId }),
    output: WithKey,
  },
  list_tenants: {
    access: 'admin',
    route: 'GET /tenants',
    scope: 'host',
    input: Nothing,
    output: z.object({ tenants: z.array(TenantInfo) }),
  },
  get_tenant: {
    access: 'tenant',
    route: `GET ${TENANT}`,
    input: Nothing,
    output: TenantInfo.extend({ installs: z.number(), sessions: z.number(), running: z.number() }),
  },
  /** What a new session can work on: the folders that were given to the tenant, then the demos. */
  list_workspaces: {
    access: 'tenant',
    route: `GET ${TENANT}/workspaces`,
    input: Nothing,
    output: z.object({ workspaces: z.array(z.string()) }),
  },
  update_tenant: { access: 'admin', route: `PATCH ${TENANT}`, input: Fields, output: TenantInfo },
  delete_tenant: {
    access: 'admin',
    route: `DELETE ${TENANT}`,
    scope: 'host',
    input: Nothing,
    output: Nothing,
  },
  /** The old key stops working at once. */
  replace_key: { access: 'admin', route: `POST ${TENANT}/keys`, input: Nothing, output: WithKey },
} satisfies Record<string, Operation>;
