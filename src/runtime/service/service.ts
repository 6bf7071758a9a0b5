import path from 'node:path';
import { Stop } from '../agent/stop.ts';
import { describeIssues, PlntError } from '../protocol/errors.ts';
import { type OperationName, OPERATIONS, type RuntimeApi } from '../protocol/operations.ts';
import type { CallOptions } from '../protocol/rpc.ts';
import { createSandbox } from '../sandbox/sandbox.ts';
import { openOwner } from '../store/owner.ts';
import { loadSqlite, type OpenSqlite } from '../store/sqlite.ts';
import { openTenantStore } from '../store/tenant-store.ts';
import { bundleHandlers } from './handlers/bundles.ts';
import { controlHandlers } from './handlers/control.ts';
import type { TenantHandlers } from './handlers/handler.ts';
import { modelHandlers } from './handlers/models.ts';
import { recordHandlers } from './handlers/records.ts';
import { reviewHandlers } from './handlers/review.ts';
import { sessionHandlers } from './handlers/sessions.ts';
import type { Host, ServiceOptions } from './host.ts';
import { CRASH } from './runs.ts';
import { parseSettings, withEditorSettings } from './settings.ts';
import { openTenant, type Tenant } from './tenant.ts';

export { LOCAL } from '../store/tenant-store.ts';
export type { Places } from './host.ts';

const HANDLERS: TenantHandlers = {
  ...bundleHandlers,
  ...controlHandlers,
  ...modelHandlers,
  ...recordHandlers,
  ...reviewHandlers,
  ...sessionHandlers,
};

/** The whole runtime, behind one function. A host decides who may call what. */
export interface Service {
  dispatch: <N extends OperationName>(
    tenant: string,
    name: N,
    input: RuntimeApi[N]['input'],
    options?: CallOptions<RuntimeApi[N]['item']>,
  ) => Promise<RuntimeApi[N]['output']>;
  /** Ends this process's runs, as `killed` when that is what was meant and as `crash` when it was not. */
  close: (stopped: 'killed' | 'crash') => Promise<void>;
}

/** Touches nothing until the first call. Without an editor, a bad setting is an error at once. */
export function createService(options: ServiceOptions): Service {
  const { home, root, env, editor } = options;
  const fixed = editor ? undefined : parseSettings(env);
  let sqlite: OpenSqlite | undefined;
  const open: OpenSqlite = (file, flags) =>
    (sqlite ??= loadSqlite(path.join(root, 'dist', 'runtime.js')))(file, flags);
  const owner = openOwner(path.join(home, 'owners'), open);
  const host: Host = {
    ...options,
    owner,
    sandbox: createSandbox({ env, plntHome: home }),
    async settings(trial) {
      if (fixed && trial) throw new PlntError('forbidden', 'Only the editor can try other settings.');
      return fixed ?? parseSettings(withEditorSettings(env, trial ?? (await editor?.('settings', {})) ?? {}));
    },
  };
  const tenants = new Map<string, Tenant>();
  const calls = new Set<Promise<unknown>>();
  let closing = false;

  const dispatch: Service['dispatch'] = async (id, name, input, callOptions = {}) => {
    if (closing) throw new PlntError('unavailable', 'plnt is shutting down.');
    if (!Object.hasOwn(OPERATIONS, name))
      throw new PlntError('not_found', `There is no operation "${name}".`);
    const parsed = OPERATIONS[name].input.safeParse(input);
    if (!parsed.success) throw new PlntError('invalid', `${describeIssues(parsed.error.issues)}.`);
    const tenant = tenants.get(id) ?? openTenant(host, openTenantStore(home, id, open));
    tenants.set(id, tenant);
    const call = Promise.resolve(HANDLERS[name](tenant, parsed.data as typeof input, callOptions));
    calls.add(call);
    return call.finally(() => calls.delete(call));
  };

  async function close(stopped: 'killed' | 'crash'): Promise<void> {
    closing = true;
    const reason =
      stopped === 'crash'
        ? new Stop('crash', CRASH.error, CRASH.hint)
        : new Stop('killed', 'plnt was shut down.');
    await Promise.all([...tenants.values()].map((tenant) => tenant.end(reason)));
    await Promise.allSettled(calls);
    for (const { store } of tenants.values()) store.db.close();
    owner.close();
  }

  return { dispatch, close };
}
