import type { OperationName, RuntimeApi } from '../../protocol/operations.ts';
import type { CallOptions } from '../../protocol/rpc.ts';
import type { Tenant } from '../tenant.ts';

/** A handler's input has been validated. */
export type TenantHandlers = {
  [N in OperationName]: (
    tenant: Tenant,
    input: RuntimeApi[N]['input'],
    options: CallOptions<RuntimeApi[N]['item']>,
  ) => RuntimeApi[N]['output'] | Promise<RuntimeApi[N]['output']>;
};
