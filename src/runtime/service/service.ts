import path from 'node:path';
import { Stop } from '../agent/stop.ts';
import { describeIssues, PlntError } from '../protocol/errors.ts';
import { type OperationName, OPERATIONS, type RuntimeApi } from '../protocol/operations.ts';
import type { Operation } from '../protocol/operations/operation.ts';
import { createSandbox } from '../sandbox/sandbox.ts';
import { openOwner } from '../store/owner.ts';
import { loadSqlite, type OpenSqlite } from '../store/sqlite.ts';
import { LOCAL, openTenantRecords } from '../store/tenant-records.ts';
import { checkFolder } from './folder-access.ts';
import { HANDLERS } from './handlers/all.ts';
import type { CallContext, Host, ServiceOptions } from './host.ts';
import { CRASH } from './runs.ts';
import { parseSettings, withEditorSettings } from './settings.ts';
import type { Tenant } from './tenant.ts';
import { createTenants } from './tenants.ts';

export { DEV, LOCAL, matchesHash, newSecret, PLAYGROUND, sha256 } from '../store/tenant-records.ts';
export { workspaceKind } from '../workspace/source.ts';
export type { Caller, Places } from './host.ts';

/** What a tenant may still do with a session whose folder is no longer within its reach. */
const WITHOUT_FOLDER: readonly OperationName[] = [
  'get_session',
  'rename_session',
  'delete_session',
  'events',
  'transcript',
  'stream',
  'kill',
];

/** The whole runtime, behind one function. A host decides who may call what. */
export interface Service {
  dispatch: <N extends OperationName>(
    tenant: string,
    name: N,
    input: RuntimeApi[N]['input'],
    context?: CallContext<RuntimeApi[N]['item']>,
  ) => Promise<RuntimeApi[N]['output']>;
  /** The tenant whose key this is. */
  ownerOfKey: (key: string) => string | undefined;
  /** Why commands cannot be sandboxed on this machine, if they cannot. */
  sandboxProblem: Host['sandbox']['problem'];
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
    ownTenant: options.ownTenant ?? (options.served ? undefined : LOCAL),
    owner,
    records: openTenantRecords(home),
    tenants: createTenants(() => host, open),
    sandbox: createSandbox({ env, plntHome: home }),
    async settings(trial) {
      if (fixed && trial) throw new PlntError('forbidden', 'Only the editor can try other settings.');
      return fixed ?? parseSettings(withEditorSettings(env, trial ?? (await editor?.('settings', {})) ?? {}));
    },
  };
  let closing = false;

  const dispatch: Service['dispatch'] = async (id, name, given, context = {}) => {
    if (closing) throw new PlntError('unavailable', 'plnt is shutting down.');
    if (!Object.hasOwn(OPERATIONS, name))
      throw new PlntError('not_found', `There is no operation "${name}".`);
    const operation: Operation = OPERATIONS[name];
    const input = parseInput(operation, given);
    const handle = HANDLERS[name] as (
      scope: unknown,
      input: unknown,
      context: unknown,
    ) => RuntimeApi[typeof name]['output'];
    if (operation.access === 'public' || operation.scope === 'host')
      return handle({ host, id }, input, context);
    return host.tenants.use(id, (tenant) => {
      if (typeof input.session_id === 'string' && !WITHOUT_FOLDER.includes(name))
        checkSession(tenant, input.session_id, context);
      return handle(tenant, input, context);
    });
  };

  async function close(stopped: 'killed' | 'crash'): Promise<void> {
    closing = true;
    await host.tenants.closeAll(
      stopped === 'crash'
        ? new Stop('crash', CRASH.error, CRASH.hint)
        : new Stop('killed', 'plnt was shut down.'),
    );
    owner.close();
  }

  return {
    dispatch,
    ownerOfKey: host.records.ownerOfKey,
    sandboxProblem: () => host.sandbox.problem(),
    close,
  };
}

export function parseInput({ input }: Pick<Operation, 'input'>, given: unknown): Record<string, unknown> {
  const parsed = input.safeParse(given);
  if (!parsed.success) throw new PlntError('invalid', `${describeIssues(parsed.error.issues)}.`);
  return parsed.data;
}

/** A folder that a tenant chose stays usable only while it is within the tenant's reach. */
function checkSession(tenant: Tenant, session_id: string, { caller }: CallContext): void {
  const folder = caller?.role === 'tenant' && tenant.store.sessions.folderChosenByTenant(session_id);
  if (folder) checkFolder(tenant, folder, caller);
}
