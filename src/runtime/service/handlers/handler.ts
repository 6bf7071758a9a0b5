import type { OperationName, OPERATIONS, RuntimeApi } from '../../protocol/operations.ts';
import type { CallContext, Host } from '../host.ts';
import type { Tenant } from '../tenant.ts';

/** For an operation that opens no tenant. `id` is the one that was named, which may not exist. */
export interface HostScope {
  host: Host;
  id: string;
}

type ScopeOf<N extends OperationName> = (typeof OPERATIONS)[N] extends
  { access: 'public' } | { scope: 'host' }
  ? HostScope
  : Tenant;

/** A handler's input has been validated. */
export type TenantHandlers = {
  [N in OperationName]: (
    scope: ScopeOf<N>,
    input: RuntimeApi[N]['input'],
    context: CallContext<RuntimeApi[N]['item']>,
  ) => RuntimeApi[N]['output'] | Promise<RuntimeApi[N]['output']>;
};
